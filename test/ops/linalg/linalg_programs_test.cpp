// The programs of doc/examples that use `kiln::linalg` find what was planted in their data.
#include <cmath>

#include "examples/kalman_filters.hpp"
#include "examples/least_squares.hpp"
#include "examples/principal_components.hpp"
#include "support/checks.hpp"

using kiln::_, kiln::array, kiln::newaxis;

BOOST_AUTO_TEST_CASE(least_squares_recover_a_cubic) {
    kiln::random::generator rng{1};
    const array<double> x = kiln::linspace(-1.0, 1.0, 20'000);
    const array<double> y = ((2 * x - 1) * x + 0.5) * x + 3 + rng.normal(0, 0.01, x.shape());
    const std::vector found = kiln::to_vector(examples::fit_polynomial(x, y, 3));
    BOOST_TEST(found == (std::vector<double>{3, 0.5, -1, 2}),
               boost::test_tools::tolerance(5e-3) << boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(principal_components_are_the_axes_of_the_cloud) {
    kiln::random::generator rng{2};
    const array<float> axes{{0.6, 0, 0.8, 0}, {0, 1, 0, 0}, {-0.8, 0, 0.6, 0}, {0, 0, 0, 1}};
    const array<float> planted = rng.normal<float>({50'000, 4}) * array<float>{5, 2, 0.1, 0.1};
    const auto found = examples::principal_components(kiln::matmul(planted, axes) + 7, 2);
    BOOST_TEST(kiln::allclose(found.variances, array<float>{25, 4}, 0.03));
    BOOST_TEST(kiln::allclose(kiln::abs(found.axes), axes["0:2"], 0, 0.01));
    BOOST_TEST(kiln::allclose(kiln::abs(found.scores), kiln::abs(planted[":, 0:2"]), 0, 0.3));
}

BOOST_AUTO_TEST_CASE(a_hundred_thousand_kalman_filters_know_their_own_errors) {
    constexpr int count = 100'000;
    kiln::random::generator rng{3};
    const array<float> deviation = kiln::linspace<float>(0.5, 2, count)(_, newaxis, newaxis);
    examples::kalman_filters filters{{{1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}, {0, 0, 0, 1}},
                                     kiln::eye<float>(4) * 0.01,
                                     {{1, 0, 0, 0}, {0, 1, 0, 0}},
                                     kiln::eye<float>(2) * deviation * deviation,
                                     kiln::zeros<float>({count, 4, 1}),
                                     kiln::broadcast_to(kiln::eye<float>(4), {count, 4, 4})};
    array<float> truth = rng.normal<float>({count, 4, 1});
    const auto advance = [&] {
        truth = kiln::matmul(filters.transition, truth) + rng.normal<float>(0, 0.1, truth.shape());
        filters.step(truth[":, 0:2"] + deviation * rng.normal<float>({count, 2, 1}));
    };
    advance();
    advance();
    {
        const kiln::forbid_compiles guard;
        for (int step = 0; step < 4; ++step) {
            advance();
        }
    }
    // If the covariance is that of the error, this has the mean 4 and the variance 8.
    const array<float> error = filters.state - truth;
    const auto distance = kiln::sum(error * kiln::linalg::solve(filters.covariance, error), {1, 2});
    BOOST_TEST(std::abs(kiln::mean(distance).item() - 4) < 5 * std::sqrt(8.0 / count));
    BOOST_TEST(
        kiln::all(filters.covariance(_, 0, 0) < deviation(_, 0, 0) * deviation(_, 0, 0)).item());
}
