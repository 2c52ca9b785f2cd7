// Small NumPy programs, ported line by line with `auto` for every name.
#include <cmath>
#include <numbers>

#include "support/checks.hpp"

using namespace kiln;
using kiln_test::holds;

BOOST_AUTO_TEST_CASE(jacobi_iteration_stops_when_it_has_converged) {
    auto u = zeros({6});
    u[-1] = 5;
    int turns = 0;
    for (bool is_done = false; !is_done; ++turns) {
        auto next = copy(u);
        next["1:-1"] = (u[":-2"] + u["2:"]) / 2;
        auto change = max(abs(next - u));
        u = next;
        is_done = (change < 1e-10).item();
    }
    BOOST_TEST(turns > 50);
    BOOST_TEST(allclose(u, arange(6.0)));
}

BOOST_AUTO_TEST_CASE(gaussian_elimination_with_pivoting) {
    auto a = array<double>{{0, 2, 1, 7}, {1, 1, 1, 6}, {4, 1, -1, 3}};
    for (int k = 0; k < 3; ++k) {
        auto best = k + argmax(abs(a(slice(k, _), k)));
        swap(a[k], a[best.item()]);
        auto pivot = a(k, k);
        a[k] /= pivot;
        for (int i = 0; i < 3; ++i) {
            auto factor = a(i, k);
            if (i != k && factor != 0) {
                a[i] -= factor * a[k];
            }
        }
    }
    BOOST_TEST(allclose(a(_, 3), array<double>{1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(the_thomas_algorithm_solves_a_tridiagonal_system) {
    auto c = -ones({4});
    auto d = zeros({4}) + array<double>{0, 0, 0, 5};
    c[0] /= 2;
    d[0] /= 2;
    for (int i = 1; i < 4; ++i) {
        auto scale = 1 / (2 + c[i - 1]);
        c[i] = c[i] * scale;
        d[i] = (d[i] + d[i - 1]) * scale;
    }
    for (int i = 2; i >= 0; --i) {
        d[i] -= c[i] * d[i + 1];
    }
    BOOST_TEST(allclose(d, array<double>{1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(power_iteration_finds_the_largest_eigenvalue) {
    auto a = array<double>{{2, 1}, {1, 2}};
    auto v = a[0] * 3;
    auto value = vector_norm(v);
    for (int turn = 0; turn < 30; ++turn) {
        auto w = dot(a, v);
        value = vector_norm(w);
        v = w / value;
    }
    BOOST_TEST(value.item() == 3, boost::test_tools::tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(gradient_descent_with_momentum_fits_a_line) {
    random::generator rng{1};
    auto x = linspace(-1, 1, 21);
    auto y = 3 * x + 2;
    auto w = rng.normal({2});
    auto velocity = w * 0;
    std::vector<decltype(mean(x))> losses;
    for (int turn = 0; turn < 120; ++turn) {
        auto miss = w[0] * x + w[1] - y;
        losses.push_back(mean(miss * miss));
        velocity = 0.5 * velocity - 0.5 * stack({mean(miss * x), mean(miss)});
        w += velocity;
    }
    BOOST_TEST(allclose(w, array<double>{3, 2}));
    BOOST_TEST(losses.front().item() > 1);
    BOOST_TEST(losses.back().item() < 1e-12);
}

BOOST_AUTO_TEST_CASE(the_mandelbrot_set_under_a_mask) {
    using complex = std::complex<double>;
    auto c = array<double>{-2.5, -1, 0, 0.5, 1} * complex{1, 0};
    auto z = c * 0;
    auto turns = zeros<int>(c.shape());
    for (int turn = 0; turn < 8; ++turn) {
        auto is_near = abs(z) <= 2;
        z[is_near] = z[is_near] * z[is_near] + c[is_near];
        turns[is_near] += 1;
    }
    BOOST_TEST(holds(turns, {1, 8, 8, 5, 3}));
}

BOOST_AUTO_TEST_CASE(the_game_of_life_moves_a_glider) {
    auto board = zeros<int>({6, 6});
    board[":3, :3"] = array<int>{{0, 1, 0}, {0, 0, 1}, {1, 1, 1}};
    auto expected = roll(board, {1, 1}, {0, 1});
    for (int turn = 0; turn < 4; ++turn) {
        auto column = board + roll(board, 1, 0) + roll(board, -1, 0);
        auto near = column + roll(column, 1, 1) + roll(column, -1, 1) - board;
        board = (near == 3) | ((board == 1) & (near == 2));
    }
    BOOST_TEST(array_equal(board, expected));
}

BOOST_AUTO_TEST_CASE(a_sieve_and_a_selection_sort) {
    auto is_prime = arange(30) > 1;
    for (int i = 2; i < 6; ++i) {
        if (is_prime[i]) {
            is_prime(slice(i * i, _, i)) = false;
        }
    }
    auto primes = flip(flatnonzero(is_prime));
    for (int i = 0; i < primes.size(); ++i) {
        auto least = i + argmin(primes(slice(i, _)));
        auto kept = primes[i];
        primes[i] = primes[least];
        primes[least] = kept;
    }
    BOOST_TEST(holds(primes, {2, 3, 5, 7, 11, 13, 17, 19, 23, 29}));
}

BOOST_AUTO_TEST_CASE(a_leapfrog_wave_returns_after_one_period) {
    auto x = linspace(0, std::numbers::pi, 9);
    auto u = sin(x);
    auto before = u * std::cos(std::numbers::pi / 8);
    for (int turn = 0; turn < 16; ++turn) {
        auto next = u;
        next["1:-1"] = u["2:"] + u[":-2"] - before["1:-1"];
        before = u;
        u = next;
    }
    BOOST_TEST(allclose(u, sin(x)));
}

BOOST_AUTO_TEST_CASE(gram_schmidt_after_standardising_with_gaps) {
    auto data = reshape(arange(12.0) * arange(12.0), {4, 3});
    data(1, 1) = NAN;
    auto gaps = isnan(data);
    data[gaps] = broadcast_to(nanmean(data, 0), data.shape())[gaps];
    auto centre = mean(data, 0);
    data -= centre;
    for (int k = 0; k < 2; ++k) {
        auto column = data(_, k);
        for (int j = 0; j < k; ++j) {
            column -= dot(data(_, j), column) * data(_, j);
        }
        column /= vector_norm(column);
    }
    auto basis = data[":, :2"];
    BOOST_TEST(count_nonzero(gaps).item() == 1);
    BOOST_TEST(allclose(centre, array<double>{31.5, 50, 53.5}));
    BOOST_TEST(allclose(matmul(transpose(basis), basis), eye(2)));
}
