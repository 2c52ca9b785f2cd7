// The code of doc/cache.md.
#include <iostream>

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

} // namespace

int main() { explain_a_compile(); }
