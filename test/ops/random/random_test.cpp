// What users may count on from random::generator.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "support/checks.hpp"

namespace {

using kiln::_;
using kiln::slice;
using kiln::to_vector;
using kiln::random::generator;
using kiln_test::holds;
using kiln_test::throws;
using std::int64_t;
using std::uint64_t;

/// Changes with any bit of any element.
template <class X>
uint64_t digest(const X& x) {
    uint64_t result = 0;
    for (const auto value : to_vector(x)) {
        uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof value);
        result = std::rotl((result ^ bits) * 0x100000001B3, 29);
    }
    return result;
}

/// Kolmogorov's statistic, which passes 1.95 for one sample in a thousand.
template <class X, class Distribution>
double distance_from(const X& x, const Distribution& share_below) {
    auto values = to_vector(x);
    std::ranges::sort(values);
    const auto count = static_cast<double>(values.size());
    double largest = 0;
    double rank = 0.5;
    for (const auto value : values) {
        largest =
            std::max(largest, std::abs(share_below(static_cast<double>(value)) - rank++ / count));
    }
    return largest * std::sqrt(count);
}

} // namespace

// The test philox checks the same functions against Random123. These digests pin every bit of them
// on every device, and must never be changed.
BOOST_AUTO_TEST_CASE(the_values_never_change) {
    generator rng{42};
    BOOST_TEST(digest(rng.uniform<float>({2001})) == 0x654FF7A5DFF8BEA3U);
    BOOST_TEST(digest(rng.uniform<double>(-3, 0.1, {2001})) == 0x646C0ABC3298CF54U);
    BOOST_TEST(digest(rng.normal<float>({2001})) == 0xF230E6A3B3A8C6A8U);
    BOOST_TEST(digest(rng.normal<double>(1, 0.3, {2001})) == 0x7145E1793E2F45A8U);
    BOOST_TEST(digest(rng.integers(-5, 1000, {2001})) == 0x60FE82F890662C27U);
    BOOST_TEST(digest(rng.integers(-5, INT64_MAX, {2001})) == 0x887E9D594CEF7E31U);
}

BOOST_AUTO_TEST_CASE(a_million_normal_values_never_change) {
    generator rng{43};
    BOOST_TEST(digest(rng.normal<float>({1000, 1000})) == 0x268705DFFDB76963U);
    BOOST_TEST(digest(rng.normal<double>({1000, 1000})) == 0x661131B72F91F242U);
}

BOOST_AUTO_TEST_CASE(an_expression_repeats_and_each_call_is_fresh) {
    generator rng{1};
    const auto first = rng.uniform({100});
    const auto second = rng.uniform({100});
    BOOST_TEST(holds(first, to_vector(first)));
    std::set<double> seen;
    for (const auto& draw : {first, second, generator{2}.uniform({100})}) {
        const std::vector<double> values = to_vector(draw);
        seen.insert(values.begin(), values.end());
    }
    BOOST_TEST(seen.size() == 300U);
    BOOST_TEST(holds(generator{1}.uniform({4, 25}), to_vector(first)));
    BOOST_TEST(generator{1}.uniform({}).item() == to_vector(first)[0]);
    BOOST_TEST(to_vector(rng.uniform({3, 0})).empty());
}

BOOST_AUTO_TEST_CASE(a_copy_or_a_resumed_generator_goes_on_by_itself) {
    generator rng{7};
    (void)rng.normal({5});
    generator copy = rng;
    generator assigned{0};
    assigned = rng;
    generator resumed{rng.seed(), rng.draws()};
    const std::vector<double> next = to_vector(rng.uniform({9}));
    for (generator* other : {&copy, &assigned, &resumed}) {
        BOOST_TEST(holds(other->uniform({9}), next));
        BOOST_TEST(other->draws() == 2U);
    }
    BOOST_TEST(rng.draws() == 2U);
}

BOOST_AUTO_TEST_CASE(threads_that_share_a_generator_get_different_draws) {
    generator rng{7};
    std::vector<std::vector<kiln::expr<double>>> drawn(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(drawn.size());
        for (auto& own : drawn) {
            threads.emplace_back([&] {
                std::generate_n(std::back_inserter(own), 50, [&] { return rng.uniform({}); });
            });
        }
    }
    std::set<double> seen;
    for (const auto& own : drawn) {
        for (const auto& value : own) {
            seen.insert(value.item());
        }
    }
    BOOST_TEST(seen.size() == 200U);
}

