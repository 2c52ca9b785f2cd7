// `bincount` and `histogram`. Written-out results are NumPy's.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/indexing/host_model.hpp"

using namespace kiln_test;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Counts by comparing with every edge.
std::vector<int64_t> counted(const std::vector<float>& values, const std::vector<float>& edges) {
    std::vector<int64_t> counts;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
        counts.push_back(std::ranges::count_if(values, [&](float x) {
            return x >= edges[i] && (i + 2 == edges.size() ? x <= edges[i + 1] : x < edges[i + 1]);
        }));
    }
    return counts;
}

} // namespace

BOOST_AUTO_TEST_CASE(bincount_counts_any_size_and_layout_with_the_same_programs) {
    std::mt19937 random{5};
    const auto check = [&](int64_t count, int64_t largest, int step) {
        const auto values = random_values<int>(random, count, 0, largest);
        std::vector<int64_t> expected;
        for (int64_t i = step > 0 ? 0 : count - 1; i >= 0 && i < count; i += step) {
            expected.resize(std::max<std::size_t>(expected.size(), values[i] + 1));
            ++expected[values[i]];
        }
        const auto view = kiln::asarray(values)(kiln::slice(kiln::_, kiln::_, step));
        BOOST_TEST(holds(kiln::bincount(view), expected));
    };
    check(7, 3, 1);
    const kiln::forbid_compiles guard;
    check(0, 3, 1);
    check(1, 0, 1);
    check(50001, 40, -1);
    check(50001, 90000, 3);
}

BOOST_AUTO_TEST_CASE(bincount_takes_weights_and_a_least_length) {
    const kiln::array<int> x{3, 0, 3};
    BOOST_TEST(holds(kiln::bincount(x, 6), {1, 0, 0, 2, 0, 0}));
    BOOST_TEST(holds(kiln::bincount(x[":0"], 2), {0, 0}));
    BOOST_TEST(holds(kiln::bincount(x, kiln::array<double>{0.5, -2, 0.25}, 2), {-2, 0, 0, 0.75}));
}

BOOST_AUTO_TEST_CASE(a_value_on_or_beside_an_edge_lands_in_the_bin_that_the_edges_give) {
    (void)kiln::histogram(kiln::zeros<float>({1}), 1, {0, 1});
    const kiln::forbid_compiles guard;
    for (const int bins : {1, 7, 100, 1001}) {
        const auto edges =
            kiln::to_vector(kiln::histogram(kiln::zeros<float>({0}), bins, {-0.7, 3.3}).edges);
        BOOST_TEST_REQUIRE(std::ssize(edges) == bins + 1);
        std::vector<float> values{not_a_number, infinity, -infinity};
        for (const float edge : edges) {
            values.insert(values.end(),
                          {std::nextafter(edge, -infinity), edge, std::nextafter(edge, infinity)});
        }
        const auto x = kiln::transpose(kiln::asarray(values, {-1, 3}));
        BOOST_TEST(holds(kiln::histogram(x, bins, {-0.7, 3.3}).counts, counted(values, edges)));
    }
}

BOOST_AUTO_TEST_CASE(the_range_comes_from_the_values_unless_it_is_given) {
    const kiln::array<float> x{{1, 2.5}, {5, 2}};
    const auto [counts, edges] = kiln::histogram(x, 4);
    BOOST_TEST(holds(counts, {1, 2, 0, 1}));
    BOOST_TEST(holds(edges, {1, 2, 3, 4, 5}));
    BOOST_TEST(kiln::histogram(x).counts.size() == 10);
    BOOST_TEST(holds(kiln::histogram(x(0, 0), 2).edges, {0.5, 1, 1.5}));
    BOOST_TEST(holds(kiln::histogram(x(0, 0), 2).counts, {0, 1}));
    BOOST_TEST(holds(kiln::histogram(x[":0"], 2).edges, {0, 0.5, 1}));

    const auto of_ints = kiln::histogram(kiln::array<int>{-1, 0, 1, 2}, 2);
    BOOST_TEST(holds(of_ints.counts, {2, 2}));
    BOOST_TEST(holds(of_ints.edges, {-1.0, 0.5, 2.0}));
}

