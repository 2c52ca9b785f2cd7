// Code for doc/numerics.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<int> m{{1, 2}, {3, 4}};
    const kiln::array<int> v{1, -1};
    std::cout << kiln::matmul(m, kiln::transpose(m)) << '\n' << kiln::matmul(v, m) << '\n';
    std::cout << kiln::tensordot(m, m, {0, 1}, {1, 0}) << '\n' << kiln::matrix_power(m, 3) << '\n';

    std::cout << kiln::einsum("ij,jk,k->i", m, m, v) << ' ' << kiln::einsum("ii", m) << '\n';

    namespace linalg = kiln::linalg;
    const kiln::array<double> a{{4, 2}, {2, 5}};
    const kiln::array<double> b{8, 12};
    const auto [w, vectors] = linalg::eigh(a);
    std::cout << linalg::solve(a, b) << '\n' << linalg::cholesky(a) << '\n' << w << '\n';

    const kiln::array<float> stack{{{1, 0}, {0, 1}}, {{1, 2}, {2, 4}}};
    const kiln::array<float> inverses = linalg::inv(stack);
    try {
        std::cout << inverses;
    } catch (const kiln::linalg_error& failure) {
        std::cout << failure.what() << '\n';
    }
}
