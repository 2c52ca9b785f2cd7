// Writing by index: masks, overlap, `add_at` and indices out of range.
#include <algorithm>
#include <cmath>

#include "ops/indexing/host_model.hpp"
#include "support/forgive.hpp"

using namespace kiln_test;
using kiln::_;

namespace {

using bins_and_counts = std::vector<std::pair<int, int>>;

/// Few bins, more than a work-group keeps, and more bins than values.
const bins_and_counts every_route{{1, 1}, {5, 0}, {37, 40003}, {3001, 40003}, {100003, 9001}};

/// Half of the values go to one bin.
template <class T>
void check_add_at(int64_t largest, const bins_and_counts& sizes = every_route) {
    std::mt19937 random{sizeof(T)};
    std::size_t shapes = 0;
    for (const auto& [bins, count] : sizes) {
        auto labels = random_values<int>(random, count, 0, bins - 1);
        const auto values = random_values<T>(random, count, -largest, largest);
        std::vector<T> expected = random_values<T>(random, bins, 0, 0);
        for (int i = 0; i < count; ++i) {
            labels[i] = random() % 2 == 0 ? bins - 1 : labels[i];
            expected[labels[i]] = static_cast<T>(expected[labels[i]] + values[i]);
        }
        kiln::array<T> sums = kiln::zeros<T>({bins});
        const kiln::compile_counter counter;
        kiln::add_at(sums, kiln::asarray(labels), kiln::asarray(values));
        BOOST_TEST(holds(sums, expected));
        BOOST_TEST((shapes++ == 0 || counter.compiles() == 0));
    }
}

} // namespace

BOOST_AUTO_TEST_CASE(a_scalar_through_a_mask_is_one_launch_and_counts_nothing) {
    kiln::array<int> m{{1, -2, 3}, {-4, 5, -6}};
    const kiln::compile_counter counter;
    m[m < 0] = 0;
    m["::-1"][m["::-1"] < 2] = 7;
    BOOST_TEST(counter.launches() == 2);
    BOOST_TEST(counter.shapes() == 1);
    m[m > 5] *= 2;
    BOOST_TEST(counter.launches() == 3);
    BOOST_TEST(holds(m, {14, 14, 3, 14, 5, 14}));
}

BOOST_AUTO_TEST_CASE(a_mask_reads_and_writes_its_elements_in_c_order) {
    kiln::array<int> m{{1, -2, 3}, {-4, 5, -6}};
    const kiln::array<bool> mask = m < 0;
    BOOST_TEST(holds(kiln::transpose(m)[kiln::transpose(mask)], {-4, -2, -6}));
    m[mask] = kiln::array<int>{7, 8, 9};
    BOOST_TEST(holds(m, {1, 7, 3, 8, 5, 9}));
    const auto too_short = [&] { m[mask] = kiln::array<int>{1, 2}; };
    BOOST_TEST(throws<kiln::shape_error>(too_short, "(2,) does not broadcast to a selection of"));
    BOOST_TEST(holds(m, {1, 7, 3, 8, 5, 9}));
}

BOOST_AUTO_TEST_CASE(a_selection_keeps_the_values_that_it_has_counted) {
    kiln::array<int> a{1, -2, 3, -4};
    const auto negative = a[a < 0];
    BOOST_TEST(negative.size() == 2);
    a[a < 0] = 6;
    BOOST_TEST(holds(a, {1, 6, 3, 6}));
    BOOST_TEST(holds(negative, {-2, -4}));
}

