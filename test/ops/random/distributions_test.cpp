// The seeds are fixed, so each of these statistical checks always passes or always fails.
#include <cmath>
#include <map>
#include <set>

#include <kiln/testing.hpp>

#include "support/checks.hpp"

using kiln::random::generator;
using kiln_test::holds, kiln_test::throws;

namespace {

constexpr int samples = 200'000;

/// Pearson's test of counts against `log_chance(k)`, over the values from `first` to `last`. Rare
/// neighbours share a cell. The limit is five deviations of the statistic.
template <class LogChance>
void check_counts(const kiln::array<std::int64_t>& drawn, std::int64_t first, std::int64_t last,
                  const LogChance& log_chance) {
    std::map<std::int64_t, int> counts;
    for (const std::int64_t value : kiln::to_vector(drawn)) {
        ++counts[value];
    }
    BOOST_TEST((counts.begin()->first >= first && counts.rbegin()->first <= last));
    double statistic = 0;
    double cells = 0;
    double expected = 0;
    double seen = 0;
    double left = samples;
    for (std::int64_t k = first; k <= last; ++k) {
        const double own = samples * static_cast<double>(std::exp(log_chance(k)));
        expected += own;
        left -= own;
        seen += counts.contains(k) ? counts[k] : 0;
        if ((expected >= 200 && left >= 200) || k == last) {
            statistic += (seen - expected) * (seen - expected) / expected;
            ++cells;
            seen = expected = 0;
        }
    }
    BOOST_TEST(statistic < cells + 5 * std::sqrt(2 * cells));
}

long double log_factorial(std::int64_t k) {
    int sign = 0;
    return lgammal_r(static_cast<long double>(k) + 1, &sign);
}

/// The share of the gamma distribution of shape `k` and scale 1 that lies below `x`.
double gamma_share(double k, double x) {
    double term = std::exp(k * std::log(x) - x) / std::tgamma(k + 1);
    double sum = 0;
    for (int n = 1; term > 1e-18 * sum; ++n) {
        sum += term;
        term *= x / (k + n);
    }
    return sum;
}

/// Kolmogorov's test at a level of about 1e-4, on every hundredth value in order.
template <class X>
void check_gamma(const X& drawn, double k, double scale) {
    auto values = kiln::to_vector(drawn);
    std::ranges::sort(values);
    double distance = 0;
    for (int i = 50; i < samples; i += 100) {
        distance =
            std::max(distance, std::abs(gamma_share(k, values[i] / scale) - 1.0 * i / samples));
    }
    BOOST_TEST(distance < 2.2 / std::sqrt(samples), "shape " << k << " is off by " << distance);
}

} // namespace

BOOST_AUTO_TEST_CASE(exponential_and_gamma_values_have_their_distributions) {
    generator rng{1};
    check_gamma(rng.exponential<float>(3, {samples}), 1, 3);
    check_gamma(rng.exponential({samples}), 1, 1);
    (void)rng.gamma(1, 1, {1});
    (void)rng.gamma<float>(1, 1, {1});
    const kiln::forbid_compiles guard;
    for (const double k : {0.2, 0.99, 1.0, 2.5, 100.0}) {
        check_gamma(rng.gamma(k, 0.5, {samples}), k, 0.5);
        check_gamma(rng.gamma<float>(k, 4, {samples}), k, 4);
    }
    BOOST_TEST(holds(rng.gamma(0, 1, {2}), {0, 0}));
    BOOST_TEST(rng.gamma(1, 1, {0, 3}).shape() == (kiln::shape{0, 3}));
}

