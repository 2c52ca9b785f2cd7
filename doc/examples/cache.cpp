// The code of doc/cache.md.
#include <cstdlib>
#include <iostream>

#include <unistd.h>

#include <kiln/kiln.hpp>

namespace {

void explain_a_compile() {
    const auto a = kiln::ones<float>({8});
    const auto b = kiln::ones<float>({8});
    kiln::array<float> c = a * b + 1;
    try {
        const kiln::forbid_compiles guard;
        c = a * a + 1;
    } catch (const kiln::unexpected_compile& failure) {
        std::cout << failure.what() << '\n';
    }
}

void overwrite_an_operand() {
    kiln::array<float> u{1, 2, 3};
    const auto before = 2 * u; // nothing is computed yet
    u += 1;
    std::cout << kiln::eval(before) << '\n';
}

} // namespace

int main() {
    setenv("KILN_LOG", "overwrites", 1); // NOLINT(concurrency-mt-unsafe): there is one thread.
    dup2(STDOUT_FILENO, STDERR_FILENO);
    std::cout << std::unitbuf;
    explain_a_compile();
    overwrite_an_operand();
}
