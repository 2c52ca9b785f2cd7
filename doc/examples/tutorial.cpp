// The code of doc/tutorial.md.
#include <cstdint>
#include <iostream>
#include <tuple>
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

void expressions() {
    kiln::array<float> x{-2, -1, 1, 2};
    auto squares = kiln::where(x > 0, x * x, 0); // nothing has run
    x = -x;                                      // squares keeps its value
    std::cout << squares << '\n';
    squares += x; // from here on, squares is an array
    std::cout << squares << '\n';
}

void formulas() {
    kiln::array<float> x{1, 2};
    const auto energy = [&] { return kiln::sum(x * x); };
    const auto before = energy();
    x *= 2;
    std::cout << before << ' ' << energy() << '\n';
}

void loops() {
    const kiln::array<float> x{0, 1, 2};
    kiln::expr<float> polynomial = 0;
    for (const float coefficient : {2.0F, -3.0F, 1.0F}) {
        polynomial = polynomial * x + coefficient;
    }
    std::cout << polynomial << '\n';
}

void views() {
    using kiln::_, kiln::newaxis, kiln::slice;
    auto grid = kiln::zeros<int>({3, 4});
    grid["::2, 1:"] = 7;                              // a literal, parsed at compile time
    grid(1, slice(_, _, -1)) = kiln::arange<int>(4);  // indices that are known at run time
    grid += kiln::array<int>{10, 20, 30}(_, newaxis); // broadcasts along the rows
    std::cout << kiln::transpose(grid) << '\n';
}

void elements() {
    kiln::array<int> a{1, 2, 3};
    const auto first = a[0];   // a value
    const auto tail = a["1:"]; // a view
    a[0] = a[2];
    a[2] = first;
    std::cout << a << ' ' << tail << '\n';
    kiln::swap(a[0], a[1]);
    std::cout << a << '\n';
}

void reductions() {
    const kiln::array<float> m{{1, 2, 3}, {4, 6, 8}};
    const auto centred = m - kiln::mean(m, 1, kiln::keepdims);
    const float total = kiln::sum(centred * centred).item();
    std::cout << kiln::max(centred, 0) << ' ' << total << '\n';
}

void overlap() {
    kiln::array<int> p{1, 2, 3, 4};
    p["1:"] += p[":-1"];
    std::cout << p << '\n';

    kiln::array<int> q{1, 1, 1, 1};
    kiln::assign(std::tie(p, q), p + q, p - q);
    std::cout << p << ' ' << q << '\n';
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

void mistakes() {
    auto a = kiln::ones<float>({3, 4});
    try {
        a = a + kiln::ones<float>({5});
    } catch (const kiln::shape_error& failure) {
        std::cout << failure.what() << '\n';
    }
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
    expressions();
    formulas();
    loops();
    views();
    elements();
    reductions();
    overlap();
    types();
    compiles();
    mistakes();
    devices();
}
