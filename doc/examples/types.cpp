// The code of doc/types.md.
#include <complex>
#include <cstdint>
#include <iostream>
#include <type_traits>

#include <kiln/kiln.hpp>

int main() {
    const kiln::array<kiln::half> h{0.1, 1, 2048};
    std::cout << h + 1 << '\n' << kiln::sum(kiln::ones<kiln::half>({5000})) << '\n';

    using namespace std::complex_literals;
    const kiln::array<std::complex<float>> z{3.0 + 4i, -4, 2i};
    std::cout << z * 1i << '\n' << kiln::abs(z) << '\n' << kiln::vecdot(z, z) << '\n';

    static_assert(std::is_same_v<kiln::result_type<kiln::half, std::int16_t>, float>);
    static_assert(kiln::isdtype<decltype(z)>("complex floating"));
    static_assert(kiln::finfo<kiln::half>().max == 65504);
}
