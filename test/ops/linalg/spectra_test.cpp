// The residuals and the orthogonality of `qr`, `eigh`, `eig` and `svd`, and of what is built on
// them.
#include <algorithm>
#include <cmath>

#include "trials.hpp"

using namespace kiln_test;
namespace linalg = kiln::linalg;

namespace {

using sides = std::pair<int, int>;

/// Shapes whose singular values need no LAPACK on any device. The last are too tall for a team.
const std::vector<sides> narrow_shapes{{0, 0},  {0, 3},  {3, 0},    {1, 1},   {1, 4},   {5, 1},
                                       {2, 2},  {3, 3},  {4, 7},    {9, 8},   {16, 16}, {17, 19},
                                       {3, 45}, {70, 6}, {2100, 7}, {5, 3000}};

bool is_sorted(const host_matrix& values, bool descends) {
    return std::ranges::is_sorted(values.elements, [&](wide x, wide y) {
        return descends ? x.real() > y.real() : x.real() < y.real();
    });
}

template <class T>
void check_qr(trial<T> given, int rows, int columns, linalg::qr_mode mode) {
    const auto a = given.one_of_each([&](auto kind) { return given.general(kind, rows, columns); });
    const auto found = linalg::qr(given.upload(a), mode);
    BOOST_TEST(found.q.shape()[-1] ==
               (mode == linalg::qr_mode::complete ? rows : std::min(rows, columns)));
    const std::vector q = to_host(found.q);
    const std::vector r = to_host(found.r);
    for (std::size_t k = 0; k < a.size(); ++k) {
        given.check("qr", k, q[k] * (r[k] * (1 / given.scale(k))) - a[k], norm(a[k]), rows);
        given.check_orthonormal("q", k, q[k]);
        BOOST_TEST(norm(r[k] - with_triangle(r[k], false)) == 0);
    }
}

/// The other triangle holds NaNs.
template <class T>
void check_eigh(trial<T> given, int side, linalg::triangle half) {
    const auto a = given.one_of_each([&](auto kind) { return given.hermitian(kind, side, false); });
    auto halves = a;
    for (host_matrix& one : halves) {
        one = with_triangle(one, half == linalg::lower, std::nan(""));
    }
    const kiln::array<T> stack = given.upload(halves);
    const auto found = linalg::eigh(stack, half);
    const std::vector values = to_host(found.eigenvalues);
    const std::vector alone = to_host(linalg::eigvalsh(stack, half));
    const std::vector v = to_host(found.eigenvectors);
    for (std::size_t k = 0; k < a.size(); ++k) {
        const host_matrix w = values[k] * (1 / given.scale(k));
        given.check("eigh", k, v[k] * diagonal_matrix(w, side, side) * adjoint(v[k]) - a[k],
                    norm(a[k]), side);
        given.check_orthonormal("eigenvectors", k, v[k]);
        given.check("eigvalsh", k, alone[k] * (1 / given.scale(k)) - w, norm(a[k]), side);
        BOOST_TEST((is_sorted(w, false) && is_sorted(alone[k], false)));
    }
}

template <class T>
void check_svd(trial<T> given, int rows, int columns, bool is_full) {
    const auto a = given.one_of_each([&](auto kind) { return given.general(kind, rows, columns); });
    const kiln::array<T> stack = given.upload(a);
    const auto found = linalg::svd(stack, is_full);
    BOOST_TEST(found.u.shape()[-1] == (is_full ? rows : std::min(rows, columns)));
    BOOST_TEST(found.vh.shape()[-2] == (is_full ? columns : std::min(rows, columns)));
    const std::vector u = to_host(found.u);
    const std::vector values = to_host(found.s);
    const std::vector alone = to_host(linalg::svdvals(stack));
    const std::vector vh = to_host(found.vh);
    const int side = std::max(rows, columns);
    for (std::size_t k = 0; k < a.size(); ++k) {
        const host_matrix s = values[k] * (1 / given.scale(k));
        given.check("svd", k, u[k] * diagonal_matrix(s, u[k].columns, vh[k].rows) * vh[k] - a[k],
                    norm(a[k]), side);
        given.check_orthonormal("u", k, u[k]);
        given.check_orthonormal("v", k, adjoint(vh[k]));
        given.check("svdvals", k, alone[k] * (1 / given.scale(k)) - s, norm(s), side);
        BOOST_TEST((is_sorted(s, true) && is_sorted(alone[k], true)));
        BOOST_TEST((s.elements.empty() || s.elements.back().real() >= 0));
    }
}

/// The four conditions of Penrose, and that `lstsq` agrees with the pseudo-inverse.
template <class T>
void check_least_squares(int rows, int columns) {
    trial<T> given{{matrix_kind::clustered, matrix_kind::half_rank, matrix_kind::zeros}};
    const auto a = given.one_of_each([&](auto kind) { return given.general(kind, rows, columns); });
    const auto b = given.one_of_each([&](auto) { return given.noise(rows, 2); });
    const std::vector p = to_host(linalg::pinv(given.upload(a)));
    const auto fit = linalg::lstsq(given.upload(a), given.upload(b));
    const std::vector x = to_host(fit.x);
    const std::vector residuals = to_host(fit.residuals);
    const int side = std::max(rows, columns);
    for (std::size_t k = 0; k < a.size(); ++k) {
        const double size = norm(a[k]) * norm(p[k]);
        given.check("a p a", k, a[k] * p[k] * a[k] - a[k], norm(a[k]) * size, side);
        given.check("p a p", k, p[k] * a[k] * p[k] - p[k], norm(p[k]) * size, side);
        given.check("a p", k, a[k] * p[k] - adjoint(a[k] * p[k]), size, side);
        given.check("p a", k, p[k] * a[k] - adjoint(p[k] * a[k]), size, side);
        given.check("lstsq", k, x[k] - p[k] * b[k], norm(p[k]) * norm(b[k]), side);
        const host_matrix miss = b[k] - a[k] * x[k];
        const host_matrix squares = adjoint(miss) * miss;
        host_matrix expected{1, 2};
        expected.elements = {squares(0, 0), squares(1, 1)};
        given.check("residuals", k, residuals[k] - expected, norm(adjoint(b[k]) * b[k]), side);
    }
    const std::int64_t full = std::min(rows, columns);
    BOOST_TEST(holds(fit.rank, {full, full / 2, 0}));
    BOOST_TEST(holds(linalg::matrix_rank(given.upload(a)), {full, full / 2, 0}));
}

/// The longest side whose spectrum the device's own kernels find, by the manual's table.
template <class T>
constexpr int largest_small_side = sizeof(T) == 16 ? 27 : 32;

} // namespace

