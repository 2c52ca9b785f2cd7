// Code for doc/numpy.md.
#include <complex>
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<kiln::half> h{0.1, 1, 2048};
    std::cout << h + 1 << '\n' << kiln::sum(kiln::ones<kiln::half>({5000})) << '\n';

    using namespace std::complex_literals;
    const kiln::array<std::complex<float>> z{3.0 + 4i, -4, 2i};
    std::cout << z * 1i << '\n' << kiln::abs(z) << '\n' << kiln::vecdot(z, z) << '\n';
}