BOOST_AUTO_TEST_CASE(poisson_and_binomial_counts_have_their_distributions) {
    generator rng{2};
    BOOST_TEST(holds(rng.poisson(0, {2}), {0, 0}));
    const kiln::forbid_compiles guard;
    const auto reach = [](double mean) {
        return static_cast<std::int64_t>(7 * std::sqrt(mean)) + 9;
    };
    for (const double mean : {0.05, 3.0, 9.99, 10.0, 14.6, 300.0, 1e9}) {
        BOOST_TEST_INFO_SCOPE("mean " << mean);
        const auto centre = static_cast<std::int64_t>(mean);
        check_counts(rng.poisson(mean, {samples}), std::max<std::int64_t>(centre - reach(mean), 0),
                     centre + reach(mean), [&](std::int64_t k) {
                         return k * std::log(1.0L * mean) - mean - log_factorial(k);
                     });
    }
    for (const std::pair<std::int64_t, double>& given :
         std::vector<std::pair<std::int64_t, double>>{{1, 0.3},
                                                      {12, 0.9},
                                                      {20, 0.5},
                                                      {50, 0.75},
                                                      {1000, 0.009},
                                                      {1000, 0.02},
                                                      {1LL << 32, 0.1},
                                                      {1'000'000'000'000, 4e-12}}) {
        const std::int64_t n = given.first;
        const long double p = given.second;
        BOOST_TEST_INFO_SCOPE(n << " trials of " << p);
        const auto centre = static_cast<std::int64_t>(n * p);
        const std::int64_t width = reach(static_cast<double>(centre));
        check_counts(rng.binomial(n, given.second, {samples}),
                     std::max<std::int64_t>(centre - width, 0), std::min(centre + width, n),
                     [&](std::int64_t k) {
                         return log_factorial(n) - log_factorial(k) - log_factorial(n - k) +
                                k * std::log(p) + (n - k) * std::log1p(-p);
                     });
    }
    BOOST_TEST(holds(rng.binomial(7, 1, {2}), {7, 7}));
    BOOST_TEST(holds(rng.binomial(7, 0, {2}), {0, 0}));
    BOOST_TEST(holds(rng.binomial(0, 0.5, {2}), {0, 0}));
}

BOOST_AUTO_TEST_CASE(choice_follows_its_chances_with_and_without_replacement) {
    generator rng{3};
    const std::vector<double> p{1, 5, 2, 8};
    check_counts(rng.choice(7, {samples}), 0, 6, [](std::int64_t /*k*/) { return -std::log(7); });
    check_counts(rng.choice(4, {samples}, true, p), 0, 3,
                 [&](std::int64_t k) { return std::log(p[k] / 16); });

    const auto some = kiln::to_vector(rng.choice(50, {5, 8}, false));
    BOOST_TEST(std::set(some.begin(), some.end()).size() == 40U);
    BOOST_TEST((std::ranges::min(some) >= 0 && std::ranges::max(some) < 50));
    // Of three kinds with chances 0, 1 and 3, a few picks take 3 in 4 from the last, give or take
    // 0.01, and none from the first.
    std::vector<double> kinds(300'000);
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        kinds[i] = std::array{0, 1, 3}[i % 3];
    }
    const auto picks = kiln::to_vector(rng.choice(kinds, {2000}, false, kinds));
    BOOST_TEST(std::ranges::count(picks, 0) == 0);
    BOOST_TEST(std::abs(std::ranges::count(picks, 3) - 1500) < 80);

    const kiln::array<int> rows{{1, 2}, {3, 4}, {5, 6}};
    const auto chosen = rng.choice(rows, {2}, true, {0, 1, 0});
    BOOST_TEST(chosen.shape() == (kiln::shape{2, 2}));
    BOOST_TEST(holds(chosen, {3, 4, 3, 4}));
    BOOST_TEST(rng.choice(0, {0}).size() == 0);

    const kiln::forbid_compiles guard;
    BOOST_TEST(holds(rng.choice(rows["::-1, :1"], {}, true, {0, 0, 2}), {1}));
    BOOST_TEST(holds(rng.choice(1, {1, 2}), {0, 0}));
}

