// Typed expressions: what their types hold, and the warm path from a type to a launch.
#include <cstdint>
#include <type_traits>

#include "support/checks.hpp"
#include "support/layouts.hpp"

using namespace kiln_test;
using floats = kiln::array<float>;
using ints = kiln::array<int>;
using kiln::structure_of;

/// Stands for an array in `decltype`.
template <class T>
extern kiln::array<T> some;

namespace {

template <class X>
constexpr std::uint64_t key_of = structure_of<X>;

constexpr std::uint64_t key = key_of<decltype(some<float> * 2 + kiln::exp(some<float>))>;
static_assert(key == key_of<decltype(some<float>["::2"] * 0.5 + kiln::exp(some<float>(3)))>);
static_assert(
    key ==
    key_of<decltype(some<float> * kiln::param<float>{} + kiln::exp(kiln::sum(some<float>)))>);
static_assert(key != key_of<decltype(some<float> * 2 - kiln::exp(some<float>))>);
static_assert(key != key_of<decltype(2 * some<float> + kiln::exp(some<float>))>);
static_assert(key != key_of<decltype(some<float> * some<float> + kiln::exp(some<float>))>);
static_assert(key != key_of<decltype(some<float> * 2 + kiln::exp(some<int>))>);
static_assert(key_of<decltype((some<float> + some<float>)+some<float>)> !=
              key_of<decltype(some<float> + (some<float> + some<float>))>);
static_assert(key_of<floats> == key_of<kiln::expr<float>> && key_of<floats> != key_of<ints>);

// Each leaf, scalar or operation takes two words.
static_assert(sizeof(some<float> + some<float> + some<float>) - sizeof(some<float> + some<float>) ==
              4 * sizeof(void*));
static_assert(sizeof(kiln::view<float>) == sizeof(void*) && sizeof(floats) == sizeof(void*));

template <int Count, class X>
auto plus_ones(X&& x) {
    if constexpr (Count == 0) {
        return std::forward<X>(x);
    } else {
        return plus_ones<Count - 1>(std::forward<X>(x) + 1);
    }
}

// A long tree becomes a leaf.
static_assert(sizeof(plus_ones<40>(some<int> * 2)) <= sizeof(plus_ones<22>(some<int> * 2)));

/// Passes if the typed `value` and its erased twin give `expected` with one program.
template <class X>
boost::test_tools::predicate_result is_twin(const X& value,
                                            const std::vector<typename X::value_type>& expected) {
    const kiln::compile_counter counter;
    const kiln::array typed = value;
    const kiln::array erased = kiln::expr<typename X::value_type>{value};
    if (counter.shapes() != 1) {
        boost::test_tools::predicate_result result{false};
        result.message() << counter.report();
        return result;
    }
    return holds(erased, expected) ? holds(typed, expected) : holds(erased, expected);
}

} // namespace

BOOST_AUTO_TEST_CASE(a_typed_statement_shares_its_program_with_its_erased_twin) {
    const ints a{1, 2};
    const ints b{10, 20};
    const auto shared = a * 3;
    const kiln::param<float> gain{0.5F};
    const floats x{2, 4};
    BOOST_TEST(is_twin(a * b, {10, 40}));
    BOOST_TEST(is_twin(a * a, {1, 4}));
    BOOST_TEST(is_twin(shared * shared + shared, {12, 42}));
    BOOST_TEST(is_twin((a * 3) * (a * 2) + a * 1, {7, 26}));
    BOOST_TEST(is_twin(x * gain + gain, {1.5, 2.5}));
    BOOST_TEST(is_twin(a(kiln::_, kiln::newaxis) * b, {10, 20, 20, 40}));
    BOOST_TEST(is_twin(plus_ones<40>(a * 2), {42, 44}));
}

