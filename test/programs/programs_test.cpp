// The programs of doc/examples give NumPy's results, and compile nothing after their first round.
#include "examples/black_scholes.hpp"
#include "examples/conjugate_gradient.hpp"
#include "examples/k_means.hpp"
#include "examples/n_body.hpp"
#include "examples/softmax.hpp"
#include "programs/numpy_results.hpp"
#include "programs/rounds.hpp"

using kiln::array;
using kiln_test::check_close;
using kiln_test::pattern;
using kiln_test::run_six_rounds;

BOOST_AUTO_TEST_CASE(softmax_matches_numpy) {
    array<float> result;
    run_six_rounds([&] { result = examples::softmax(pattern({3, 19}, 1, 100)); });
    check_close(result, numpy_results::softmax, 1e-37);
}

BOOST_AUTO_TEST_CASE(k_means_matches_numpy) {
    const array<float> points = pattern({500, 3}, 2);
    array<float> centroids = pattern({4, 3}, 2);
    run_six_rounds([&] { examples::k_means_round(points, centroids); });
    check_close(centroids, numpy_results::k_means, 0);
}

BOOST_AUTO_TEST_CASE(conjugate_gradient_matches_numpy) {
    const array<float> half = pattern({37, 37}, 3);
    const array<float> a = half + kiln::transpose(half) + 16 * kiln::eye<float>(37);
    examples::conjugate_gradient solver{a, pattern({37}, 4)};
    run_six_rounds([&] { solver.iterate(); });
    check_close(solver.x, numpy_results::conjugate_gradient, 1e-6);
}

BOOST_AUTO_TEST_CASE(n_body_matches_numpy) {
    array<float> position = pattern({21, 3}, 5);
    array<float> velocity = kiln::zeros_like(position);
    const array<float> mass = pattern({21}, 6);
    run_six_rounds([&] { examples::n_body_step(position, velocity, mass, 0.01F); });
    check_close(position, numpy_results::n_body, 1e-6);
}

BOOST_AUTO_TEST_CASE(black_scholes_matches_numpy) {
    const array<float> inputs = pattern({3, 6}, 12) + 0.5;
    array<float> call;
    array<float> put;
    run_six_rounds([&] {
        examples::black_scholes(call, put, array<float>{inputs[0]}, array<float>{inputs[1]},
                                array<float>{inputs[2]}, {0.02F, 0.3F});
    });
    check_close(kiln::stack({call, put}), numpy_results::black_scholes, 1e-6);
}
