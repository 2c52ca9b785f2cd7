#include "ops/sort/inputs.hpp"

using kiln::_, kiln::slice;
using kiln_test::holds, kiln_test::throws, kiln_test::inf, kiln_test::whole_numbers;

namespace {

template <class Result, class X, class Combine>
std::vector<Result> host_scan(const X& x, int axis, const Combine& combine) {
    const auto values = kiln::to_vector(x);
    std::vector<Result> results(values.begin(), values.end());
    kiln_test::for_each_line(x.shape(), axis, [&](const kiln_test::indices& line) {
        for (std::size_t i = 1; i < line.size(); ++i) {
            results[line[i]] = combine(results[line[i - 1]], results[line[i]]);
        }
    });
    return results;
}

/// The elements are small whole numbers, so that every sum is exact.
template <class X>
void check_sums_along_every_axis(const X& x) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
        const auto sums = kiln::cumulative_sum(x, axis);
        using result = typename decltype(sums)::value_type;
        BOOST_TEST_INFO("axis " << axis);
        BOOST_TEST(holds(sums, host_scan<result>(x, axis, std::plus{})));
        BOOST_TEST(sums.shape() == x.shape());
    }
}

/// The largest relative error against `exact(row)`.
template <class Exact>
double worst_error(const kiln::array<float>& results, std::size_t columns, const Exact& exact) {
    const std::vector<float> values = kiln::to_vector(results);
    double worst = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t row = i / columns;
        const double error = std::abs(values[i] / exact(static_cast<double>(row)) - 1);
        worst = error <= worst ? worst : error;
    }
    return worst;
}

template <class T>
using sum_type = typename decltype(kiln::cumsum(kiln::array<T>{}))::value_type;
static_assert(std::is_same_v<sum_type<bool>, std::int64_t>);
static_assert(std::is_same_v<sum_type<std::int8_t>, std::int64_t>);
static_assert(std::is_same_v<sum_type<std::uint16_t>, std::uint64_t>);
static_assert(std::is_same_v<sum_type<float>, float>);

} // namespace

