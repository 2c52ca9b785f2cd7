// What with_scipy.py cannot see: C++ spellings, views, batches, graphs and mistakes. Its small
// cases also run in the simulator.
#include <cmath>
#include <numeric>

#include "ops/sort/inputs.hpp"

namespace nd = kiln::ndimage;
using kiln::_, kiln::slice, kiln::signal::lfilter, kiln::signal::sosfilt;
using kiln_test::holds, kiln_test::throws, kiln_test::whole_numbers;
using floats = kiln::array<float>;

namespace {

/// The filter's defining equation, for `a[0]` of 1.
std::vector<double> host_filter(const std::vector<float>& b, const std::vector<float>& a,
                                const std::vector<float>& x) {
    std::vector<double> y(x.size());
    for (std::size_t n = 0; n < x.size(); ++n) {
        for (std::size_t k = 0; k <= n && k < std::max(a.size(), b.size()); ++k) {
            y[n] += (k < b.size() ? b[k] * x[n - k] : 0) -
                    (k > 0 && k < a.size() ? a[k] * y[n - k] : 0);
        }
    }
    return y;
}

/// `reduce` of each window of a matrix whose edges repeat.
template <class Reduce>
std::vector<float> host_windows(const floats& image, int height, int width, const Reduce& reduce) {
    const std::vector<float> values = kiln::to_vector(image);
    const auto rows = static_cast<int>(image.shape()[0]);
    const auto columns = static_cast<int>(image.shape()[1]);
    std::vector<float> results;
    for (int place = 0; place < rows * columns; ++place) {
        std::vector<float> window(height * width);
        for (int k = 0; k < height * width; ++k) {
            const int row = std::clamp(place / columns + k / width - height / 2, 0, rows - 1);
            const int column = std::clamp(place % columns + k % width - width / 2, 0, columns - 1);
            window[k] = values[row * columns + column];
        }
        results.push_back(reduce(window));
    }
    return results;
}

/// A denominator of this order, which is stable.
std::vector<float> echo(std::size_t order) {
    std::vector<float> a(order + 1);
    a.front() = 1;
    a.back() = -0.9F;
    return a;
}

template <class X>
bool is_near(const X& x, const std::vector<double>& expected, double atol) {
    const std::vector<float> values = kiln::to_vector(x);
    return std::ranges::equal(values, expected,
                              [&](double p, double q) { return std::abs(p - q) <= atol; });
}

/// Every function once, on a matrix of floats. Each result is assigned to its own array.
void filter_all(const kiln::view<const float>& x, const kiln::view<const float>& taps,
                std::vector<floats>& results) {
    const auto sos = kiln::array<float>{{1, 2, 1, 1, -0.5, 0.25}};
    auto next = results.begin();
    *next++ = kiln::convolve(x(0), taps);
    *next++ = lfilter(taps, std::array{1.0F, 0.5F}, x, 0);
    *next++ = sosfilt(sos, x);
    *next++ = nd::correlate(x, taps(kiln::newaxis));
    *next++ = nd::gaussian_filter(x, 0.7);
    *next++ = nd::median_filter(x, 3);
    *next++ = nd::map_coordinates(x(0), taps(kiln::newaxis), 1);
    *next++ = kiln::gradient(x);
    *next++ = kiln::interp(x, {-9, 0, 9}, {1, 0, 4});
    *next++ = kiln::polyval(taps, x);
    *next++ = kiln::top_k(x, 2).values;
    *next++ = kiln::quantile(x, {0.1, 0.9}, 0);
    *next++ = kiln::cumulative_max(x, 1);
    *next++ = kiln::cov(x);
}

std::vector<floats> filter_all(const kiln::view<const float>& x,
                               const kiln::view<const float>& taps) {
    std::vector<floats> results(14);
    filter_all(x, taps, results);
    return results;
}

void check_same(const std::vector<floats>& actual, const std::vector<floats>& expected) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
        BOOST_TEST_INFO("result " << i);
        BOOST_TEST(holds(actual[i], kiln::to_vector(expected[i])));
    }
}

template <class Result, class T>
constexpr bool gives = std::is_same_v<typename Result::value_type, T>;
static_assert(gives<decltype(lfilter(floats{}, 1, floats{})), float>);
static_assert(gives<decltype(lfilter({1}, {1, 2}, floats{})), double>);
static_assert(gives<decltype(sosfilt(kiln::array<int>{}, kiln::array<int>{})), double>);
static_assert(gives<decltype(kiln::convolve(floats{}, std::vector<float>{})), float>);
static_assert(gives<decltype(kiln::polyval(floats{}, 2.0)), float>);

} // namespace

