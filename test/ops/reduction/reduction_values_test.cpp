// Values, result types and errors. The expected values are NumPy 2's.
#include <cmath>
#include <limits>

#include "support/checks.hpp"
#include "support/environment.hpp"

using kiln::array;
using kiln::keepdims;
using kiln_test::holds;
using kiln_test::throws;
using std::int64_t;

namespace {

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class X, class T>
constexpr bool gives = std::is_same_v<typename X::value_type, T>;

template <class T>
const array<T>& some();

static_assert(gives<decltype(kiln::sum(some<bool>())), int64_t>);
static_assert(gives<decltype(kiln::sum(some<std::int8_t>(), 0)), int64_t>);
static_assert(gives<decltype(kiln::prod(some<std::uint16_t>(), {0, 1})), std::uint64_t>);
static_assert(gives<decltype(kiln::sum(some<float>(), keepdims)), float>);
static_assert(gives<decltype(kiln::max(some<std::uint8_t>())), std::uint8_t>);
static_assert(gives<decltype(kiln::mean(some<std::uint8_t>())), double>);
static_assert(gives<decltype(kiln::std(some<float>())), float>);
static_assert(gives<decltype(kiln::argmin(some<double>())), int64_t>);
static_assert(gives<decltype(kiln::any(some<double>())), bool>);
static_assert(gives<decltype(kiln::dot(some<std::int8_t>(), some<std::uint8_t>())), std::int16_t>);

template <class Axis>
concept is_an_axis = requires(const array<float>& x, Axis axis) { kiln::sum(x, axis); };
static_assert(is_an_axis<std::size_t> && !is_an_axis<bool> && !is_an_axis<double>);

} // namespace

BOOST_AUTO_TEST_CASE(a_nan_wins_and_the_first_one_is_found) {
    array<float> low;
    array<float> high;
    array<int64_t> first_low;
    array<int64_t> first_high;
    const auto extremes = [&](const array<float>& x) {
        kiln::assign(std::tie(low, high, first_low, first_high), kiln::min(x), kiln::max(x),
                     kiln::argmin(x), kiln::argmax(x));
    };
    extremes({6, -2, not_a_number, 9, not_a_number});
    BOOST_TEST((std::isnan(low.item()) && std::isnan(high.item())));
    BOOST_TEST((first_low.item() == 2 && first_high.item() == 2));

    array<float> long_one = kiln::ones<float>({100003});
    long_one["70001::9"] = not_a_number;
    extremes(long_one);
    BOOST_TEST((std::isnan(low.item()) && std::isnan(high.item())));
    BOOST_TEST((first_low.item() == 70001 && first_high.item() == 70001));

    for (const float only : {inf, -inf}) {
        extremes(kiln::full<float>({3}, only));
        BOOST_TEST((low.item() == only && high.item() == only));
        BOOST_TEST((first_low.item() == 0 && first_high.item() == 0));
    }
}

BOOST_AUTO_TEST_CASE(integer_extremes_start_from_the_limits_of_their_type) {
    const array<std::int16_t> negative{-32768, -32768};
    const array<std::uint64_t> huge{UINT64_MAX, UINT64_MAX};
    array<std::int16_t> high;
    array<std::uint64_t> low;
    kiln::assign(std::tie(high, low), kiln::max(negative), kiln::min(huge));
    BOOST_TEST(high.item() == -32768);
    BOOST_TEST(low.item() == UINT64_MAX);
}

BOOST_AUTO_TEST_CASE(float_sums_do_not_drift) {
    constexpr int64_t count = int64_t{1} << 25;
    const double exact = static_cast<double>(0.1F) * count;
    const auto is_near = [&](const auto& sums, double wanted) {
        return std::ranges::all_of(kiln::to_vector(sums), [&](float sum) {
            return std::abs(sum - wanted) <= 1e-6 * wanted;
        });
    };
    const array<float> tall = kiln::full<float>({count, 2}, 0.1F);
    BOOST_TEST(is_near(kiln::sum(tall), 2 * exact));
    BOOST_TEST(is_near(kiln::sum(tall, 0), exact));
    BOOST_TEST(is_near(kiln::sum(kiln::reshape(tall, {-1, 1024}), 0), exact / 512));
    BOOST_TEST(is_near(kiln::sum(kiln::reshape(tall, {1024, -1}), 1), exact / 512));
}

