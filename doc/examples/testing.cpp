// The messages that doc/cache.md quotes.
#include <iostream>

#include <kiln/kiln.hpp>
#include <kiln/testing.hpp>

int main() {
    auto v = kiln::ones<float>({4});
    const kiln::array<short> steps{1, 2, 3, 4};
    std::cout << kiln::check_shapes(1, [&] {
        v = v + v["::-1"];
        v = v + steps;
    }) << '\n';
    std::cout << kiln::check_close(v, {3, 4, 5.5, 6}) << '\n';
}