BOOST_AUTO_TEST_CASE(small_inputs_reach_the_kernels_of_windows) {
    const auto sum = [](const std::vector<float>& window) {
        return std::accumulate(window.begin(), window.end(), 0.0F);
    };
    const auto middle = [](std::vector<float> window) {
        std::ranges::sort(window);
        return window[window.size() / 2];
    };
    const floats wide = whole_numbers<float>({9, 70}, -9, 9);
    for (const auto& [height, width] : {std::pair{3, 4}, {5, 1}}) {
        BOOST_TEST(holds(nd::correlate(wide, kiln::ones<float>({height, width}), nd::mode::nearest),
                         host_windows(wide, height, width, sum)));
    }
    const floats tiled = whole_numbers<float>({9, 259}, -9, 9);
    BOOST_TEST(holds(nd::correlate(tiled, kiln::ones<float>({2, 3}), nd::mode::nearest),
                     host_windows(tiled, 2, 3, sum)));
    const floats image = whole_numbers<float>({3, 18}, -99, 99);
    BOOST_TEST(holds(nd::maximum_filter(wide(slice(1)), {1, 101}, nd::mode::nearest),
                     host_windows(wide(slice(1)), 1, 101, std::ranges::max)));
    for (const int side : {2, 3, 5, 7, 8}) {
        BOOST_TEST_INFO("side " << side);
        BOOST_TEST(holds(nd::median_filter(image, side, nd::mode::nearest),
                         host_windows(image, side, side, middle)));
    }
    for (const kiln::shape& extents : {kiln::shape{8}, {2, 4}, {2, 2, 2}}) {
        const floats ramp = kiln::asarray({0.F, 1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F}, extents);
        std::vector<float> points;
        for (const std::int64_t extent : extents) {
            points.insert(points.end(), {static_cast<float>(extent - 1) / 2, -9, 99});
        }
        BOOST_TEST(
            holds(nd::map_coordinates(ramp, kiln::asarray(points, {-1, 3}), 1, nd::mode::nearest),
                  {3.5, 0, 7}));
    }
}

BOOST_AUTO_TEST_CASE(small_inputs_reach_the_kernels_of_signals) {
    const floats x = whole_numbers<float>({2101}, -3, 3);
    const std::vector<float> samples = kiln::to_vector(x);
    const std::vector<float> taps = kiln::to_vector(whole_numbers<float>({2050}, -1, 1));
    BOOST_TEST(is_near(lfilter(taps, 1, x), host_filter(taps, {1}, samples), 1e-3));

    const std::vector<float> b{1, 2, -1};
    for (const std::size_t order : {2, 8, 16, 17}) {
        auto state = kiln::zeros<float>({order});
        std::vector<double> expected = host_filter(b, echo(order), samples);
        BOOST_TEST(is_near(lfilter(b, echo(order), x(slice(2090)), state),
                           {expected.begin(), expected.begin() + 2090}, 1e-3));
        BOOST_TEST(is_near(lfilter(b, echo(order), x(slice(2090, _)), state),
                           {expected.begin() + 2090, expected.end()}, 1e-3));
    }
    BOOST_TEST(is_near(sosfilt(floats{{1, 1, 0, 1, 0, -0.5}, {1, -1, 0, 1, 0, 0.5}}, x),
                       host_filter({1, 0, -1}, {1, 0, 0, 0, -0.25}, samples), 1e-4));
}

BOOST_AUTO_TEST_CASE(views_give_what_their_copies_do_and_compile_nothing) {
    const floats x = whole_numbers<float>({12, 31}, -9, 9);
    const floats taps{3, -1, 2, 0, 1, 5};
    (void)filter_all(x, taps);
    const kiln::forbid_compiles guard;
    for (const kiln::view<const float>& part : {x["2:"], x["::-2, 3::3"], kiln::transpose(x)}) {
        for (const kiln::view<const float>& some : {taps["2:"], taps["::-2"]}) {
            check_same(filter_all(part, some), filter_all(kiln::eval(part), kiln::eval(some)));
        }
    }
}

BOOST_AUTO_TEST_CASE(batches_and_graphs_give_what_plain_calls_do) {
    floats x = whole_numbers<float>({12, 31}, -9, 9);
    floats taps{3, -1, 2};
    std::vector<floats> results;
    kiln::batch([&] { results = filter_all(x, taps); });
    check_same(results, filter_all(x, taps));

    const kiln::graph recorded = kiln::record([&] { filter_all(x, taps, results); });
    x = kiln::flip(x);
    taps = floats{1, 4, -2};
    recorded.run();
    check_same(results, filter_all(x, taps));
}

