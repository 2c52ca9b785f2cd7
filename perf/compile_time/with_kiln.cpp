// One expression, for timing the C++ compiler. with_eigen.cpp is its twin.
#include <kiln/kiln.hpp>

int main() {
    const kiln::array<float> a = kiln::ones<float>({1000});
    const kiln::array<float> b = kiln::full<float>({1000}, 2);
    const kiln::array<float> c = a * 0.5F + b;
    return c[0].item() == 2.5F ? 0 : 1;
}
