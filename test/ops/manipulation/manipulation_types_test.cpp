// The manipulation functions on halves and complex numbers, which kernels hold in their own ways.
#include <complex>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"

using namespace kiln_test;
using kiln::array;
using kiln::half;
using complex = std::complex<float>;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

} // namespace

BOOST_AUTO_TEST_CASE(complex_elements_are_moved_whole) {
    const complex a{1, 2};
    const complex b{3, -4};
    const array<complex> v{a, b};
    const auto grown = kiln::tril(kiln::pad(kiln::tile(kiln::flip(v), {1, 1}), {1, 0}, a));
    BOOST_TEST(holds(grown, {a, 0, 0, a, b, 0}));
    BOOST_TEST(holds(kiln::concat({v, kiln::flip(v)}), {a, b, b, a}));
    static_assert(std::is_same_v<decltype(kiln::append(array<float>{}, a)), array<complex>>);
}

BOOST_AUTO_TEST_CASE(a_complex_number_with_a_nan_part_is_passed_over) {
    const array<complex> v{complex{1, 2}, complex{5, not_a_number}, complex{3, -4}};
    static_assert(std::is_base_of_v<kiln::expr<float>, decltype(kiln::nanvar(v))>);
    BOOST_TEST(kiln::nanvar(v).item() == 10);
    BOOST_TEST(kiln::nanmax(v).item() == complex(3, -4));
    BOOST_TEST(kiln::median(v["::2"]).item() == complex(2, -1));
}

BOOST_AUTO_TEST_CASE(halves_are_averaged_past_their_own_range) {
    array<half> v = kiln::full<half>({70000}, 60000);
    BOOST_TEST(holds(kiln::median(v), {60000}));
    v(0) = not_a_number;
    static_assert(std::is_base_of_v<kiln::expr<half>, decltype(kiln::nanmean(v))>);
    BOOST_TEST(holds(kiln::nanmean(v), {60000}));
    BOOST_TEST(holds(kiln::nan_to_num(kiln::pad(v[":2"] * 2, {0, 1}, 0.5)), {0, 65504, 0.5}));
}
