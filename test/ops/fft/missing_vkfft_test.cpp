// Built only where VkFFT is missing or switched off.
#include "support/checks.hpp"

BOOST_AUTO_TEST_CASE(a_transform_names_the_package_that_it_needs) {
    BOOST_TEST(kiln_test::throws<kiln::error>([] { (void)kiln::fft::rfft(kiln::ones<float>({8})); },
                                              "libvkfft-dev"));
}