BOOST_AUTO_TEST_CASE(sums_match_the_host_for_every_size_and_axis_with_one_warm_call) {
    (void)kiln::cumsum(kiln::array<float>{1});
    const kiln::forbid_compiles guard;
    for (const kiln::shape& extents : std::vector<kiln::shape>{{1},
                                                               {15},
                                                               {16},
                                                               {3840},
                                                               {3841},
                                                               {400'003},
                                                               {20'011, 3},
                                                               {2, 40'001},
                                                               {31, 1025},
                                                               {2050, 33},
                                                               {40, 4100},
                                                               {14, 700, 7},
                                                               {3, 1, 5, 2, 4}}) {
        check_sums_along_every_axis(whole_numbers<float>(extents, -9, 9));
    }
    for (const auto& view : kiln_test::layouts_of(whole_numbers<float>({3, 37, 5}, -9, 9))) {
        check_sums_along_every_axis(view);
    }
}

BOOST_AUTO_TEST_CASE(sums_match_the_host_for_random_shapes) {
    std::mt19937 random{3};
    for (int round = 0; round < 40; ++round) {
        const auto extent = [&](int bits) { return 1 + random() % (1U << random() % bits); };
        check_sums_along_every_axis(
            whole_numbers<float>({extent(5), extent(11), extent(7)}, -9, 9));
    }
}

BOOST_AUTO_TEST_CASE(narrow_integers_accumulate_in_64_bits) {
    BOOST_TEST(holds(kiln::cumsum(kiln::array<std::uint8_t>{250, 240, 230}), {250, 490, 720}));
    BOOST_TEST(holds(kiln::cumsum(kiln::array<bool>{true, false, true}), {1, 1, 2}));
    check_sums_along_every_axis(whole_numbers<std::int8_t>({2003, 35}, -128, 100));
}

BOOST_AUTO_TEST_CASE(integer_products_wrap) {
    std::vector<std::int32_t> odd(20'001);
    std::ranges::generate(odd, [next = -999]() mutable { return next += 2; });
    const auto x = kiln::asarray(odd);
    BOOST_TEST(holds(kiln::cumprod(x), host_scan<std::int64_t>(x, 0, [](auto left, auto right) {
                         return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) *
                                                          static_cast<std::uint64_t>(right));
                     })));
}

BOOST_AUTO_TEST_CASE(doubles_keep_what_a_plain_sum_would_lose) {
    BOOST_TEST(holds(kiln::cumsum(kiln::array<double>{1e100, 1, -1e100}), {1e100, 1e100, 1}));
    BOOST_TEST(
        holds(kiln::cumprod(kiln::array<double>{0x1p600, 3, -0x1p-600}), {0x1p600, 0x3p600, -3}));
    check_sums_along_every_axis(whole_numbers<double>({20'001, 2}, -9, 9));
}

BOOST_AUTO_TEST_CASE(float_sums_do_not_drift) {
    const auto exact = [](double row) { return (row + 1) * double{0.1F}; };
    BOOST_TEST(worst_error(kiln::cumsum(kiln::full<float>({1 << 25}, 0.1F)), 1, exact) < 1.2e-7);
    for (const auto [rows, columns] : {std::array{1 << 21, 2}, {1 << 16, 64}}) {
        const auto x = kiln::full<float>({rows, columns}, 0.1F);
        BOOST_TEST(worst_error(kiln::cumsum(x, 0), columns, exact) < 1.2e-7);
    }
}

BOOST_AUTO_TEST_CASE(float_products_do_not_drift) {
    const float factor = 1.0001F;
    const auto exact = [&](double row) { return std::pow(double{factor}, row + 1); };
    BOOST_TEST(worst_error(kiln::cumprod(kiln::full<float>({800'000}, factor)), 1, exact) < 1.2e-7);
}

BOOST_AUTO_TEST_CASE(float_sums_repeat_exactly) {
    std::mt19937 random{5};
    std::vector<float> values(300'000);
    std::ranges::generate(values, [&] { return std::normal_distribution<float>{}(random); });
    const auto x = kiln::asarray(values);
    const std::vector<float> first = kiln::to_vector(kiln::cumsum(x));
    for (int round = 0; round < 3; ++round) {
        BOOST_TEST(holds(kiln::cumsum(x), first));
    }
}

BOOST_AUTO_TEST_CASE(infinities_and_nans_spread_forward_only) {
    std::vector<float> values(60'000, 1);
    values[9'000] = inf;
    values[41'000] = -inf;
    const auto x = kiln::asarray(values);
    BOOST_TEST(holds(kiln::cumsum(x), host_scan<float>(x, 0, std::plus{})));
    BOOST_TEST(holds(kiln::cumprod(x), host_scan<float>(x, 0, std::multiplies{})));
    BOOST_TEST(
        holds(kiln::cumprod(kiln::array<float>{inf, 0, 2}), {inf, kiln_test::nan, kiln_test::nan}));
    BOOST_TEST(std::signbit(kiln::cumsum(kiln::array<float>{-0.0F, -0.0F})(1).item()));
}

BOOST_AUTO_TEST_CASE(a_zero_stays_zero_before_factors_that_would_overflow) {
    std::vector<float> values(50'000);
    std::iota(values.begin(), values.end(), 0.0F);
    BOOST_TEST(holds(kiln::cumprod(kiln::asarray(values)), std::vector<float>(values.size())));
}

BOOST_AUTO_TEST_CASE(without_an_axis_cumsum_flattens_and_cumulative_sum_refuses) {
    const kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    BOOST_TEST(holds(kiln::cumsum(kiln::transpose(m)), {1, 5, 7, 12, 15, 21}));
    BOOST_TEST(kiln::cumsum(m).shape() == kiln::shape{6});
    BOOST_TEST(holds(kiln::cumprod(m), {1, 2, 6, 24, 120, 720}));
    BOOST_TEST(holds(kiln::cumprod(m, -2), {1, 2, 3, 4, 10, 18}));
    BOOST_TEST(holds(kiln::cumulative_sum(m(1) * 2), {8, 18, 30}));
    BOOST_TEST(kiln::cumsum(m(0, 0), 0).shape() == kiln::shape{1});
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::cumulative_sum(m); },
                                         "cumulative_sum: shape (2, 3) has 2 axes"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::cumprod(m, 2); }, "cumprod: axis 2"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::cumsum(m, -3); }, "cumsum: axis -3"));
}

BOOST_AUTO_TEST_CASE(empty_inputs_keep_their_shape) {
    BOOST_TEST(kiln::cumsum(kiln::zeros<float>({0, 3}), 0).shape() == (kiln::shape{0, 3}));
    BOOST_TEST(kiln::cumsum(kiln::array<float>{}).shape() == kiln::shape{0});
}

BOOST_AUTO_TEST_CASE(include_initial_adds_the_value_for_no_elements) {
    const kiln::array<float> m{{1, 2, 3}, {4, 5, 6}};
    BOOST_TEST(holds(kiln::cumulative_sum(m, 1, kiln::include_initial), {0, 1, 3, 6, 0, 4, 9, 15}));
    BOOST_TEST(holds(kiln::cumulative_prod(m(1), kiln::include_initial), {1, 4, 20, 120}));
    BOOST_TEST(holds(kiln::cumulative_sum(m(0, 1), kiln::include_initial), {0, 2}));
    BOOST_TEST(holds(kiln::cumulative_prod(m(slice(0, 0)), 0, kiln::include_initial), {1, 1, 1}));
}

BOOST_AUTO_TEST_CASE(diff_takes_any_order_axis_and_layout_with_one_compile) {
    kiln::array<float> m{{1, 4, 9, 16}, {2, 3, 5, 8}};
    const auto lazy = kiln::diff(m);
    BOOST_TEST(holds(lazy, {3, 5, 7, 1, 2, 3}));
    BOOST_TEST(holds(kiln::diff(m, 0), kiln::to_vector(m)));

    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::diff(m, 1, 0), {1, -1, -4, -8}));
    BOOST_TEST(holds(kiln::diff(m, 2), {2, 2, 1, 1}));
    BOOST_TEST(holds(kiln::diff(kiln::transpose(m), 3, 0), {0, 0}));
    BOOST_TEST(holds(kiln::diff(m(0, slice(_, _, -1))), {-7, -5, -3}));
    BOOST_TEST(kiln::diff(m, 4).shape() == (kiln::shape{2, 0}));
    BOOST_TEST(kiln::diff(m(slice(0, 0)), 1, 0).shape() == (kiln::shape{0, 4}));
    m(1) = m(0);
    BOOST_TEST(holds(lazy, {3, 5, 7, 1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(diff_keeps_the_element_type_and_checks_its_arguments) {
    const kiln::array<bool> flags{true, true, false};
    BOOST_TEST(holds(kiln::diff(flags), {false, true}));
    BOOST_TEST(holds(kiln::diff(kiln::array<std::uint8_t>{1, 0}), {255}));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::diff(flags, -1); }, "order is -1"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::diff(flags, 1, 1); }, "diff: axis 1"));
}

BOOST_AUTO_TEST_CASE(running_extremes_match_the_host_and_keep_the_type) {
    const auto greater = [](int first, int second) { return std::max(first, second); };
    for (const kiln::shape& extents : std::vector<kiln::shape>{{40'001}, {1400, 3}, {70, 33}}) {
        const auto x = whole_numbers<int>(extents, -999'999, -1);
        BOOST_TEST(holds(kiln::cumulative_max(x, 0), host_scan<int>(x, 0, greater)));
    }
}

BOOST_AUTO_TEST_CASE(small_inputs_reach_every_kernel) {
    for (const kiln::shape& extents :
         std::vector<kiln::shape>{{31'001}, {7, 3900}, {50, 5}, {1400, 3}, {70, 33}}) {
        check_sums_along_every_axis(whole_numbers<float>(extents, -9, 9));
    }
    // So many chunks of rows that their totals are scanned in chunks too.
    const auto tall = whole_numbers<float>({1570, 32}, -9, 9);
    BOOST_TEST(holds(kiln::cumsum(tall, 0), host_scan<float>(tall, 0, std::plus{})));
    check_sums_along_every_axis(whole_numbers<double>({2001, 2}, -9, 9));
    const auto signs = kiln::full<double>({2001}, -1);
    BOOST_TEST(holds(kiln::cumprod(signs), host_scan<double>(signs, 0, std::multiplies{})));
}
