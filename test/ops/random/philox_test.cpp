// The generator beside Random123, and each distribution as doc/architecture.md defines it.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

#include <Random123/philox.h>

#include "support/checks.hpp"

namespace {

using kiln::random::generator;
using kiln_test::holds;
using std::uint32_t;
using std::uint64_t;
__extension__ using wide = unsigned __int128;

constexpr int count = 1003;

uint32_t low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high(uint64_t bits) { return low(bits >> 32); }
uint64_t joined(uint32_t first, uint32_t second) { return uint64_t{second} << 32 | first; }

/// The next draw of a generator.
class model {
public:
    explicit model(const generator& rng)
        : stream_{r123::Philox4x32{}({{low(rng.draws()), high(rng.draws()), 0, 0}},
                                     {{low(rng.seed()), high(rng.seed())}})} {}

    [[nodiscard]] uint64_t bits(uint64_t position) const {
        const uint64_t counter = joined(stream_[0], stream_[1]) + position;
        const auto block = r123::Philox2x32{}({{low(counter), high(counter)}}, {{stream_[2]}});
        return joined(block[0], block[1]);
    }

    [[nodiscard]] uint64_t more_bits(uint64_t position) const {
        return bits(position + (uint64_t{1} << 63));
    }

private:
    r123::Philox4x32::ctr_type stream_;
};

template <class Function>
auto tabulate(int size, const Function& value_at) {
    std::vector<decltype(value_at(uint64_t{}))> values(size);
    std::ranges::generate(values, [&, i = uint64_t{0}]() mutable { return value_at(i++); });
    return values;
}

kiln::expr<uint64_t> all_bits(generator& rng, const kiln::shape& extents) {
    return rng.integers<uint64_t>(0, UINT64_MAX, extents, true);
}

/// The largest error among many normal values, in units of the type's epsilon times their size.
template <class T, class Inputs>
double worst_normal_error(const Inputs& u_and_t) {
    generator rng{5};
    const model expected{rng};
    const std::vector<T> values = kiln::to_vector(rng.normal<T>({200'000}));
    long double worst = 0;
    for (uint64_t i = 0; i < values.size(); ++i) {
        const auto [u, t] = u_and_t(expected, i);
        const long double exact = std::sqrt(-2 * std::log(static_cast<long double>(u))) *
                                  std::sin(std::numbers::pi_v<long double> / 2 * t);
        BOOST_REQUIRE(std::isfinite(values[i]));
        worst = std::max(worst, std::abs((values[i] - exact) / exact));
    }
    return static_cast<double>(worst / std::numeric_limits<T>::epsilon());
}

} // namespace

BOOST_AUTO_TEST_CASE(the_bits_are_those_of_random123) {
    for (const uint64_t seed : {0UL, 42UL, 0xFFFFFFFFUL, 0x299F31D0A4093822UL, UINT64_MAX}) {
        for (const uint64_t draws : {0UL, 0xFFFFFFFFUL, UINT64_MAX - 1}) {
            generator rng{seed, draws};
            for (int repeat = 0; repeat < 2; ++repeat) {
                const model expected{rng};
                BOOST_TEST(holds(all_bits(rng, {17, 59}),
                                 tabulate(count, [&](uint64_t i) { return expected.bits(i); })));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(positions_have_all_their_bits) {
    generator rng{1};
    const model expected{rng};
    constexpr std::int64_t step = (std::int64_t{1} << 49) + 12345;
    BOOST_TEST(holds(all_bits(rng, {count * step})(kiln::slice(7, kiln::_, step)),
                     tabulate(count, [&](uint64_t i) { return expected.bits(7 + i * step); })));
}

BOOST_AUTO_TEST_CASE(a_uniform_value_is_the_leading_bits) {
    const model expected{generator{9}};
    BOOST_TEST(holds(generator{9}.uniform<float>({count}), tabulate(count, [&](uint64_t i) {
                         return static_cast<float>(expected.bits(i) >> 40) * 0x1p-24F;
                     })));
    BOOST_TEST(holds(generator{9}.uniform({count}), tabulate(count, [&](uint64_t i) {
                         return static_cast<double>(expected.bits(i) >> 11) * 0x1p-53;
                     })));
}

BOOST_AUTO_TEST_CASE(an_integer_is_the_bits_as_a_fraction_of_the_range) {
    generator rng{3};
    for (const uint64_t choices :
         {1UL, 6UL, 0xFFFFFFFFUL, 0x100000000UL, 0x100000001UL, 0xAAAAAAAAAAAAAAABUL, UINT64_MAX}) {
        const model expected{rng};
        BOOST_TEST(
            holds(rng.integers<uint64_t>(0, choices, {count}), tabulate(count, [&](uint64_t i) {
                      const wide more = choices > 0x100000000UL ? expected.more_bits(i) : 0;
                      return static_cast<uint64_t>(
                          (wide{expected.bits(i)} * choices + (more * choices >> 64)) >> 64);
                  })));
    }
}

BOOST_AUTO_TEST_CASE(a_normal_value_is_within_a_few_roundings_of_box_and_muller) {
    BOOST_TEST(worst_normal_error<float>([](const model& from, uint64_t i) {
                   const uint64_t bits = from.bits(i);
                   const int steps = static_cast<int>(low(bits) << 8) >> 8;
                   return std::pair{static_cast<float>((bits >> 24) * 2 + 1) * 0x1p-41F,
                                    (steps + 0.5L) * 0x1p-23L};
               }) < 4);
    BOOST_TEST(worst_normal_error<double>([](const model& from, uint64_t i) {
                   const uint64_t bits = from.bits(i);
                   const std::int64_t steps = static_cast<std::int64_t>(from.more_bits(i)) >> 11;
                   return std::pair{high(bits) * 0x1p-32 + (low(bits) + 0.5) * 0x1p-64,
                                    (steps + 0.5L) * 0x1p-52L};
               }) < 4);
}

BOOST_AUTO_TEST_CASE(a_permutation_sorts_the_bits) {
    generator rng{8};
    const model expected{rng};
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::int64_t i) { return expected.bits(i); });
    BOOST_TEST(holds(rng.permutation(count), order));
}
