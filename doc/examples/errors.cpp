// Code for doc/errors.md.
#include <iostream>

#include <kiln/kiln.hpp>

namespace {

void mistakes() {
    auto a = kiln::ones<float>({3, 4});
    try {
        a = a + kiln::ones<float>({5});
    } catch (const kiln::shape_error& failure) {
        std::cout << failure.what() << '\n';
    }
}

void out_of_range() {
    const kiln::array<int> a{1, 2, 3};
    const kiln::array<int> b = a[kiln::array<int>{0, 7}]; // only enqueues
    try {
        kiln::finish();
    } catch (const kiln::index_error& mistake) {
        std::cout << mistake.what() << '\n';
    }
}

} // namespace

int main() {
    mistakes();
    out_of_range();
}