BOOST_AUTO_TEST_CASE(values_broadcast_to_the_selection) {
    kiln::array<int> m = kiln::zeros<int>({3, 2});
    m[kiln::array<int>{2, 0}] = kiln::array<int>{{{1, 2}}};
    BOOST_TEST(holds(m, {1, 2, 0, 0, 1, 2}));
    kiln::add_at(m, kiln::array<int>{1, 1, 0}, kiln::array<int>{10, 20});
    BOOST_TEST(holds(m, {11, 22, 20, 40, 1, 2}));
    const kiln::array<int> rows{2, 2, 0};
    const kiln::array<int> columns{1, 1, 0};
    kiln::add_at(m, std::tie(rows, columns), 100);
    BOOST_TEST(holds(m, {111, 22, 20, 40, 1, 202}));
    kiln::add_at(m, std::forward_as_tuple(_, columns), 1);
    BOOST_TEST(holds(m, {112, 24, 21, 42, 2, 204}));
}

BOOST_AUTO_TEST_CASE(a_scatter_reads_its_values_and_indices_before_it_writes) {
    const int count = 50001;
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    const kiln::array<int> identity = kiln::asarray(order);
    std::mt19937 random{4};
    std::shuffle(order.begin(), order.end(), random);
    std::vector<int> inverse(count);
    for (int i = 0; i < count; ++i) {
        inverse[order[i]] = i;
    }
    const kiln::array<int> permutation = kiln::asarray(order);

    kiln::array<int> a = identity;
    a[permutation] = a[identity];
    BOOST_TEST(holds(a, inverse));

    a[permutation] = identity;
    const kiln::forbid_compiles guard;
    a = identity;
    a[permutation] = a;
    BOOST_TEST(holds(a, inverse));
    a = permutation;
    a[a] = identity;
    BOOST_TEST(holds(a, inverse));
}

BOOST_AUTO_TEST_CASE(a_scatter_from_an_overlapping_view_compiles_nothing_more) {
    const kiln::array<int> i{0, 1, 2};
    const kiln::array<int> j{2, 0, 1};
    kiln::array<int> a{0, 1, 2, 3};
    const kiln::array<int> b{4, 5, 6, 7};
    a["1:"][i] = b[":-1"][j];
    BOOST_TEST(holds(a, {0, 6, 4, 5}));
    const kiln::forbid_compiles guard;
    a["1:"][i] = a[":-1"][j];
    BOOST_TEST(holds(a, {0, 4, 0, 6}));
}

BOOST_AUTO_TEST_CASE(add_at_reads_its_values_before_it_writes) {
    const int count = 5000;
    const numbered a{{2 * count}, 0};
    const kiln::array<int> next = a.view()(kiln::slice(1, count + 1));
    kiln::add_at(a.view(), next, a.view()(kiln::slice(count)));
    BOOST_TEST(holds(a.view(), tabulate<int>({2 * count}, [](const coordinates& at) {
                         return at[0] >= 1 && at[0] <= count ? 2 * at[0] - 1 : at[0];
                     })));
}

BOOST_AUTO_TEST_CASE(one_of_the_values_for_a_repeated_index_wins) {
    kiln::array<int> a{0, 0};
    a[kiln::array<int>{1, 1}] = kiln::array<int>{5, 6};
    const std::vector<int> after = kiln::to_vector(a);
    BOOST_TEST((after == std::vector{0, 5} || after == std::vector{0, 6}));
}

BOOST_AUTO_TEST_CASE(a_scatter_with_too_many_operands_for_a_kernel_is_split) {
    const numbered terms{{140, 2}, 0};
    kiln::expr<int> sum = terms.view()(0);
    for (int i = 1; i < 140; ++i) {
        sum += terms.view()(i);
    }
    kiln::array<int> a{0, 0, 0};
    a[kiln::array<int>{2, 0}] = sum;
    BOOST_TEST(holds(a, {19600, 0, 19460}));
}