BOOST_AUTO_TEST_CASE(a_part_of_an_expression_is_that_part_of_its_values) {
    generator rng{11};
    std::mt19937 random{11};
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    const auto any_slice = [&] {
        return below(2) == 0 ? slice(below(5), _, 1 + below(3))
                             : slice(-1 - below(5), _, -1 - below(3));
    };
    for (int round = 0; round < 40; ++round) {
        const auto lazy = rng.normal<float>({1 + below(9), 1 + below(40), 1 + below(90)});
        const kiln::array<float> stored = lazy;
        kiln::axes order{0, 1, 2};
        std::swap(order[below(3)], order[below(3)]);
        const auto part = [a = any_slice(), b = any_slice(), c = any_slice(), &order](auto& x) {
            return kiln::transpose(x(a, b, c), order);
        };
        BOOST_TEST(holds(part(lazy), to_vector(part(stored))));
    }
    const auto lazy = rng.normal<float>({6, 5});
    const kiln::array<float> stored = lazy;
    const kiln::array<int> rows{5, 0, 5, 2};
    BOOST_TEST(holds(lazy[rows], to_vector(stored[rows])));
    BOOST_TEST(holds(kiln::broadcast_to(lazy, {3, 6, 5}),
                     to_vector(kiln::broadcast_to(stored, {3, 6, 5}))));
}

BOOST_AUTO_TEST_CASE(a_reduction_sees_the_same_values) {
    const auto lazy = generator{12}.integers(-1000, 1000, {37, 301});
    const std::vector<int64_t> values = to_vector(lazy);
    std::vector<int64_t> rows(37);
    std::vector<int64_t> columns(301);
    for (std::size_t i = 0; i < values.size(); ++i) {
        rows[i / 301] += values[i];
        columns[i % 301] += values[i];
    }
    BOOST_TEST(holds(kiln::sum(lazy, 0), columns));
    BOOST_TEST(holds(kiln::sum(lazy, 1), rows));
}

BOOST_AUTO_TEST_CASE(a_uniform_float_never_rounds_up_to_its_bound) {
    // 2 * 10^8 draws hit each of the 2^24 values about 12 times, and are never stored.
    BOOST_TEST(kiln::max(generator{0}.uniform<float>({200'000'000})).item() == 1 - 0x1p-24F);
    const std::vector<float> values = to_vector(generator{0}.uniform<float>(1e7, 1e7 + 2, {999}));
    BOOST_TEST((std::set(values.begin(), values.end()) == std::set{1e7F, 1e7F + 1}));
    BOOST_TEST(holds(generator{0}.uniform<float>(2, 2, {2}), {2, 2}));
}