BOOST_AUTO_TEST_CASE(a_graph_carries_the_state_from_replay_to_replay) {
    const floats sos{{1, 0, 0, 1, -1, 0}};
    const auto block = kiln::ones<float>({2, 40'000});
    auto state = kiln::zeros<float>({1, 2, 2});
    auto y = kiln::empty_like(block);
    const kiln::graph recorded = kiln::record([&] { y = sosfilt(sos, block, state); });
    recorded.run(3);
    BOOST_TEST(holds(y(1), kiln::to_vector(kiln::arange<float>(80'001, 120'001))));
}

BOOST_AUTO_TEST_CASE(a_state_may_be_a_view_and_earlier_expressions_keep_its_old_value) {
    floats states{{0, 0}, {8, 0}};
    const auto before = states + 1;
    BOOST_TEST(holds(lfilter(1, floats{1, -0.5}, floats{0, 0}, states(1, slice(1))), {8, 4}));
    BOOST_TEST(holds(states, {0, 0, 2, 0}));
    BOOST_TEST(holds(before, {1, 1, 9, 1}));
}

BOOST_AUTO_TEST_CASE(lazy_results_keep_the_values_that_their_operands_had) {
    kiln::array<double> rows{{9, 9, 9}, {0, 1, 3}, {10, 20, 0}, {0.5, 2, 7}};
    const auto between = kiln::interp(rows(3), rows(1), rows(2));
    const auto powers = kiln::polyval(rows(1), rows(3));
    const auto area = kiln::trapezoid(rows(2), rows(1));
    rows = 0;
    BOOST_TEST(holds(between, {15, 10, 0}));
    BOOST_TEST(holds(powers, {3.5, 5, 10}));
    BOOST_TEST(holds(area, {35}));
}

BOOST_AUTO_TEST_CASE(a_sliding_window_is_a_live_view) {
    floats x{{1, 2, 3}, {4, 5, 6}};
    const auto windows = kiln::sliding_window_view(x, {2, 2}, {-1, 1});
    static_assert(std::is_same_v<decltype(windows), const kiln::view<const float>>);
    x(0, 1) = 9;
    BOOST_TEST(windows.shape() == (kiln::shape{2, 1, 2, 2}));
    BOOST_TEST(holds(windows, {1, 9, 9, 3, 4, 5, 5, 6}));
    BOOST_TEST(holds(kiln::sliding_window_view(2 * x(1), 2), {8, 10, 10, 12}));
}

BOOST_AUTO_TEST_CASE(scalars_host_ranges_and_braces_stand_for_arrays) {
    const kiln::array<double> x{1, 2, 4};
    BOOST_TEST(holds(kiln::correlate(std::vector{1.0, 2.0, 4.0}, {1, -1}), {-1, -2}));
    BOOST_TEST(holds(kiln::interp(1.5, x, {10, 20, 0}), {15}));
    BOOST_TEST(holds(kiln::polyval(x, 10), {124}));
    BOOST_TEST(holds(kiln::trapezoid(x), {4.5}));
    BOOST_TEST(holds(sosfilt({2, 0, 0, 2, -2, 0}, x), {1, 3, 7}));
    BOOST_TEST(holds(kiln::average(x, 0, {1, 1, 2}), {2.75}));
    BOOST_TEST(holds(kiln::average(x, x), {3}));
    BOOST_TEST(holds(kiln::percentile(x, std::vector{0, 75}), {1, 3}));
    BOOST_TEST(holds(kiln::top_k(x, 1, kiln::ascending).indices, {0}));
    BOOST_TEST(holds(kiln::convolve(x > 1, x < 2), {false, true, true, false, false}));
}

BOOST_AUTO_TEST_CASE(masks_and_wide_integers_keep_their_exact_values) {
    const kiln::array<bool> mask{true, false, true, true, false, false, false};
    BOOST_TEST(holds(nd::maximum_filter(mask, 3), {true, true, true, true, true, false, false}));
    BOOST_TEST(holds(nd::median_filter(mask, 3), {true, true, true, true, false, false, false}));
    BOOST_TEST(holds(kiln::cumulative_min(mask(slice(3))), {true, false, false}));
    const kiln::array<std::int64_t> wide{INT64_MAX, INT64_MIN, INT64_MAX - 1};
    BOOST_TEST(holds(nd::minimum_filter(wide, 2, nd::mode::constant, 1e30),
                     {INT64_MAX, INT64_MIN, INT64_MIN}));
    BOOST_TEST(holds(nd::median_filter(wide, 51, nd::mode::wrap),
                     {INT64_MAX - 1, INT64_MAX - 1, INT64_MAX - 1}));
    BOOST_TEST(holds(kiln::round(wide, 2), kiln::to_vector(wide)));
    BOOST_TEST(holds(nd::median_filter(wide(0), 3), {INT64_MAX}));
}

BOOST_AUTO_TEST_CASE(mistakes_name_the_function_and_the_values) {
    using kiln::index_error, kiln::shape_error, kiln::value_error;
    const floats v{1, 2, 3};
    const floats m = kiln::ones<float>({2, 3});
    floats state{7};
#define CHECK_THROWS(Error, call, text) BOOST_TEST(throws<Error>([&] { (void)(call); }, text))
    CHECK_THROWS(value_error, kiln::sliding_window_view(v, 4),
                 "window (4,) does not fit in shape (3,)");
    CHECK_THROWS(value_error, kiln::sliding_window_view(m, 2), "each of the axes of shape (2, 3)");
    CHECK_THROWS(value_error, kiln::convolve(v, floats{}), "convolve: the vectors have 3 and 0");
    CHECK_THROWS(shape_error, kiln::correlate(m, v), "ndimage::correlate takes more axes");
    CHECK_THROWS(shape_error, kiln::interp(v, v, m), "interp: xp has shape (3,) and fp (2, 3)");
    CHECK_THROWS(value_error, kiln::interp(v, floats{}, floats{}), "interp: there are no points");
    CHECK_THROWS(value_error, kiln::gradient(state), "gradient: axis 0 of shape (1,) has fewer");
    CHECK_THROWS(shape_error, kiln::gradient(m, v, 0), "coordinates of shape (3,) do not match");
    CHECK_THROWS(value_error, kiln::gradient(m, v), "must be named");
    CHECK_THROWS(shape_error, kiln::trapezoid(m, v, 0), "trapezoid: coordinates of shape (3,)");
    CHECK_THROWS(shape_error, kiln::polyval(m, v), "polyval: the coefficients must be a vector");
    CHECK_THROWS(shape_error, lfilter(v, floats{}, v), "lfilter: b has shape (3,) and a (0,)");
    CHECK_THROWS(shape_error, lfilter(v, v, m, state),
                 "has shape (1,), and this filter needs (2, 2)");
    CHECK_THROWS(index_error, lfilter(v, v, m, 2), "lfilter: axis 2");
    CHECK_THROWS(value_error, lfilter(v, {0, 1}, v), "lfilter: a[0] is 0");
    CHECK_THROWS(value_error, sosfilt({1, 0, 0, 0, 0, 0}, v), "sosfilt: a0 is 0");
    CHECK_THROWS(shape_error, sosfilt(m, v), "sosfilt: sos has shape (2, 3)");
    CHECK_THROWS(shape_error, nd::correlate(m, v), "weights of shape (3,)");
    CHECK_THROWS(value_error, nd::gaussian_filter(m, -1), "gaussian_filter: sigma is -1");
    CHECK_THROWS(value_error, nd::gaussian_filter(m, 1e30), "up to 1048576 elements");
    CHECK_THROWS(value_error, nd::gaussian_filter(m, {1, 2, 3}), "sigma has 3 entries");
    CHECK_THROWS(value_error, nd::gaussian_filter(m, 1, {.order = -1}), "an order is -1");
    CHECK_THROWS(value_error, nd::uniform_filter(m, 0), "uniform_filter: a window of size (0,)");
    CHECK_THROWS(value_error, nd::median_filter(m, 2000), "size (2000, 2000) must have from 1 to");
    CHECK_THROWS(index_error, nd::sobel(m, 2), "sobel: axis 2");
    CHECK_THROWS(value_error, nd::map_coordinates(m, m, 3), "the order is 3, and must be 0 or 1");
    CHECK_THROWS(shape_error, nd::map_coordinates(v, m, 1), "coordinates of shape (2, 3)");
    CHECK_THROWS(value_error, kiln::top_k(v, 4), "top_k: cannot take 4 elements");
    CHECK_THROWS(value_error, kiln::partition(v, 3), "partition: kth is 3");
    CHECK_THROWS(value_error, kiln::cumulative_min(m), "cumulative_min: shape (2, 3) has 2 axes");
    CHECK_THROWS(value_error, kiln::quantile(v, {0.5, 2}), "quantile: q is 2");
    CHECK_THROWS(shape_error, kiln::average(m, v), "average: weights of shape (3,)");
    CHECK_THROWS(shape_error, kiln::cov(m(kiln::newaxis)), "cov: shape (1, 2, 3) has more than 2");
    CHECK_THROWS(shape_error, kiln::corrcoef(m, state), "corrcoef: pieces 0 and 1");
#undef CHECK_THROWS
    BOOST_TEST(holds(state, {7}));
}
