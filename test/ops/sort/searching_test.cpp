#include "ops/sort/inputs.hpp"

using kiln::_, kiln::slice;
using kiln_test::awkward_values, kiln_test::indices, kiln_test::whole_numbers;
using kiln_test::holds, kiln_test::throws;

namespace {

bool ascends(float first, float second) { return kiln_test::goes_before(first, second); }

template <class Sorted, class Values>
void check_searchsorted(const Sorted& sorted, const Values& values) {
    const std::vector<float> line = kiln::to_vector(sorted);
    indices left;
    indices right;
    for (const float value : kiln::to_vector(values)) {
        const auto [first, end] = std::equal_range(line.begin(), line.end(), value, ascends);
        left.push_back(first - line.begin());
        right.push_back(end - line.begin());
    }
    BOOST_TEST(holds(kiln::searchsorted(sorted, values), left));
    BOOST_TEST(holds(kiln::searchsorted(sorted, values, kiln::side::right), right));
    BOOST_TEST(kiln::searchsorted(sorted, values).shape() == values.shape());
}

template <class X>
void check_unique(const X& x) {
    const std::vector<float> elements = kiln::to_vector(x);
    indices order(elements.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::int64_t left, std::int64_t right) {
        return ascends(elements[left], elements[right]);
    });
    std::vector<float> values;
    indices firsts;
    indices counts;
    indices inverse(elements.size());
    for (const std::int64_t i : order) {
        if (values.empty() || elements[i] != values.back()) {
            values.push_back(elements[i]);
            firsts.push_back(i);
            counts.push_back(0);
        }
        ++counts.back();
        inverse[i] = std::ssize(values) - 1;
    }
    const auto all = kiln::unique_all(x);
    BOOST_TEST(holds(all.values, values));
    BOOST_TEST(holds(all.indices, firsts));
    BOOST_TEST(holds(all.counts, counts));
    BOOST_TEST(holds(all.inverse_indices, inverse));
    BOOST_TEST(all.inverse_indices.shape() == x.shape());
    BOOST_TEST(holds(kiln::unique_values(x), values));
    BOOST_TEST(holds(kiln::unique_counts(x).counts, counts));
    BOOST_TEST(holds(kiln::unique_inverse(x).inverse_indices, inverse));
}

template <class Values, class Candidates>
void check_isin(const Values& values, const Candidates& candidates) {
    const std::vector<float> pool = kiln::to_vector(candidates);
    std::vector<bool> expected;
    for (const float value : kiln::to_vector(values)) {
        expected.push_back(std::ranges::find(pool, value) != pool.end());
    }
    BOOST_TEST(holds(kiln::isin(values, candidates), expected));
    BOOST_TEST(kiln::isin(values, candidates).shape() == values.shape());
}

} // namespace

BOOST_AUTO_TEST_CASE(nonzero_lists_every_true_element_at_any_size_and_density) {
    std::mt19937 random{1};
    for (const int count : {0, 1, 15, 3840, 3841, 4097, 200'003}) {
        for (const unsigned percent : {0U, 3U, 50U, 100U}) {
            std::vector<float> values;
            indices expected;
            for (int i = 0; i < count; ++i) {
                values.push_back(random() % 100 < percent ? 1.5F : 0.0F);
                if (values.back() != 0) {
                    expected.push_back(i);
                }
            }
            BOOST_TEST(holds(kiln::nonzero(kiln::asarray(values)).at(0), expected));
        }
    }
}

BOOST_AUTO_TEST_CASE(nonzero_gives_one_index_array_for_each_axis) {
    const kiln::array<float> x{{0, kiln_test::nan, -0.0F}, {2, 0, 3}};
    const auto found = kiln::nonzero(x);
    BOOST_TEST(found.size() == 2U);
    BOOST_TEST(holds(found[0], {0, 1, 1}));
    BOOST_TEST(holds(found[1], {1, 0, 2}));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::nonzero(x(0, 0)); }, "nonzero: "));
}

BOOST_AUTO_TEST_CASE(nonzero_compiles_nothing_for_a_new_layout) {
    const kiln::array<bool> mask{{true, false, false}, {false, true, true}};
    (void)kiln::nonzero(mask(0));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::nonzero(mask(1))[0], {1, 2}));
    BOOST_TEST(holds(kiln::nonzero(kiln::transpose(mask))[0], {0, 1, 2}));
    BOOST_TEST(holds(kiln::nonzero(mask(_, slice(_, _, -1)))[1], {2, 0, 1}));
}

BOOST_AUTO_TEST_CASE(searchsorted_matches_the_host_for_every_size_and_layout_with_one_warm_call) {
    const auto values = awkward_values<float>({3, 37, 5});
    (void)kiln::searchsorted(kiln::sort(values(0, 0)), values);
    const kiln::forbid_compiles guard;
    for (const int length : {0, 1, 2, 3, 8, 555, 4099}) {
        check_searchsorted(kiln::sort(awkward_values<float>({length})), values);
    }
    const auto falling = kiln::sort(whole_numbers<float>({100}, -9, 9), kiln::descending);
    for (const auto& view : kiln_test::layouts_of(whole_numbers<float>({3, 37, 5}, -11, 11))) {
        check_searchsorted(falling(slice(_, _, -3)), view);
    }
    check_searchsorted(kiln::array<float>{}, values);
}

