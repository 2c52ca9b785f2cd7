// The functions of kiln::fft that need no VkFFT.
#include "support/checks.hpp"

using kiln_test::holds;
using kiln_test::throws;
namespace fft = kiln::fft;

BOOST_AUTO_TEST_CASE(frequencies_match_numpy_for_even_and_odd_lengths) {
    BOOST_TEST(holds(fft::fftfreq(4), {0, 0.25, -0.5, -0.25}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(fft::fftfreq(5, 0.1), {0, 2, 4, -4, -2}));
    BOOST_TEST(holds(fft::fftfreq(1), {0}));
    BOOST_TEST(holds(fft::rfftfreq(4), {0, 0.25, 0.5}));
    BOOST_TEST(holds(fft::rfftfreq(5, -0.1), {0, -2, -4}));
    BOOST_TEST(throws<kiln::value_error>([] { (void)fft::fftfreq(0); }, "fftfreq: there are no"));
    BOOST_TEST(throws<kiln::value_error>([] { (void)fft::rfftfreq<float>(4, 0); }, "spacing of 0"));
}

BOOST_AUTO_TEST_CASE(shifts_move_frequency_zero_to_the_middle_and_back) {
    const kiln::array<int> m{{0, 1, 2}, {3, 4, 5}};
    BOOST_TEST(holds(fft::fftshift(m), {5, 3, 4, 2, 0, 1}));
    BOOST_TEST(holds(fft::ifftshift(m), {4, 5, 3, 1, 2, 0}));
    BOOST_TEST(holds(fft::fftshift(m, -1), {2, 0, 1, 5, 3, 4}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(fft::ifftshift(m, {0}), {3, 4, 5, 0, 1, 2}));
    BOOST_TEST(holds(fft::fftshift(m[0]), {2, 0, 1}));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)fft::fftshift(m, 2); }, "fftshift"));
}
