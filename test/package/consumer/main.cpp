// A program outside kiln's build. It runs a kernel and catches one of the library's exceptions.
#include <iostream>

#include <kiln/kiln.hpp>

static_assert(KILN_VERSION_MAJOR == 2 && KILN_VERSION >= 20000);

int main() {
    std::cout << kiln::version << '\n';
    kiln::array<float> a{1, 2, 3};
    std::cout << a * 2 + 0.5 << '\n';
    try {
        a += kiln::zeros<float>({2});
    } catch (const kiln::shape_error&) {
        std::cout << "caught shape_error\n";
    }
}
