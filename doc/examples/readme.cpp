#include <iostream>
#include <kiln/kiln.hpp>

int main() {
    kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    const kiln::compile_counter counter;
    for (int i = 0; i < 1000; ++i) {
        m(i % 2) += 0.5 * i; // another row and another scalar on every turn
    }
    std::cout << m["::-1, 1:"] << "\ncompiles: " << counter.compiles() << '\n';
}
