// The code of doc/manipulation.md.
#include <iostream>
#include <tuple>

#include <kiln/kiln.hpp>

namespace {

void rearranging() {
    kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    kiln::diagonal(kiln::flip(m, 1)) = 0; // writes to m
    const auto [x, y] = kiln::meshgrid(m(0), m(1));
    std::cout << m << '\n' << x + 10 * y << '\n';
}

void joining() {
    const kiln::array<int> a{1, 2};
    const kiln::array<double> d{0.5};
    std::cout << kiln::stack({a, a * 10, a["::-1"]}, 1) << '\n';
    std::cout << kiln::hstack({0, a}) << '\n' << kiln::concat(std::tie(a, d)) << '\n';
}

void enlarging() {
    const kiln::array<int> v{1, 2, 3};
    std::cout << kiln::tile(v, 2) << '\n' << kiln::repeat(v, 2) << '\n';
    std::cout << kiln::pad(v, 1) << '\n' << kiln::pad(v, {2, 0}, kiln::pad_mode::reflect) << '\n';
}

} // namespace

int main() {
    rearranging();
    joining();
    enlarging();
}
