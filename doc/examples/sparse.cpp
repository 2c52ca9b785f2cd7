// Code for doc/numerics.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<double> data{4, -1, -1, 4, -1, -1, 4};
    const kiln::array<int> indices{0, 1, 0, 1, 2, 1, 2};
    const kiln::array<int> indptr{0, 2, 5, 7};
    const kiln::sparse::csr<double> m{data, indices, indptr, {3, 3}};

    const kiln::array<double> x{1, 2, 3};
    const kiln::array<double> b = kiln::matmul(m, x) + 1;
    const auto solved = kiln::sparse::cg(m, b, {.rtol = 1e-12});
    std::cout << b << '\n' << solved.x << (solved.converged ? " after " : " failed at ");
    std::cout << solved.iterations << " iterations\n";
}