BOOST_AUTO_TEST_CASE(a_write_out_of_range_is_dropped_and_thrown) {
    const kiln::array<int> rows{INT32_MIN, 1, 3, -4, INT32_MAX};
    const auto wait = [] { kiln::finish(); };
    for (int layout = 0; layout < layout_count; ++layout) {
        const numbered m{{3, 2}, layout};
        m.view()[rows] = kiln::array<int>{8, 9};
        BOOST_TEST(throws<kiln::index_error>(wait, "index: "));
        forgive(m.view());
        BOOST_TEST(holds(m.view(), {0, 1, 8, 9, 4, 5}));
        kiln::add_at(m.view(), rows, kiln::array<int>{10, 20});
        BOOST_TEST(throws<kiln::index_error>(wait, "add_at: "));
        forgive(m.view());
        BOOST_TEST(holds(m.view(), {0, 1, 18, 29, 4, 5}));
        const kiln::array<int> first{0, 5};
        const kiln::array<int> second{2, 0};
        kiln::add_at(m.view(), std::tie(first, second), 100);
        BOOST_TEST(throws<kiln::index_error>(wait, "add_at: "));
        forgive(m.view());
        BOOST_TEST(holds(m.view(), {0, 1, 18, 29, 4, 5}));
        BOOST_TEST(m.surroundings_are_intact());
    }
}

BOOST_AUTO_TEST_CASE(a_write_that_would_be_lost_or_does_not_fit_is_refused) {
    kiln::array<int> m{{1, 2, 3}, {4, 5, 6}};
    const kiln::array<int> first{0};
    const auto copy = kiln::reshape(kiln::transpose(m), {6});
    BOOST_TEST(throws<kiln::value_error>([&] { copy[first] = 1; }, "would be lost"));
    BOOST_TEST(throws<kiln::value_error>([&] { copy[copy > 0] += 1; }, "would be lost"));
    BOOST_TEST(throws<kiln::value_error>([&] { kiln::add_at(copy, first, 1); }, "would be lost"));
    BOOST_TEST(throws<kiln::shape_error>([&] { m[first] += m; }, "destination's shape (1, 3)"));
    BOOST_TEST(throws<kiln::shape_error>([&] { kiln::add_at(m, first, m); }, "add_at: a value"));
    BOOST_TEST(holds(m, {1, 2, 3, 4, 5, 6}));
}

BOOST_AUTO_TEST_CASE(add_at_is_exact_for_each_kind_of_element_and_any_size) {
    check_add_at<bool>(1);
    check_add_at<std::int8_t>(100);
    check_add_at<std::uint16_t>(30000);
    check_add_at<int>(10000);
    check_add_at<int64_t>(int64_t{1} << 31);
    check_add_at<float>(100);
    check_add_at<double>(1 << 30);
}

BOOST_AUTO_TEST_CASE(small_inputs_reach_every_kernel_of_add_at) {
    check_add_at<std::int8_t>(100, {{37, 301}, {4099, 301}, {4100, 301}});
    check_add_at<float>(100, {{37, 4201}, {3001, 301}, {4099, 301}});
}

BOOST_AUTO_TEST_CASE(a_float_sum_is_rounded_once_whatever_the_size_of_the_target) {
    const kiln::array<int> places{0, 0, 1, 1};
    for (const int64_t bins : {2, 3000, 100000}) {
        auto target = kiln::zeros<float>({bins});
        target[":2"] = kiln::array<float>{-1e8F, -3e38F};
        kiln::add_at(target, places, kiln::array<float>{1e8F, 1, 3e38F, 3e38F});
        BOOST_TEST(kiln_test::holds(target[":2"], {1, 3e38F}), bins << " bins");
    }
}

BOOST_AUTO_TEST_CASE(float_sums_do_not_drift_when_one_bin_takes_everything) {
    const int64_t count = 1 << 21;
    const kiln::array<int> labels = kiln::ones<int>({count});
    const kiln::array<float> tenths = kiln::full<float>({count}, 0.1F);
    // Adding these one by one in float is 2% off.
    for (const int64_t bins : {int64_t{2}, count + 1}) {
        kiln::array<float> sums = kiln::zeros<float>({bins});
        kiln::add_at(sums, labels, tenths);
        BOOST_TEST(sums[1].item() == count * double{0.1F}, boost::test_tools::tolerance(1e-5));
    }
}
