// What the host knows about element types: kiln::half, and the data type functions.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "support/checks.hpp"

namespace {

using kiln::array;
using kiln::half;
using std::is_same_v;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

static_assert(sizeof(half) == 2 && std::is_trivial_v<half>);
static_assert(half{0.1}.bits() == 0x2e66 && half{-2}.bits() == 0xc000);
static_assert(is_same_v<decltype(half{1} + half{2}), float>);

static_assert(is_same_v<kiln::result_type<half>, half>);
static_assert(is_same_v<kiln::result_type<half, std::int16_t>, float>);
static_assert(is_same_v<kiln::result_type<std::int8_t, std::uint8_t, half>, half>);
static_assert(is_same_v<kiln::result_type<complex64, int>, complex128>);
static_assert(is_same_v<kiln::result_type<const array<half>&, complex64>, complex64>);
static_assert(is_same_v<kiln::result_type<std::int64_t, std::uint64_t>, double>);

static_assert(kiln::can_cast<std::uint8_t, half>() && !kiln::can_cast<std::int16_t, half>());
static_assert(kiln::can_cast<float, complex64>() && !kiln::can_cast<double, complex64>());
static_assert(kiln::can_cast<array<std::int64_t>, double>() &&
              !kiln::can_cast<complex64, double>());
static_assert(kiln::can_cast<bool, std::int8_t>() && !kiln::can_cast<std::int8_t, std::uint64_t>());

static_assert(kiln::isdtype<bool>("bool") && !kiln::isdtype<bool>("numeric"));
static_assert(kiln::isdtype<int>("signed integer") && !kiln::isdtype<int>("unsigned integer"));
static_assert(kiln::isdtype<unsigned>("integral") && !kiln::isdtype<half>("integral"));
static_assert(kiln::isdtype<half>("real floating") && !kiln::isdtype<complex64>("real floating"));
static_assert(kiln::isdtype<array<complex64>>({"bool", "complex floating"}));
static_assert(!kiln::isdtype<float>({"bool", "integral"}) && kiln::isdtype<complex128>("numeric"));

static_assert(kiln::finfo<half>().bits == 16 && kiln::finfo<half>().eps == 0x1p-10F);
static_assert(kiln::finfo<half>().max == 65504 && kiln::finfo<half>().min == -65504);
static_assert(kiln::finfo<half>().smallest_normal == 0x1p-14F);
static_assert(kiln::finfo<complex64>().bits == 32 && kiln::finfo<array<double>>().eps == 0x1p-52);
static_assert(is_same_v<decltype(kiln::finfo<complex128>())::dtype, double>);
static_assert(kiln::iinfo<std::int8_t>().min == -128 && kiln::iinfo<std::uint16_t>().max == 65535);
static_assert(kiln::iinfo<array<std::int64_t>>().bits == 64);

template <class T>
concept has_finfo = requires { kiln::finfo<T>(); };
template <class T>
concept has_iinfo = requires { kiln::iinfo<T>(); };
template <class T>
concept has_histogram = requires(array<T> x) { kiln::histogram(x); };
template <class T>
concept can_be_a_step = requires(T step) { kiln::arange(0, 1, step); };
static_assert(!has_finfo<int> && !has_iinfo<half> && !has_iinfo<bool>);
static_assert(has_histogram<half> && !has_histogram<complex64>);
static_assert(can_be_a_step<half> && !can_be_a_step<complex64>);

// The overloads that refuse other operands leave a user's own alone.
struct unit {
    [[maybe_unused]] friend int operator*(const kiln::expr<float>& /*x*/, unit /*y*/) { return 0; }
    template <kiln::expression X>
    friend int operator/(unit /*x*/, const X& /*y*/) {
        return 0;
    }
};
static_assert(is_same_v<decltype(array<half>{} * unit{}), int>);
static_assert(is_same_v<decltype(unit{} / array<half>{}), int>);

template <class T, class Made>
constexpr bool gives = is_same_v<typename Made::value_type, T>;

static_assert(gives<complex64, decltype(kiln::full({2}, complex64{}))>);
static_assert(gives<half, decltype(kiln::asarray(half{}))>);
static_assert(gives<complex128, decltype(kiln::linspace(0, complex128{}))>);
static_assert(gives<complex64, decltype(kiln::linspace<complex64>(complex128{}, 1))>);
static_assert(gives<half, decltype(kiln::mean(array<half>{}))>);
static_assert(gives<complex64, decltype(kiln::mean(array<complex64>{}))>);
static_assert(gives<float, decltype(kiln::std(array<complex64>{}))>);
static_assert(gives<double, decltype(kiln::vector_norm(array<complex128>{}))>);

} // namespace

BOOST_AUTO_TEST_CASE(every_finite_half_has_its_value_and_takes_what_is_nearest_to_it) {
    const auto value_of = [](int bits) {
        return bits < 1024 ? std::ldexp(bits, -24)
                           : std::ldexp(1024 + bits % 1024, bits / 1024 - 25);
    };
    int mistakes = 0;
    for (int bits = 0; bits < 0x7c00; ++bits) {
        const double value = value_of(bits);
        const double tie = (value + value_of(bits + 1)) / 2;
        const bool is_right = half::from_bits(static_cast<std::uint16_t>(bits)) == value &&
                              half{value}.bits() == bits && half{-value}.bits() == bits + 0x8000 &&
                              half{std::nextafter(tie, 0)}.bits() == bits &&
                              half{tie}.bits() == bits + bits % 2 &&
                              half{std::nextafter(tie, 1e9)}.bits() == bits + 1;
        mistakes += is_right ? 0 : 1;
    }
    BOOST_TEST(mistakes == 0);
}

BOOST_AUTO_TEST_CASE(a_half_keeps_infinities_and_nans_and_the_sign_of_what_underflows) {
    using limits = std::numeric_limits<half>;
    BOOST_TEST(half{1e300}.bits() == limits::infinity().bits());
    BOOST_TEST(static_cast<float>(-limits::infinity()) == -std::numeric_limits<float>::infinity());
    BOOST_TEST(std::isnan(half{std::numeric_limits<double>::quiet_NaN()}));
    BOOST_TEST(std::isnan(limits::signaling_NaN()));
    BOOST_TEST(half{-1e-300}.bits() == 0x8000);
}

BOOST_AUTO_TEST_CASE(compound_assignment_rounds_a_half_each_time) {
    half total = 2048;
    total += 1;
    BOOST_TEST(total == half{2048});
    total -= 1;
    total *= 2;
    total /= 3;
    BOOST_TEST(total == half{1365});
}
