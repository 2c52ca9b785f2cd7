// Code for doc/numerics.md.
#include <iostream>

#include <kiln/kiln.hpp>

int main() {
    namespace fft = kiln::fft;
    const kiln::array<float> signal{3, 1, -1, 1};
    const auto spectrum = fft::rfft(signal, fft::norm::forward);
    std::cout << fft::rfftfreq<float>(4, 0.125) << '\n' << kiln::real(spectrum) << '\n';
    std::cout << fft::irfft(spectrum, 4, -1, fft::norm::forward) << '\n';
}
