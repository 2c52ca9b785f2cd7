// A program outside kiln's build. It runs a kernel, solves a linear system, and catches one of the
// library's exceptions.
#include <iostream>

#include <kiln/kiln.hpp>

static_assert(KILN_VERSION_MAJOR == 2 && KILN_VERSION >= 20000);

int main() {
    std::cout << kiln::version << '\n';
    kiln::array<float> a{1, 2, 3};
    std::cout << a * 2 + 0.5 << '\n';
    const kiln::array<float> matrix{{2, 1}, {0, 4}};
    std::cout << kiln::linalg::solve(matrix, a["1:"]) << '\n';
    try {
        a += kiln::zeros<float>({2});
    } catch (const kiln::shape_error&) {
        std::cout << "caught shape_error\n";
    }
}