BOOST_AUTO_TEST_CASE(sharing_is_found_each_time_that_a_type_is_used) {
    const ints a{1, 2};
    const ints b{10, 20};
    const auto product = [](const ints& x, const ints& y) {
        return kiln::to_vector(kiln::eval(x * y));
    };
    const kiln::compile_counter counter;
    for (int turn = 0; turn < 2; ++turn) {
        BOOST_TEST((product(a, a) == std::vector{1, 4}));
        BOOST_TEST((product(a, b) == std::vector{10, 40}));
    }
    BOOST_TEST(counter.shapes() == 2U);
}

BOOST_AUTO_TEST_CASE(scalars_in_and_out_of_range_share_one_program) {
    const kiln::array<std::uint8_t> bytes{0, 100, 255};
    kiln::array<bool> less = bytes < 0;
    kiln::array<std::uint8_t> more = kiln::add_sat(bytes, 0);
    const kiln::forbid_compiles guard;
    for (const int bound : {1, 101, 255, 256, -1, 0}) {
        less = bytes < bound;
        more = kiln::add_sat(bytes, bound);
        const auto added = [&](int value) {
            return static_cast<std::uint8_t>(std::clamp(value + bound, 0, 255));
        };
        BOOST_TEST(holds(less, {0 < bound, 100 < bound, 255 < bound}));
        BOOST_TEST(holds(more, {added(0), added(100), added(255)}));
    }
}

BOOST_AUTO_TEST_CASE(mistakes_are_thrown_where_they_are_written_also_when_warm) {
    ints a{1, 2};
    const ints three{1, 2, 3};
    a += a * 2;
    BOOST_TEST(throws<kiln::shape_error>([&] { static_cast<void>(a * 2 + three); },
                                         "add: shapes (2,) and (3,)"));
    BOOST_TEST(throws<kiln::shape_error>([&] { a += three * 2; }, "add: shapes (2,) and (3,)"));
    BOOST_TEST(throws<kiln::value_error>([&] { static_cast<void>(a * INT64_MAX); }, "multiply"));
    BOOST_TEST(
        throws<kiln::value_error>([&] { static_cast<void>(kiln::pow(a, -1)); }, "negative power"));
    BOOST_TEST(holds(a, {3, 6}));
}

BOOST_AUTO_TEST_CASE(a_prepared_launch_follows_offsets_directions_overlap_and_contexts) {
    constexpr int count = 700;
    std::vector<int> host(count);
    std::iota(host.begin(), host.end(), 0);
    const kiln::context other;
    ints here = kiln::asarray(host);
    ints there = [&] {
        const kiln::scope on{other};
        return kiln::asarray(host);
    }();
    dice random{3};
    for (int turn = 0; turn < 400; ++turn) {
        const int length = 64 << random.roll(0, 1);
        const std::int64_t to = 32 * random.roll(0, 8) + random.roll(0, 1);
        const std::int64_t from = 16 * random.roll(0, 16);
        const int step = random.roll(0, 1) == 0 ? 1 : -1;
        const kiln::slice order{kiln::_, kiln::_, step};
        for (ints* const a : {&here, &there}) {
            (*a)(kiln::slice(to, to + length))(order) =
                (*a)(kiln::slice(from, from + length)) ^ turn;
        }
        const std::vector<int> before = host;
        for (int i = 0; i < length; ++i) {
            host[to + (step > 0 ? i : length - 1 - i)] = before[from + i] ^ turn;
        }
    }
    BOOST_TEST(holds(here, host));
    BOOST_TEST(holds(there, host));
}

BOOST_AUTO_TEST_CASE(copies_of_one_expression_do_not_mislead_later_statements_of_their_type) {
    const ints v{1, 2, 3};
    const auto doubled = v * 2;
    const auto copy = [&] { return std::remove_const_t<decltype(doubled)>{doubled}; };
    BOOST_TEST(holds(ints{copy() - copy() + 1}, {1, 1, 1}));
    BOOST_TEST(holds(ints{v * 5 - v * 2 + 1}, {4, 7, 10}));
}