BOOST_AUTO_TEST_CASE(halves_are_the_floats_rounded_and_kept_below_the_bound) {
    const auto rounded = [](const kiln::expr<float>& floats, float most) {
        std::vector<kiln::half> halves;
        for (const float value : to_vector(floats)) {
            halves.emplace_back(std::min(value, most));
        }
        return halves;
    };
    for (const auto& [high, most] : {std::pair{1.0, 1 - 0x1p-11F}, {-1, -1 - 0x1p-10F}, {0, 0}}) {
        BOOST_TEST(holds(generator{1}.uniform<kiln::half>(high - 1, high, {20'000}),
                         rounded(generator{1}.uniform<float>(high - 1, high, {20'000}), most)));
    }
    BOOST_TEST(holds(generator{1}.normal<kiln::half>(0.1, 3, {999}),
                     rounded(generator{1}.normal<float>(0.1, 3, {999}), 99)));
}

BOOST_AUTO_TEST_CASE(the_distributions_have_their_shapes) {
    generator rng{13};
    const auto uniform = [](double x) { return (x + 2) / 5; };
    const auto normal = [](double x) { return std::erfc((1 - x) / 3 / std::numbers::sqrt2) / 2; };
    BOOST_TEST(distance_from(rng.uniform<float>(-2, 3, {100'000}), uniform) < 1.95);
    BOOST_TEST(distance_from(rng.uniform<double>(-2, 3, {100'000}), uniform) < 1.95);
    BOOST_TEST(distance_from(rng.normal<float>(1, 3, {100'000}), normal) < 1.95);
    BOOST_TEST(distance_from(rng.normal<double>(1, 3, {100'000}), normal) < 1.95);
    // A remainder would make the first half of this range twice as likely as the second.
    BOOST_TEST(distance_from(rng.integers(INT64_MIN, INT64_MAX / 3, {100'000}),
                             [](double x) { return (x + 0x1p63) / 0x1p64 * 1.5; }) < 1.95);
}

BOOST_AUTO_TEST_CASE(integers_reach_both_ends_and_agree_between_types) {
    const std::vector<std::int8_t> narrow =
        to_vector(generator{14}.integers<std::int8_t>(-128, 128, {9999}));
    BOOST_TEST(std::set(narrow.begin(), narrow.end()).size() == 256U);
    BOOST_TEST(holds(generator{14}.integers(-128, 127, {9999}, true),
                     std::vector<int64_t>(narrow.begin(), narrow.end())));
    BOOST_TEST(holds(generator{14}.integers(5, 6, {3}), {5, 5, 5}));
    std::vector<bool> signs(narrow.size());
    std::transform(narrow.begin(), narrow.end(), signs.begin(), [](int x) { return x >= 0; });
    BOOST_TEST(holds(generator{14}.integers<bool>(0, 2, {9999}), signs));
}

BOOST_AUTO_TEST_CASE(every_permutation_is_as_likely) {
    generator rng{15};
    std::map<std::vector<int64_t>, int> counts;
    for (int round = 0; round < 600; ++round) {
        ++counts[to_vector(rng.permutation(3))];
    }
    BOOST_TEST(counts.size() == 6U);
    for (const auto& [order, count] : counts) {
        BOOST_TEST(std::abs(count - 100) < 35); // Nearly four standard deviations.
    }
    for (const int count : {0, 1, 50'000}) {
        std::vector<int64_t> sorted(count);
        std::iota(sorted.begin(), sorted.end(), 0);
        std::vector<int64_t> order = to_vector(rng.permutation(count));
        std::ranges::sort(order);
        BOOST_TEST(order == sorted);
    }
}

BOOST_AUTO_TEST_CASE(the_permutation_of_an_array_moves_whole_rows) {
    const kiln::array<int> m{{0, 10}, {1, 11}, {2, 12}, {3, 13}, {4, 14}};
    std::vector<int> expected;
    for (const int64_t row : to_vector(generator{16}.permutation(5))) {
        expected.insert(expected.end(), {static_cast<int>(row), static_cast<int>(row) + 10});
    }
    BOOST_TEST(holds(generator{16}.permutation(m), expected));
    BOOST_TEST(generator{16}.permutation(m["0:0"]).shape() == (kiln::shape{0, 2}));
}

BOOST_AUTO_TEST_CASE(seeds_sizes_bounds_and_draws_compile_nothing) {
    generator rng{0};
    kiln::array<float> reals = rng.uniform<float>({4});
    reals = rng.normal<float>({4});
    kiln::array<int64_t> whole = rng.integers(0, 2, {4});
    whole = rng.permutation(4);
    const kiln::compile_counter counter;
    for (int i = 1; i < 20; ++i) {
        rng = generator{i, i % 2 == 0 ? i : uint64_t{1} << 3 * i};
        reals = rng.uniform<float>(-i, i, {i, 3 * i});
        reals = rng.normal<float>(i, i, {1, i, 100})["..., ::-3"];
        whole = rng.integers(-i, int64_t{1} << 3 * i, {i * i}, i % 2 == 0);
        whole = rng.permutation(i * i * i);
    }
    BOOST_TEST(counter.compiles() == 0);
}

BOOST_AUTO_TEST_CASE(a_mistake_is_named_and_takes_no_draw) {
    using kiln::value_error;
    generator rng{0};
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    BOOST_TEST(throws<value_error>([] { return generator{-1}; }, "the seed is -1"));
    BOOST_TEST(throws<value_error>([&] { return rng.uniform(2, 1, {3}); }, "from 2 up to 1"));
    BOOST_TEST(throws<value_error>([&] { return rng.uniform(0, nan, {3}); }, "nan"));
    BOOST_TEST(throws<value_error>([&] { return rng.uniform<float>(-3e38, 3e38, {}); }, "float32"));
    BOOST_TEST(throws<value_error>([&] { return rng.normal(0, -1, {3}); }, "deviation -1"));
    BOOST_TEST(throws<value_error>([&] { return rng.integers(3, 3, {3}); }, "[3, 3) is empty"));
    BOOST_TEST(throws<value_error>([&] { return rng.integers<std::uint8_t>(0, 256, {}, true); },
                                   "[0, 256] does not fit in uint8"));
    BOOST_TEST(throws<value_error>([&] { return rng.permutation(-1); }, "cannot order -1"));
    BOOST_TEST(throws<value_error>([&] { return rng.permutation(1L << 32); }, "4294967295"));
    BOOST_TEST(throws<value_error>([&] { return rng.normal({1L << 40, 1L << 40}); }, "2^59"));
    BOOST_TEST(throws<kiln::shape_error>([&] { return rng.uniform({2, -1}); }, "uniform"));
    BOOST_TEST(
        throws<kiln::shape_error>([&] { return rng.permutation(kiln::expr<int>{1}); }, "no axis"));
    BOOST_TEST(rng.draws() == 0U);
}
