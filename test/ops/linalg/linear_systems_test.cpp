// The residuals of `solve`, `inv`, the triangular solves and `cholesky`, and `det` and `expm` where
// they are known. Sides up to 32 take one launch, and larger ones go through blocks or LAPACK.
#include <cmath>

#include "trials.hpp"

using namespace kiln_test;
namespace linalg = kiln::linalg;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr std::array sides{0, 1, 2, 3, 5, 8, 16, 17, 31, 32, 33, 64, 75};

template <class T>
void check_solution(const trial<T>& given, const char* what, const std::vector<host_matrix>& a,
                    const std::vector<host_matrix>& b, const kiln::array<T>& solution) {
    const std::vector x = to_host(solution);
    for (std::size_t k = 0; k < a.size(); ++k) {
        given.check(what, k, a[k] * x[k] - b[k], norm(a[k]) * norm(x[k]), a[k].rows);
    }
}

template <class T>
void check_solve(trial<T> given, int side, int width) {
    const auto a = given.one_of_each([&](auto kind) { return given.general(kind, side, side); });
    const auto b = given.one_of_each([&](auto) { return given.noise(side, width); });
    check_solution(given, "solve", a, b, linalg::solve(given.upload(a), given.upload(b)));
}

template <class T>
void check_inverse(trial<T> given, int side) {
    const auto a = given.one_of_each([&](auto kind) { return given.general(kind, side, side); });
    const std::vector x = to_host(linalg::inv(given.upload(a)));
    for (std::size_t k = 0; k < a.size(); ++k) {
        const host_matrix inverse = x[k] * given.scale(k);
        given.check("inv", k, a[k] * inverse - identity(side), norm(a[k]) * norm(inverse), side);
    }
}

/// The other triangle holds NaNs, in this and the next.
template <class T>
void check_cholesky(trial<T> given, int side, linalg::triangle half) {
    const bool is_lower = half == linalg::lower;
    const auto a = given.one_of_each([&](auto kind) { return given.hermitian(kind, side, true); });
    auto halves = a;
    for (host_matrix& one : halves) {
        one = with_triangle(one, is_lower, not_a_number);
    }
    const kiln::array<T> factor = linalg::cholesky(given.upload(halves), half);
    const std::vector found = to_host(factor);
    for (std::size_t k = 0; k < a.size(); ++k) {
        const host_matrix l =
            (is_lower ? found[k] : adjoint(found[k])) * std::pow(given.scale(k), -0.5);
        given.check("cholesky", k, l * adjoint(l) - a[k], norm(a[k]), side);
        BOOST_TEST(norm(l - with_triangle(l, true)) == 0);
    }
    const auto b = given.one_of_each([&](auto) { return given.noise(side, 3); });
    check_solution(given, "cho_solve", a, b, linalg::cho_solve(factor, given.upload(b), half));
}

template <class T>
void check_triangular(trial<T> given, int side, int width, linalg::triangle half, bool is_unit) {
    const bool is_lower = half == linalg::lower;
    std::vector<host_matrix> stored;
    const auto a = given.one_of_each([&](auto) {
        host_matrix one = given.noise(side, side) * (2.0 / side) - identity(side) * 3;
        stored.push_back(with_triangle(one, is_lower, not_a_number));
        for (int k = 0; is_unit && k < side; ++k) {
            one(k, k) = 1;
            stored.back()(k, k) = not_a_number;
        }
        return with_triangle(one, is_lower);
    });
    const auto b = given.one_of_each([&](auto) { return given.noise(side, width); });
    check_solution(
        given, "solve_triangular", a, b,
        linalg::solve_triangular(given.upload(stored, !is_unit), given.upload(b, !is_unit), half,
                                 is_unit ? linalg::unit_diagonal : linalg::diagonal_kind::stored));
}

/// A triangle with its rows in reverse order has a known determinant, and needs exchanges.
template <class T>
void check_determinant(trial<T> given, int side) {
    std::vector<wide> expected;
    const auto a = given.one_of_each([&](auto) {
        const host_matrix lower =
            with_triangle(given.noise(side, side) * (0.5 / side) - identity(side), true);
        const host_matrix mixer = given.hermitian(matrix_kind::random, side, true);
        host_matrix reversal{side, side};
        wide product = side / 2 % 2 == 0 ? 1 : -1;
        for (int k = 0; k < side; ++k) {
            reversal(k, side - 1 - k) = 1;
            product *= lower(k, k) * given.singular_values(matrix_kind::random, side)(0, k) * 2.0;
        }
        expected.push_back(product);
        return reversal * lower * mixer * 2;
    });
    const std::vector det = kiln::to_vector(linalg::det(given.upload(a, false)));
    const auto [signs, logs] = linalg::slogdet(given.upload(a));
    const std::vector sign = kiln::to_vector(signs);
    const std::vector logabsdet = kiln::to_vector(logs);
    const double allowed = error_bound * side * given.epsilon;
    for (std::size_t k = 0; k < a.size(); ++k) {
        const double size = std::abs(expected[k]);
        const double scaling = side * std::log(given.scale(k));
        BOOST_TEST(std::abs(wide{det[k]} - expected[k]) <= allowed * size);
        BOOST_TEST(std::abs(wide{sign[k]} - expected[k] / size) <= allowed);
        BOOST_TEST(std::abs(logabsdet[k] - std::log(size) - scaling) <=
                   allowed + 4 * given.epsilon * std::abs(scaling));
    }
}