BOOST_AUTO_TEST_CASE(sums_repeat_exactly_and_pass_infinities_on) {
    std::vector<float> values(300007);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = std::sin(static_cast<float>(i)) * 1e3F;
    }
    const float first = kiln::sum(kiln::asarray(values)).item();
    for (int again = 0; again < 5; ++again) {
        BOOST_TEST(kiln::sum(kiln::asarray(values)).item() == first);
    }
    values[5] = inf;
    BOOST_TEST(kiln::sum(kiln::asarray(values)).item() == inf);
    values[200000] = -inf;
    BOOST_TEST(std::isnan(kiln::sum(kiln::asarray(values)).item()));
}

BOOST_AUTO_TEST_CASE(narrow_integers_do_not_wrap) {
    const array<std::uint8_t> x{250, 240, 230};
    array<double> mean;
    array<std::uint64_t> sum;
    array<std::uint64_t> product;
    kiln::assign(std::tie(mean, sum, product), kiln::mean(x), kiln::sum(x), kiln::prod(x));
    BOOST_TEST(mean.item() == 240);
    BOOST_TEST(sum.item() == 720U);
    BOOST_TEST(product.item() == 13800000U);
}

BOOST_AUTO_TEST_CASE(no_elements_give_the_identity_or_an_error) {
    const array<float> none = kiln::zeros<float>({0, 3});
    BOOST_TEST(kiln::sum(none).item() == 0);
    BOOST_TEST(kiln::sum(array<float>{}).item() == 0);
    BOOST_TEST(holds(kiln::prod(none, 0), {1, 1, 1}));
    BOOST_TEST(kiln::eval(kiln::sum(none, 1)).shape() == kiln::shape{0});
    BOOST_TEST(kiln::max(none, 1).shape() == kiln::shape{0});
    BOOST_TEST(throws<kiln::value_error>(
        [&] { (void)kiln::max(none); },
        "max: there are no elements along the reduced axes of shape (0, 3)"));
    BOOST_TEST(throws<kiln::value_error>([&] { (void)kiln::argmin(none, 0); }, "argmin"));
}

BOOST_AUTO_TEST_CASE(truth_counts_nan_as_true) {
    array<bool> any;
    array<bool> all;
    array<int64_t> count;
    const auto truths = [&](const array<float>& x) {
        kiln::assign(std::tie(any, all, count), kiln::any(x, 1), kiln::all(x, 1),
                     kiln::count_nonzero(x, 1));
    };
    truths({{0, -0.0, 0}, {0, not_a_number, 0}, {1, -2, 0.5}});
    BOOST_TEST(holds(any, {false, true, true}));
    BOOST_TEST(holds(all, {false, false, true}));
    BOOST_TEST(holds(count, {0, 1, 3}));
    truths(kiln::zeros<float>({1, 0}));
    BOOST_TEST((!any.item() && all.item() && count.item() == 0));
}

BOOST_AUTO_TEST_CASE(variance_survives_a_large_mean_and_takes_a_correction) {
    const array<float> x{{1e6F + 1, 1e6F + 3, 1e6F + 5, 1e6F + 7}, {2, 2, 2, 2}};
    BOOST_TEST(holds(kiln::var(x, 1), {5, 0}));
    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(kiln::var(x, -1, kiln::correction{2}, keepdims), {10, 0}));
    BOOST_TEST(holds(kiln::var(x, 1, kiln::correction{9}), {inf, not_a_number}));
    BOOST_TEST(holds(kiln::var(x[0]), {5}));
    BOOST_TEST(holds(kiln::var(x[":0"]), {not_a_number}));
}

BOOST_AUTO_TEST_CASE(std_and_norms_match_numpy) {
    const array<float> x{3, -4, 0, 12};
    std::array<array<float>, 4> got;
    const auto norm = [&](double order) { return kiln::vector_norm(x, kiln::ord{order}); };
    kiln::assign(std::tie(got[0], got[1], got[2], got[3]), kiln::vector_norm(x), norm(1), norm(0),
                 norm(inf));
    BOOST_TEST(
        (got[0].item() == 13 && got[1].item() == 19 && got[2].item() == 3 && got[3].item() == 12));
    kiln::assign(std::tie(got[0], got[1], got[2]), norm(-inf), norm(3), kiln::std(x));
    BOOST_TEST(got[0].item() == 0);
    BOOST_TEST(got[1].item() == 12.207055F, boost::test_tools::tolerance(1e-5F));
    BOOST_TEST(got[2].item() == 5.889609F, boost::test_tools::tolerance(1e-6F));
}