BOOST_AUTO_TEST_CASE(weights_and_uneven_edges) {
    const kiln::array<float> x{0, 1, 3, 3, 10, 11, -1};
    const kiln::array<double> weights{1, 2, 4, 8, 16, 32, 64};
    const kiln::array<float> edges{0, 1, 1, 10};
    BOOST_TEST(holds(kiln::histogram(x, 2, weights).counts, {79, 48}));
    BOOST_TEST(holds(kiln::histogram(x, 2, {0, 6}, weights).counts, {3, 12}));
    BOOST_TEST(holds(kiln::histogram(x, edges).counts, {1, 0, 4}));
    BOOST_TEST(holds(kiln::histogram(x, edges, weights).counts, {1, 0, 30}));
    BOOST_TEST(holds(kiln::histogram(x, edges).edges, {0, 1, 1, 10}));
    BOOST_TEST(holds(kiln::histogram(x, edges[":1"]).counts, {}));
    BOOST_TEST(holds(kiln::histogram(kiln::array<float>{not_a_number}, edges).counts, {0, 0, 0}));
}

BOOST_AUTO_TEST_CASE(bad_arguments_are_named) {
    using kiln::shape_error;
    using kiln::value_error;
    const kiln::array<int> n{2, -3};
    const kiln::array<float> x{1, not_a_number};
    BOOST_TEST(throws<value_error>([&] { (void)kiln::bincount(n); }, "-3 is negative"));
    BOOST_TEST(throws<value_error>([&] { (void)kiln::bincount(n, -1); }, "minlength is -1"));
    BOOST_TEST(throws<shape_error>([&] { (void)kiln::bincount(n(0)); }, "one axis"));
    BOOST_TEST(throws<shape_error>([&] { (void)kiln::bincount(n, x[":1"]); }, "weights of shape"));
    BOOST_TEST(throws<value_error>([&] { (void)kiln::histogram(x); }, "values' range from"));
    BOOST_TEST(throws<value_error>([&] { (void)kiln::histogram(x, 0); }, "0 bins"));
    BOOST_TEST(throws<value_error>([&] { (void)kiln::histogram(x, 2, {3, 1}); }, "from 3 to 1"));
    BOOST_TEST(throws<value_error>(
        [&] {
            (void)kiln::histogram(x, 99, {1e8, 1e8 + 16});
        },
        "float32 cannot hold 99"));
    BOOST_TEST(throws<value_error>([&] { (void)kiln::histogram(x, n); }, "-3 follows 2"));
    BOOST_TEST(throws<shape_error>([&] { (void)kiln::histogram(x, n[":0"]); }, "at least one"));
}

BOOST_AUTO_TEST_CASE(equalising_a_histogram_takes_six_programs) {
    const kiln::context fresh;
    const kiln::scope on{fresh};
    const kiln::array<std::uint8_t> image{{3, 0}, {1, 3}};
    const kiln::compile_counter counter;
    const auto totals = kiln::cumsum(kiln::bincount(kiln::reshape(image, {-1})));
    const kiln::array<std::uint8_t> table = kiln::astype<std::uint8_t>(255 * totals / totals(-1));
    const kiln::array<std::uint8_t> equalised = table[image];
    BOOST_TEST(counter.compiles() == 6);
    BOOST_TEST(holds(equalised, {255, 63, 127, 255}));
}

BOOST_AUTO_TEST_CASE(the_means_of_groups_take_five_programs) {
    if (!kiln::current_context().device().has_double) {
        return;
    }
    const kiln::context fresh;
    const kiln::scope on{fresh};
    const kiln::array<int> labels{0, 1, 0, 1};
    const kiln::array<float> values{1, 2, 4, 8};
    const kiln::compile_counter counter;
    const kiln::array<double> means = kiln::bincount(labels, values) / kiln::bincount(labels);
    BOOST_TEST(counter.compiles() == 5);
    BOOST_TEST(holds(means, {2.5, 5}));
}