BOOST_AUTO_TEST_CASE(weights_of_any_size_keep_their_proportions) {
    generator rng{7};
    BOOST_TEST(holds(rng.choice(3, {2}, false, {-0.0, 1e-320, 1}), {2, 1}));
    BOOST_TEST(holds(rng.choice(3, {8}, true, {0, 5e-324, 0}), std::vector<std::int64_t>(8, 1)));
    check_counts(rng.choice(2, {samples}, true, {1e308, 1e308}), 0, 1,
                 [](std::int64_t /*k*/) { return -std::log(2); });
}

BOOST_AUTO_TEST_CASE(each_replay_of_a_graph_draws_as_a_plain_call_would) {
    generator recorded{4};
    generator plain{4};
    auto counts = kiln::zeros<std::int64_t>({50});
    auto picks = kiln::zeros<std::int64_t>({9});
    const kiln::graph g = kiln::record([&] {
        counts = recorded.poisson(30, {50});
        picks = recorded.choice(4, {9}, true, {1, 2, 3, 4});
    });
    for (int replay = 0; replay < 2; ++replay) {
        g.run();
        BOOST_TEST(holds(counts, kiln::to_vector(plain.poisson(30, {50}))));
        BOOST_TEST(holds(picks, kiln::to_vector(plain.choice(4, {9}, true, {1, 2, 3, 4}))));
    }
}

BOOST_AUTO_TEST_CASE(bad_parameters_are_refused_and_take_no_draw) {
    generator rng{5};
    const auto refuses = [](const auto& call, const char* text) {
        return throws<kiln::value_error>([&] { (void)call(); }, text);
    };
    BOOST_TEST(refuses([&] { return rng.exponential(-1, {2}); }, "exponential: the scale is -1"));
    BOOST_TEST(refuses([&] { return rng.gamma(NAN, 1, {2}); }, "gamma: the shape k is nan"));
    BOOST_TEST(refuses([&] { return rng.poisson(1e13, {2}); }, "must be from 0 to 1e+12"));
    BOOST_TEST(refuses([&] { return rng.binomial(5, 1.5, {2}); }, "binomial: the chance is 1.5"));
    BOOST_TEST(
        refuses([&] { return rng.choice(3, {4}, false); }, "(4,) from 3 without replacement"));
    BOOST_TEST(refuses([&] { return rng.choice(-3, {4}); }, "cannot choose among -3"));
    BOOST_TEST(refuses([&] { return rng.choice(2, {4}, true, {1, -1}); }, "an element of p is -1"));
    BOOST_TEST(refuses([&] { return rng.choice(2, {2}, false, {1, 0}); }, "p has 1 positive"));
    BOOST_TEST(throws<kiln::shape_error>(
        [&] {
            (void)rng.choice(3, {4}, true, {1, 1});
        },
        "p has shape (2,), and must have shape (3,)"));
    BOOST_TEST(rng.draws() == 0U);
    for (const kiln::array<double>& p : {kiln::array<double>{2, -1}, {0, 0}, {NAN, 1}}) {
        BOOST_TEST(throws<kiln::index_error>(
            [&] { (void)kiln::to_vector(rng.choice(2, {3}, true, p)); }, "out of range"));
    }
}

BOOST_AUTO_TEST_CASE(small_inputs_have_the_same_values_on_every_device) {
    generator rng{6};
    const auto close =
        kiln::check_close(rng.gamma(2.5, 1, {3}), {1.16736157, 2.83707759, 3.96977983}, 1e-8);
    BOOST_TEST(close.passed, close.message);
    BOOST_TEST(holds(rng.poisson(3, {6}), {6, 4, 3, 2, 6, 4}));
    BOOST_TEST(holds(rng.poisson(300, {6}), {312, 324, 279, 305, 294, 270}));
    BOOST_TEST(holds(rng.binomial(90, 0.7, {6}), {63, 66, 58, 63, 65, 68}));
}
