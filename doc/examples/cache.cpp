// Code for doc/cache.md.
#include <iostream>

#include <kiln/kiln.hpp>

namespace {

void counting() {
    const auto a = kiln::ones<float>({6, 6});
    const auto b = kiln::ones<float>({6, 6});
    kiln::array<float> c;

    const kiln::compile_counter counter;
    c = a * 2 + b;
    c = kiln::transpose(a) * 0.5 + b(3);
    c = a["::-2, 1"] * -1.0F + b["0, :3"];
    std::cout << "shapes: " << counter.shapes() << '\n';
    c = a * 2 + a;
    std::cout << "shapes: " << counter.shapes() << '\n';
}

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

int main() {
    counting();
    explain_a_compile();
}