/// `exp(t P)` is `I + (exp(t) - 1) P` for a projector, here an oblique one.
template <class T>
void check_exponential(trial<T> given, int side) {
    std::vector<host_matrix> expected;
    const std::array rates{0.01, 3.0, -40.0, 17.0, -0.7};
    const auto a = given.one_of_each([&](auto) {
        const host_matrix left = given.noise(side, 1);
        const host_matrix right = adjoint(left) - given.noise(1, side) * (0.3 * norm(left) / side);
        host_matrix weight = right * left;
        weight(0, 0) = 1.0 / weight(0, 0);
        const host_matrix projector = left * weight * right;
        const double rate = rates.at(expected.size() % rates.size());
        expected.push_back(identity(side) - projector * -std::expm1(rate));
        return projector * rate;
    });
    const std::vector found = to_host(linalg::expm(given.upload(a, false)));
    for (std::size_t k = 0; k < a.size(); ++k) {
        given.check("expm", k, found[k] - expected[k],
                    std::max(norm(a[k]), 1.0) * std::max(norm(expected[k]), 1.0), side);
    }
}

template <class T>
void check_all(const trial<T>& given, int side) {
    check_solve(given, side, 2);
    check_inverse(given, side);
    check_cholesky(given, side, side % 2 == 0 ? linalg::lower : linalg::upper);
}

} // namespace

BOOST_AUTO_TEST_CASE_TEMPLATE(solutions_have_small_residuals, T, all_types) {
    for (const int side : sides) {
        for (const int width : {0, 1, 41}) {
            check_solve(trial<T>{regular_kinds}, side, width);
        }
        check_inverse(trial<T>{regular_kinds}, side);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(cholesky_reads_one_triangle, T, all_types) {
    for (const int side : sides) {
        check_cholesky(trial<T>{regular_kinds}, side, linalg::lower);
        check_cholesky(trial<T>{regular_kinds}, side, linalg::upper);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(triangular_solves_read_one_triangle, T, all_types) {
    for (const int side : sides) {
        for (const bool is_unit : {false, true}) {
            check_triangular(trial<T>{regular_kinds}, side, 1, linalg::lower, is_unit);
            check_triangular(trial<T>{regular_kinds}, side, 37, linalg::upper, is_unit);
        }
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(long_stacks_share_their_groups, T, all_types) {
    for (const int side : {2, 3, 7, 12}) {
        check_all(trial<T>{repeated(regular_kinds, 1003)}, side);
    }
    check_all(trial<T>{repeated(regular_kinds, 43)}, 32);
    check_all(trial<T>{repeated(regular_kinds, 19)}, 35);
}

BOOST_AUTO_TEST_CASE(a_tournament_of_several_rounds_chooses_good_pivots) {
    check_solve(trial<float>{{matrix_kind::random}}, 1100, 1);
    check_solve(trial<std::complex<double>>{{matrix_kind::random, matrix_kind::graded}}, 290, 2);
    check_cholesky(trial<float>{{matrix_kind::graded}}, 300, linalg::lower);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(determinants_have_the_right_sign_and_size, T, two_types) {
    for (const int side : sides) {
        check_determinant(trial<T>{regular_kinds}, side);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(each_exponential_is_scaled_for_itself, T, two_types) {
    for (const int side : {1, 2, 9, 32, 40}) {
        check_exponential(trial<T>{repeated(regular_kinds, 11)}, side);
    }
}

BOOST_AUTO_TEST_CASE(a_large_corner_does_not_swamp_the_diagonal_of_an_exponential) {
    const auto check = []<class T>(T corner, double tolerance) {
        const kiln::array<T> a{{1, corner}, {0, 1}};
        for (const bool is_lower : {false, true}) {
            const std::vector<T> got =
                is_lower ? kiln::to_vector(kiln::transpose(linalg::expm(kiln::transpose(a))))
                         : kiln::to_vector(linalg::expm(a));
            BOOST_TEST(std::abs(got[0] / std::exp(1.0) - 1) < tolerance);
            BOOST_TEST(std::abs(got[1] / (corner * std::exp(1.0)) - 1) < tolerance);
        }
    };
    check(1e18, 1e-6);
    check(1e8F, 1e-2);
}

BOOST_AUTO_TEST_CASE(small_inputs_of_every_kernel) {
    check_all(trial<float>{repeated(regular_kinds, 11)}, 3);
    check_solve(trial<float>{{matrix_kind::random}}, 34, 1);
    check_cholesky(trial<float>{{matrix_kind::random}}, 35, linalg::lower);
    check_triangular(trial<float>{{matrix_kind::random}}, 4, 19, linalg::lower, true);
    check_exponential(trial<float>{regular_kinds}, 2);
}