BOOST_AUTO_TEST_CASE_TEMPLATE(qr_at_any_shape, T, all_types) {
    std::vector shapes = narrow_shapes;
    shapes.insert(shapes.end(), {{32, 32}, {33, 33}, {80, 70}, {40, 90}});
    for (const auto& [rows, columns] : shapes) {
        check_qr(trial<T>{all_kinds}, rows, columns, linalg::qr_mode::reduced);
        if (rows < 100) {
            check_qr(trial<T>{all_kinds}, rows, columns, linalg::qr_mode::complete);
        }
    }
}

BOOST_AUTO_TEST_CASE(qr_of_a_tall_matrix_goes_through_several_levels_of_pieces) {
    check_qr(trial<std::complex<double>>{{matrix_kind::graded, matrix_kind::half_rank}}, 33'027, 9,
             linalg::qr_mode::reduced);
    check_qr(trial<float>{{matrix_kind::graded}}, 1200, 35, linalg::qr_mode::reduced);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(eigh_reads_one_triangle, T, all_types) {
    for (const int side : {0, 1, 2, 3, 4, 5, 8, 15, 16, 23, largest_small_side<T>}) {
        check_eigh(trial<T>{all_kinds}, side, linalg::lower);
        check_eigh(trial<T>{all_kinds}, side, linalg::upper);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(svd_at_any_narrow_shape, T, all_types) {
    for (const auto& [rows, columns] : narrow_shapes) {
        check_svd(trial<T>{all_kinds}, rows, columns, false);
        if (rows + columns < 100) {
            check_svd(trial<T>{all_kinds}, rows, columns, true);
        }
    }
    check_svd(trial<T>{all_kinds}, largest_small_side<T>, largest_small_side<T>, true);
    check_svd(trial<T>{{matrix_kind::half_rank}}, 460, 27, true);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(long_stacks_share_their_groups, T, all_types) {
    for (const int side : {2, 3, 6, 11}) {
        const trial<T> given{repeated(all_kinds, side < 6 ? 1003 : 203)};
        check_eigh(given, side, linalg::lower);
        check_svd(given, side + 1, side, true);
    }
}

BOOST_AUTO_TEST_CASE(small_values_of_a_graded_diagonal_keep_their_digits) {
    const kiln::array<float> a{{0, 0, 3e-30f}, {0, 2, 0}, {5e-12f, 0, 0}};
    BOOST_TEST(holds(linalg::svdvals(a), {2, 5e-12f, 3e-30f}));
    const kiln::array<float> d{{2, 0, 0}, {0, 3e-30f, 0}, {0, 0, -5e-12f}};
    BOOST_TEST(holds(linalg::eigvalsh(d), {-5e-12f, 3e-30f, 2}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(least_squares_give_the_shortest_solution, T, two_types) {
    for (const auto& [rows, columns] : {sides{6, 6}, {20, 4}, {4, 9}, {300, 24}, {3, 0}}) {
        check_least_squares<T>(rows, columns);
    }
}

#if KILN_HAS_LAPACK

BOOST_AUTO_TEST_CASE_TEMPLATE(large_spectra_go_to_lapack, T, all_types) {
    for (const int side : {33, 90}) {
        check_eigh(trial<T>{all_kinds}, side, side == 33 ? linalg::lower : linalg::upper);
        check_svd(trial<T>{all_kinds}, side, side + 5, true);
        check_svd(trial<T>{all_kinds}, side + 9, side, false);
    }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(eig_gives_unit_eigenvectors, T, all_types) {
    for (const int side : {0, 1, 2, 7, 40}) {
        trial<T> given{regular_kinds};
        const auto a =
            given.one_of_each([&](auto kind) { return given.general(kind, side, side); });
        const auto found = linalg::eig(given.upload(a));
        const std::vector values = to_host(found.eigenvalues);
        const std::vector alone = to_host(linalg::eigvals(given.upload(a)));
        const std::vector v = to_host(found.eigenvectors);
        for (std::size_t k = 0; k < a.size(); ++k) {
            const host_matrix w = diagonal_matrix(values[k] * (1 / given.scale(k)), side, side);
            given.check("eig", k, a[k] * v[k] - v[k] * w, norm(a[k]) * norm(v[k]), side);
            const host_matrix lengths =
                with_triangle(with_triangle(adjoint(v[k]) * v[k], true), false);
            given.check("lengths", k, lengths - identity(side), 1, side);
            host_matrix trace{1, 1};
            for (int i = 0; i < side; ++i) {
                trace(0, 0) += alone[k](0, i) / given.scale(k) - a[k](i, i);
            }
            given.check("eigvals", k, trace, norm(a[k]), side);
        }
    }
}

BOOST_AUTO_TEST_CASE(small_inputs_of_lapack) {
    const kiln::array<float> turn{{0, -2}, {2, 0}};
    BOOST_TEST(holds(kiln::round(kiln::imag(linalg::eigvals(turn))), {2, -2}));
}

#else

BOOST_AUTO_TEST_CASE(a_call_that_needs_lapack_says_so_at_once) {
    const kiln::array<float> large = kiln::ones<float>({200, 200});
    BOOST_TEST(
        throws<kiln::error>([&] { (void)linalg::eigh(large); },
                            "eigh: a matrix of shape (200, 200) and type float32 needs LAPACK"));
    BOOST_TEST(throws<kiln::error>([&] { (void)linalg::pinv(large); }, "pinv: a matrix"));
    BOOST_TEST(
        throws<kiln::error>([&] { (void)linalg::eigvals(large["0:2, 0:2"]); }, "liblapacke-dev"));
}

#endif

BOOST_AUTO_TEST_CASE(small_inputs_of_every_kernel) {
    const trial<float> given{repeated(all_kinds, 9)};
    check_eigh(given, 5, linalg::upper);
    check_svd(given, 4, 3, true);
}
