// The code of doc/linear-algebra.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<int> m{{1, 2}, {3, 4}};
    const kiln::array<int> v{1, -1};
    std::cout << kiln::matmul(m, kiln::transpose(m)) << '\n' << kiln::matmul(v, m) << '\n';
    std::cout << kiln::tensordot(m, m, {0, 1}, {1, 0}) << '\n' << kiln::matrix_power(m, 3) << '\n';
}