BOOST_AUTO_TEST_CASE(searches_promote_and_take_any_scalar) {
    const kiln::array<std::uint8_t> bytes{1, 3, 3, 255};
    BOOST_TEST(holds(kiln::searchsorted(bytes, kiln::array<float>{-1, 2.5, 3, 256}), {0, 1, 1, 4}));
    BOOST_TEST(kiln::searchsorted(bytes, 3, kiln::side::right).item() == 3);
    BOOST_TEST(kiln::searchsorted(bytes, 3.5F).item() == 3);
    BOOST_TEST(kiln::searchsorted(bytes, 3).shape() == kiln::shape{});
    BOOST_TEST(kiln::searchsorted(bytes, 259).item() == 4);
    BOOST_TEST(kiln::searchsorted(bytes, -1).item() == 0);
    BOOST_TEST(holds(kiln::isin(kiln::array<float>{3, 3.5, -1}, bytes), {true, false, false}));
    BOOST_TEST(kiln::isin(255, bytes).item());
    BOOST_TEST(!kiln::isin(-1, bytes).item());
    BOOST_TEST(
        holds(kiln::searchsorted(kiln::array<std::int8_t>{-5, 0, 100}, bytes), {2, 2, 2, 3}));
}

BOOST_AUTO_TEST_CASE(searches_compare_signed_and_unsigned_integers_exactly) {
    constexpr std::int64_t big = std::int64_t{1} << 62;
    const kiln::array<std::int64_t> with_sign{-1, big, big + 2};
    const kiln::array<std::uint64_t> without{big + 1, big + 2, UINT64_MAX};
    BOOST_TEST(holds(kiln::searchsorted(with_sign, without), {2, 2, 3}));
    BOOST_TEST(holds(kiln::searchsorted(without, with_sign, kiln::side::right), {0, 0, 2}));
    BOOST_TEST(holds(kiln::isin(with_sign, without), {false, false, true}));
    BOOST_TEST(holds(kiln::isin(without, with_sign, true), {true, false, true}));
    BOOST_TEST(holds(kiln::isin(without, -1), {false, false, false}));
}

BOOST_AUTO_TEST_CASE(searches_do_not_round_a_scalar_to_the_arrays_type) {
    const kiln::array<float> marks{0.1F, 0.9F, 0x1p24F};
    BOOST_TEST(holds(kiln::isin(marks, 0.9F), {false, true, false}));
    if (kiln::current_context().device().has_double) {
        BOOST_TEST(kiln::searchsorted(marks, 0.9).item() == 2);
        BOOST_TEST(kiln::searchsorted(marks, 0.1, kiln::side::right).item() == 0);
        BOOST_TEST(kiln::searchsorted(marks, (1 << 24) + 1).item() == 3);
        BOOST_TEST(!kiln::isin(0.9, marks).item());
        BOOST_TEST(holds(kiln::isin(marks, 0.9, true), {true, true, true}));
    }
}

BOOST_AUTO_TEST_CASE(searches_refuse_a_matrix_and_another_context) {
    const kiln::array<float> m{{1, 2}, {3, 4}};
    BOOST_TEST(throws<kiln::shape_error>([&] { (void)kiln::searchsorted(m, 1); }, "shape (2, 2)"));
    const kiln::context other;
    const kiln::scope on{other};
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::isin(m, kiln::array<float>{1}); },
                                         "isin: the arrays belong to different contexts"));
}

BOOST_AUTO_TEST_CASE(unique_matches_the_host_for_every_size_and_layout_with_one_warm_call) {
    (void)kiln::unique_values(kiln::array<float>{1});
    const kiln::forbid_compiles guard;
    for (const int count : {0, 1, 40, 9001}) {
        check_unique(awkward_values<float>({count}));
    }
    const auto x = whole_numbers<float>({3, 37, 5}, -20, 20);
    for (const auto& view : kiln_test::layouts_of(x)) {
        check_unique(view);
    }
    check_unique(x(1, 1, 1));
}

BOOST_AUTO_TEST_CASE(unique_keeps_the_element_type) {
    const auto [values, counts] = kiln::unique_counts(kiln::array<std::uint8_t>{255, 0, 255});
    BOOST_TEST(holds(values, std::vector<std::uint8_t>{0, 255}));
    BOOST_TEST(holds(counts, {1, 2}));
}

BOOST_AUTO_TEST_CASE(isin_matches_the_host_for_every_layout_with_one_warm_call) {
    const auto awkward = awkward_values<float>({3, 37, 5});
    (void)kiln::isin(awkward, awkward);
    const kiln::forbid_compiles guard;
    for (const auto& view : kiln_test::layouts_of(awkward)) {
        check_isin(view, awkward(1));
        check_isin(awkward, view);
    }
    check_isin(whole_numbers<float>({300}, -9000, 9000), whole_numbers<float>({5000}, -5000, 5000));
}

BOOST_AUTO_TEST_CASE(small_inputs_reach_every_kernel) {
    const auto x = awkward_values<float>({3, 37});
    check_unique(x);
    check_isin(x, x(1));
    check_searchsorted(kiln::sort(x(0)), x);
    const auto found = kiln::nonzero(kiln::ones<bool>({2, 50'000}));
    BOOST_TEST(found[0](-1).item() == 1);
    BOOST_TEST(found[1](-1).item() == 49'999);
}
