// Code for doc/start.md.
#include <cstdint>
#include <iostream>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

void arrays() {
    const kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    const auto blank = kiln::zeros<std::uint8_t>({480, 640});
    const auto column = kiln::asarray(std::vector{10, 20}, {-1, 1});
    std::cout << m << '\n' << blank.shape() << ' ' << column.shape() << '\n';
    const std::vector<float> back = kiln::to_vector(m);
    std::cout << back.size() << ' ' << m(1, 2).item() << '\n';
}

void reductions() {
    const kiln::array<float> m{{1, 2, 3}, {4, 6, 8}};
    const auto centred = m - kiln::mean(m, 1, kiln::keepdims);
    const float total = kiln::sum(centred * centred).item();
    std::cout << kiln::max(centred, 0) << ' ' << total << '\n';
}

void views() {
    using kiln::_, kiln::newaxis, kiln::slice;
    auto grid = kiln::zeros<int>({3, 4});
    grid["::2, 1:"] = 7;                              // a literal, parsed at compile time
    grid(1, slice(_, _, -1)) = kiln::arange<int>(4);  // indices that are known at run time
    grid += kiln::array<int>{10, 20, 30}(_, newaxis); // broadcasts along the rows
    std::cout << kiln::transpose(grid) << '\n';
}

void choosing() {
    using kiln::_;
    kiln::array<int> m{{1, -2, 3}, {-4, 5, -6}};
    const kiln::array<int> rows{1, 0};
    const kiln::array<int> columns{-1, 0};
    std::cout << m(rows, columns) << '\n' << m[m > 0] << '\n';
    m[m < 0] = 0;
    m(_, columns) += 10;
    std::cout << m << '\n';
}

void types() {
    const kiln::array<std::uint8_t> pixels{10, 200};
    std::cout << pixels + 100 << '\n';               // uint8, which wraps
    std::cout << kiln::add_sat(pixels, 100) << '\n'; // uint8, which stops at 255
    std::cout << pixels * 0.25F << '\n';             // float
}

void compiles() {
    auto v = kiln::zeros<float>({100});
    const kiln::compile_counter counter;
    for (int i = 1; i < 100; ++i) {
        v(kiln::slice(i, kiln::_, i)) += 0.5 * i;
    }
    std::cout << counter.shapes() << " shape, " << counter.launches() << " launches\n";
}

void devices() {
    for (const kiln::device_info& device : kiln::devices()) {
        std::cout << device.name << '\n';
    }
    const kiln::context first{"0", {.fast_math = true}};
    const kiln::scope on{first};
    const auto there = kiln::ones<float>({1000}); // belongs to the new context
}

} // namespace

int main() {
    arrays();
    reductions();
    views();
    choosing();
    types();
    compiles();
    devices();
}
