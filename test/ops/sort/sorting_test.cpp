#include <tuple>

#include "ops/sort/inputs.hpp"
#include "support/environment.hpp"

using kiln_test::awkward_values, kiln_test::indices, kiln_test::inf;
using kiln_test::holds, kiln_test::throws;

namespace {

template <class T>
bool same_bits(T first, T second) {
    return std::memcmp(&first, &second, sizeof first) == 0; // NOLINT(bugprone-suspicious-*)
}

/// Compares `sort`, bit for bit, and `argsort` with the host's stable sort.
template <class X>
void check_sort(const X& x, int axis, kiln::sort_order direction) {
    using element = typename X::value_type;
    const std::vector<element> values = kiln::to_vector(x);
    std::vector<element> expected(values.size());
    indices expected_order(values.size());
    kiln_test::for_each_line(x.shape(), axis, [&](const indices& line) {
        indices order(line.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](std::int64_t left, std::int64_t right) {
            return kiln_test::goes_before<element>(values[line[left]], values[line[right]],
                                                   direction);
        });
        for (std::size_t i = 0; i < line.size(); ++i) {
            expected[line[i]] = values[line[order[i]]];
            expected_order[line[i]] = order[i];
        }
    });
    BOOST_TEST_CONTEXT("shape " << x.shape() << ", axis " << axis << ", descending "
                                << (direction == kiln::descending)) {
        const kiln::array<element> sorted = kiln::sort(x, axis, direction);
        BOOST_TEST(sorted.shape() == x.shape());
        const std::vector<element> actual = kiln::to_vector(sorted);
        BOOST_TEST(std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                              same_bits<element>));
        BOOST_TEST(holds(kiln::argsort(x, axis, direction), expected_order));
    }
}

template <class X>
void check_every_sort(const X& x) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
        check_sort(x, axis, kiln::ascending);
        check_sort(x, axis, kiln::descending);
    }
}

boost::test_tools::assertion_result is_slow_run(boost::unit_test::test_unit_id /*test*/) {
    boost::test_tools::assertion_result result{kiln_test::wants_huge_tests()};
    result.message() << "set KILN_HUGE_TESTS=1, on a device that can allocate over 2 GiB";
    return result;
}

using other_types = std::tuple<bool, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t,
                               std::int8_t, std::int16_t, std::int32_t, std::int64_t, double>;

} // namespace

BOOST_AUTO_TEST_CASE(nans_go_last_in_both_directions) {
    const float nan = kiln_test::nan;
    const kiln::array<float> x{7, nan, -inf, 3, -nan, inf, -1};
    BOOST_TEST(holds(kiln::sort(x), {-inf, -1, 3, 7, inf, nan, nan}));
    BOOST_TEST(holds(kiln::argsort(x), {2, 6, 3, 0, 5, 1, 4}));
    BOOST_TEST(holds(kiln::sort(x, kiln::descending), {inf, 7, 3, -1, -inf, nan, nan}));
    BOOST_TEST(holds(kiln::argsort(x, kiln::descending), {5, 0, 3, 6, 2, 1, 4}));
}

BOOST_AUTO_TEST_CASE(the_two_zeros_are_equal_and_keep_their_order) {
    const kiln::array<float> x{0.0F, -0.0F, -1, 0.0F, -0.0F};
    BOOST_TEST(holds(kiln::argsort(x), {2, 0, 1, 3, 4}));
    BOOST_TEST(holds(kiln::argsort(x, kiln::descending), {0, 1, 3, 4, 2}));
}

BOOST_AUTO_TEST_CASE(sorts_match_the_host_for_every_size_and_axis_with_one_warm_call) {
    const kiln::context fresh;
    const kiln::scope on{fresh};
    (void)kiln::sort(kiln::array<float>{1});
    (void)kiln::argsort(kiln::array<float>{1});
    const kiln::forbid_compiles guard;
    for (const kiln::shape& extents : std::vector<kiln::shape>{{1},
                                                               {2},
                                                               {33},
                                                               {4096},
                                                               {4097},
                                                               {7680},
                                                               {200'003},
                                                               {3, 9001},
                                                               {130, 67},
                                                               {5, 1, 3, 4}}) {
        check_every_sort(awkward_values<float>(extents));
    }
    for (const auto& view : kiln_test::layouts_of(awkward_values<float>({3, 37, 5}))) {
        check_every_sort(view);
    }
    check_every_sort(awkward_values<float>({2, 5000})(1));
    check_every_sort(kiln::full<float>({9000}, 2));
    check_every_sort(kiln::array<float>{});
}

BOOST_AUTO_TEST_CASE(sorts_match_the_host_for_random_shapes) {
    std::mt19937 random{7};
    for (int round = 0; round < 25; ++round) {
        const kiln::shape extents{1 + random() % 5, 1 + random() % (2U << random() % 13)};
        check_sort(kiln_test::whole_numbers<float>(extents, -round, round), 1,
                   round % 2 == 0 ? kiln::ascending : kiln::descending);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_element_type_sorts, T, other_types) {
    check_every_sort(awkward_values<T>({2, 4500}));
    check_every_sort(awkward_values<T>({301}));
}

BOOST_AUTO_TEST_CASE(an_expression_sorts_and_its_operand_is_left_alone) {
    const kiln::array<float> m{{3, 1, 2}, {0, 5, 4}};
    BOOST_TEST(holds(kiln::sort(-m), {-3, -2, -1, -5, -4, 0}));
    BOOST_TEST(holds(kiln::argsort(-m, 0), {0, 1, 1, 1, 0, 0}));
    kiln::array<float> sorted = kiln::sort(m(0, kiln::slice(0, 1)));
    sorted["..."] = m(1, 1);
    BOOST_TEST(holds(m, {3, 1, 2, 0, 5, 4}));
}

BOOST_AUTO_TEST_CASE(bad_axes_and_overlong_rows_are_refused) {
    const kiln::array<float> m{{3, 1, 2}};
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::sort(m, 2); }, "sort: axis 2"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::argsort(m, -3); }, "argsort: axis -3"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::sort(m(0, 0)); }, "sort: axis -1"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] { (void)kiln::sort(kiln::broadcast_to(m(0, 0), {std::int64_t{1} << 32})); },
        "sort: cannot sort 4294967296 elements as one row; the limit is 4294967295"));
}

BOOST_AUTO_TEST_CASE(places_past_31_bits_are_reached,
                     *boost::unit_test::precondition(is_slow_run)) {
    const std::int64_t count = (std::int64_t{1} << 31) + 9;
    auto x = kiln::ones<std::uint8_t>({count});
    x(5) = 7;
    x(-2) = 0;
    const auto sorted = kiln::sort(x);
    BOOST_TEST(holds(sorted(kiln::slice(2)), {0, 1}));
    BOOST_TEST(holds(sorted(kiln::slice(-2, kiln::_)), {1, 7}));
    BOOST_TEST(kiln::searchsorted(sorted, 7).item() == count - 1);
    BOOST_TEST(holds(kiln::nonzero(x != 1)[0], {5, count - 2}));
}

BOOST_AUTO_TEST_CASE(small_inputs_reach_every_kernel) {
    check_sort(awkward_values<float>({4100}), 0, kiln::descending);
    check_sort(awkward_values<float>({9, 37}), 1, kiln::ascending);
    check_sort(awkward_values<double>({2050}), 0, kiln::ascending);
}

BOOST_AUTO_TEST_CASE(fast_math_does_not_change_the_order) {
    const kiln::context relaxed{"", {.fast_math = true}};
    const kiln::scope on{relaxed};
    check_sort(awkward_values<float>({301}), 0, kiln::ascending);
}