BOOST_AUTO_TEST_CASE(dot_and_vecdot_follow_numpy_in_one_program) {
    const array<int> m{{1, 2, 3}, {4, 5, 6}};
    const array<int> v{1, 0, -1};
    const array<int> stack{{{1, 0}, {0, 1}, {1, 1}}, {{2, 0}, {0, 2}, {0, 0}}};
    const kiln::compile_counter counter;
    BOOST_TEST(holds(kiln::dot(m[1], v), {-2}));
    BOOST_TEST(holds(kiln::dot(m, v), {-2, -2}));
    BOOST_TEST(holds(kiln::dot(v[":2"], m), {1, 2, 3}));
    BOOST_TEST(holds(kiln::dot(m, kiln::transpose(m)), {14, 32, 32, 77}));
    BOOST_TEST(kiln::dot(m, stack).shape() == (kiln::shape{2, 2, 2}));
    BOOST_TEST(holds(kiln::dot(m, stack), {4, 5, 2, 4, 10, 11, 8, 10}));
    BOOST_TEST(holds(kiln::dot(m(0, 1), v), {2, 0, -2}));
    BOOST_TEST(holds(kiln::vecdot(m, v), {-2, -2}));
    BOOST_TEST(holds(kiln::vecdot(m, m["::-1"], 0), {8, 20, 36}));
    BOOST_TEST(counter.shapes() == 1U);
    BOOST_TEST(throws<kiln::shape_error>(
        [&] { (void)kiln::dot(m, m); },
        "dot: shapes (2, 3) and (2, 3) do not line up: axis 1 has 3 and axis 0 has 2"));
    BOOST_TEST(throws<kiln::shape_error>([&] { (void)kiln::vecdot(v, v[":1"]); }, "vecdot"));
}

BOOST_AUTO_TEST_CASE(closeness_follows_numpy) {
    const array<float> x{1, 100, inf, not_a_number};
    const array<float> y{1.000001F, 100.5F, inf, not_a_number};
    BOOST_TEST(kiln::allclose(x[":1"], y[":1"]));
    const kiln::compile_counter counter;
    BOOST_TEST(!kiln::allclose(x[":2"], y[":2"]));
    BOOST_TEST(kiln::allclose(x[":3"], y[":3"], 1e-2));
    BOOST_TEST(kiln::allclose(x[":3"], y[":3"], 0, 0.5));
    BOOST_TEST(!kiln::allclose(x, y, 1e-2));
    BOOST_TEST(kiln::allclose(x, y, 1e-2, 0, true));
    BOOST_TEST(!kiln::allclose(x[0], y[2]));
    BOOST_TEST(counter.compiles() == 0U);
    BOOST_TEST(kiln::array_equal(x["::2"], y["::2"]) == false);
    BOOST_TEST(kiln::array_equal(x[2], y[2]));
    BOOST_TEST(!kiln::array_equal(x["2:3"], y[2]));
    BOOST_TEST(!kiln::array_equal(x[3], y[3]));
}

BOOST_AUTO_TEST_CASE(a_bad_axis_is_named) {
    const array<float> m = kiln::zeros<float>({2, 3});
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::sum(m, 2); },
                                         "sum: axis 2 is out of range for shape (2, 3)"));
    BOOST_TEST(throws<kiln::index_error>([&] { (void)kiln::std(m, {0, -3}); }, "std: axis -3"));
    BOOST_TEST(throws<kiln::value_error>(
        [&] {
            (void)kiln::mean(m, {1, -1});
        },
        "mean: axes (1, -1) name an axis of shape (2, 3) twice"));
    BOOST_TEST(kiln::sum(m, {}).shape() == m.shape());
    BOOST_TEST(kiln::sum(m, keepdims).shape() == (kiln::shape{1, 1}));
}

BOOST_AUTO_TEST_CASE(indices_go_past_32_bits, *boost::unit_test::precondition([](auto) {
                         return kiln::detail::environment("KILN_HUGE_TESTS") == "1";
                     })) {
    array<std::uint8_t> x = kiln::zeros<std::uint8_t>({(int64_t{1} << 31) + 9});
    x[-2] = 1;
    BOOST_TEST(kiln::argmax(x).item() == 2147483655);
}
