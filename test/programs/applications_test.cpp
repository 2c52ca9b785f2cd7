// The programs of doc/examples that use random numbers, matmul, transforms and odeint give NumPy's
// results, and compile nothing after their first round.
#include <cmath>
#include <numbers>

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include "examples/logistic_regression.hpp"
#include "examples/lorenz_ensemble.hpp"
#include "examples/option_pricing.hpp"
#include "examples/spectral_solver.hpp"
#include "programs/numpy_results.hpp"
#include "programs/rounds.hpp"

using kiln::array;
using kiln_test::check_close;
using kiln_test::pattern;
using kiln_test::run_six_rounds;

namespace {
constexpr examples::call_option option{100, 105, 0.05, 0.2, 2};
} // namespace

BOOST_AUTO_TEST_CASE(option_pricing_matches_numpy_on_the_same_shocks) {
    const auto [price, error] = examples::price_call(option, 4 * pattern({1001}, 7) - 2);
    check_close({price, error}, numpy_results::option_pricing, 0);
}

BOOST_AUTO_TEST_CASE(option_pricing_converges_to_black_scholes) {
    const auto normal_below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
    const double spread = option.volatility * std::sqrt(option.years);
    const double present_strike = option.strike * std::exp(-option.rate * option.years);
    const double upper = std::log(option.spot / present_strike) / spread + spread / 2;
    const double exact =
        option.spot * normal_below(upper) - present_strike * normal_below(upper - spread);
    kiln::random::generator rng{42};
    int paths = 200000;
    run_six_rounds([&] {
        const auto [price, error] = examples::price_call(option, rng.normal<float>({++paths}));
        BOOST_TEST(error < 0.05);
        BOOST_TEST(std::abs(price - exact) < 4 * error);
    });
}

BOOST_AUTO_TEST_CASE(logistic_regression_matches_numpy) {
    const array<float> x = pattern({200, 7}, 8) - 0.5;
    const array<float> y = x[":, 0"] > 2 * x[":, 3"];
    examples::logistic_regression model{7};
    run_six_rounds([&] { model.train(x, y, 0.1); });
    check_close(model.weights, numpy_results::logistic_regression, 1e-5);
}

#ifdef KILN_HAS_VKFFT
BOOST_AUTO_TEST_CASE(the_spectral_solver_matches_numpy) {
    examples::burgers_solver solver{pattern({32}, 9), 0.01};
    run_six_rounds([&] { solver.step(0.02); });
    check_close(solver.velocity(), numpy_results::spectral_solver, 1e-5);
}
#endif

BOOST_AUTO_TEST_CASE(the_lorenz_ensemble_matches_numpy) {
    array<double> state = pattern({3, 9}, 10, 10);
    const array<double> rho = pattern({9}, 11, 50);
    boost::numeric::odeint::runge_kutta4<array<double>> stepper;
    run_six_rounds([&] {
        for (int step = 0; step < 10; ++step) {
            stepper.do_step(examples::lorenz_ensemble{rho}, state, 0.0, 0.01);
        }
    });
    check_close(state, numpy_results::lorenz_ensemble, 0);
}
