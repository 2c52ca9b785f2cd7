// Products of matrices, and in `kiln::linalg` their factorizations. A function runs at once and
// gives new arrays, unless its entry says that it is lazy or gives a view.
//
// Each function of `kiln::linalg` works on the matrices in the last two axes, and the other axes
// broadcast. Integers and bools are taken as doubles, and halves as floats. One matrix that fails
// spoils the result of its whole stack. The namespace also has `matmul`, `tensordot`,
// `matrix_power`, `matrix_transpose`, `vecdot` and `vector_norm` from `kiln`.
//
// Eigenvalues and singular values need LAPACK, except for `eigh` of a small matrix and `svd` of one
// with a short side. On a CPU, that side may be up to 32. On a GPU the limit depends on the type
// and the local memory, and is from 27 to 76. LAPACK takes sides of up to about 20,000 for `svd`,
// 26,000 for `eigh` and 46,000 for `eig`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <kiln/array.hpp>
#include <kiln/matrices.hpp>
#include <kiln/reductions.hpp>

namespace kiln {

namespace detail {

node_ptr matmul(const operand& x, const operand& y);
view_data tensordot(const operand& x, const operand& y, std::int64_t count);
view_data tensordot(const operand& x, const operand& y, const axes& x_axes, const axes& y_axes);
view_data matrix_power(const operand& x, std::int64_t exponent);
/// The same, through the inverse if `exponent` is negative.
view_data signed_matrix_power(const operand& x, std::int64_t exponent);

template <class X, class Y>
using matrix_product_of = array<type_of<promote(dtype_of<value_of<X>>, dtype_of<value_of<Y>>)>>;

} // namespace detail

/// NumPy's `x @ y`: the products of the matrices in the last two axes, with the other axes
/// broadcast. A vector is a row on the left and a column on the right. It has the type of
/// `x * y`. Integers wrap, halves are multiplied as floats, and complex numbers are not conjugated.
/// It fuses with what follows it. One that has a name is computed once, when it is first used.
/// \throws shape_error if an operand has no axis, or the shapes do not line up.
/// \lazy
template <expression X, expression Y>
[[nodiscard]] detail::product_of<X, Y> matmul(X&& x, Y&& y) {
    return detail::access::make<detail::product_of<X, Y>>(detail::matmul(
        detail::operand_of(std::forward<X>(x)), detail::operand_of(std::forward<Y>(y))));
}

/// The sum of products over the last `count` axes of `x` and the first `count` of `y`. It has the
/// type of `x * y`. Integers wrap, halves are multiplied as floats, and complex numbers are not
/// conjugated.
/// \throws shape_error if the extents of a pair of axes differ.
/// \throws value_error if `count` is negative or more than an operand's axes.
/// \nowait
template <expression X, expression Y>
[[nodiscard]] detail::matrix_product_of<X, Y> tensordot(X&& x, Y&& y,
                                                        detail::any_integer count = 2) {
    return detail::access::make<detail::matrix_product_of<X, Y>>(
        detail::tensordot(detail::operand_of(std::forward<X>(x)),
                          detail::operand_of(std::forward<Y>(y)), count.value));
}

/// The sum of products over these pairs of axes. The result has the other axes of `x`, and then
/// those of `y`.
/// \throws shape_error if the extents of a pair differ.
/// \badaxis
/// \throws value_error if the lists differ in length, or name an axis twice.
/// \nowait
template <expression X, expression Y>
[[nodiscard]] detail::matrix_product_of<X, Y> tensordot(X&& x, Y&& y, const axes& x_axes,
                                                        const axes& y_axes) {
    return detail::access::make<detail::matrix_product_of<X, Y>>(
        detail::tensordot(detail::operand_of(std::forward<X>(x)),
                          detail::operand_of(std::forward<Y>(y)), x_axes, y_axes));
}

/// Each square matrix in the last two axes of `x`, raised to `exponent` by repeated squaring. A
/// negative one inverts first, as `linalg::inv` does.
/// \notsquare
/// \throws value_error if `exponent` is negative and `x` has integers or bools.
/// \singular \waitsif `exponent` is 0, and two rows take more than 64 KiB.
template <expression X>
[[nodiscard]] array<detail::value_of<X>> matrix_power(X&& x, detail::any_integer exponent) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::signed_matrix_power(detail::operand_of(std::forward<X>(x)), exponent.value));
}

} // namespace kiln

/// Solvers and factorizations, as in `numpy.linalg`.
namespace kiln::linalg {

/// The half of a matrix that a function reads, with the diagonal.
enum class triangle : std::uint8_t { lower, upper };
/// The diagonal and what is below it.
inline constexpr triangle lower = triangle::lower;
/// The diagonal and what is above it.
inline constexpr triangle upper = triangle::upper;

/// Whether `solve_triangular` reads the diagonal, or takes it to be ones.
enum class diagonal_kind : std::uint8_t { stored, unit };
/// Tells `solve_triangular` to take the diagonal to be ones.
inline constexpr diagonal_kind unit_diagonal = diagonal_kind::unit;

/// Whether the Q of an m x n matrix has min(m, n) columns, or m.
enum class qr_mode : std::uint8_t { reduced, complete };

/// Singular values up to this share of the largest count as zero. The default is the type's epsilon
/// times the longer side of the matrix.
class rtol {
public:
    constexpr rtol() noexcept = default;
    /// A cutoff of `share` times the largest singular value.
    constexpr explicit rtol(double share) noexcept : data_{share} {}

private:
    friend struct detail::access;

    std::optional<double> data_;
};

/// The norms of a matrix that no `ord` names: the root of the sum of its squared elements, and the
/// sum of its singular values.
enum class named_norm : std::uint8_t { frobenius, nuclear };
/// The root of the sum of the squared elements.
inline constexpr named_norm frobenius = named_norm::frobenius;
/// The sum of the singular values.
inline constexpr named_norm nuclear = named_norm::nuclear;

/// What `qr` gives.
template <class T>
struct qr_result {
    array<T> q; ///< The factor with orthonormal columns.
    array<T> r; ///< The upper triangular factor.
};

/// What `eigh` and `eig` give. Column `i` of `eigenvectors` belongs to eigenvalue `i`.
template <class Value, class T>
struct eigen_result {
    array<Value> eigenvalues; ///< Along the last axis.
    array<T> eigenvectors;    ///< In columns, each of length 1.
};

/// What `svd` gives.
template <class Real, class T>
struct svd_result {
    array<T> u;    ///< The left singular vectors, in columns.
    array<Real> s; ///< The singular values, in descending order.
    array<T> vh;   ///< The conjugates of the right singular vectors, in rows.
};

/// What `slogdet` gives.
template <class Real, class T>
struct slogdet_result {
    array<T> sign;         ///< The determinant over its magnitude, or 0.
    array<Real> logabsdet; ///< The logarithm of that magnitude.
};

/// What `lstsq` gives.
template <class Real, class T>
struct lstsq_result {
    array<T> x;               ///< The solution.
    array<Real> residuals;    ///< The squared length of each column of `b - a x`.
    array<std::int64_t> rank; ///< The rank of `a`.
    array<Real> s;            ///< The singular values of `a`.
};

} // namespace kiln::linalg

namespace kiln::detail::algebra {

constexpr dtype computed_type(dtype given) {
    return is_inexact(given) ? working_type(given) : dtype::float64;
}

constexpr dtype computed_type(dtype first, dtype second) {
    return promote(computed_type(first), computed_type(second));
}

template <class X, class Y = X>
using element = type_of<computed_type(dtype_of<value_of<X>>, dtype_of<value_of<Y>>)>;
template <class X, class Y = X>
using real_element = type_of<real_type(dtype_of<element<X, Y>>)>;
template <class X>
using complex_element = std::complex<real_element<X>>;

struct norm_order {
    constexpr norm_order(linalg::named_norm given) noexcept : name{given} {}
    norm_order(ord given) noexcept : number{access::data_of(given)} {}

    std::optional<linalg::named_norm> name;
    double number = 0;
};

/// Which singular vectors to compute.
enum class svd_vectors : std::uint8_t { none, reduced, full };

view_data solve(const operand& a, const operand& b);
view_data solve_triangular(const operand& a, const operand& b, linalg::triangle half,
                           linalg::diagonal_kind kind);
view_data cho_solve(const operand& factor, const operand& b, linalg::triangle half);
view_data inverse(const char* operation, const operand& a, bool may_be_singular = false);
view_data determinant(const operand& a);
std::array<view_data, 2> slogdet(const operand& a);
view_data cholesky(const operand& a, linalg::triangle half);
std::array<view_data, 2> qr(const operand& a, linalg::qr_mode mode);
// In these three, a result that was not asked for has no storage.
std::array<view_data, 2> eigh(const operand& a, linalg::triangle half, bool wants_vectors);
std::array<view_data, 2> eig(const operand& a, bool wants_vectors);
std::array<view_data, 3> svd(const char* operation, const operand& a, svd_vectors wanted);
view_data pinv(const operand& a, linalg::rtol cutoff);
std::array<view_data, 4> lstsq(const operand& a, const operand& b, linalg::rtol cutoff);
view_data matrix_rank(const operand& a, linalg::rtol cutoff);
view_data matrix_norm(const operand& a, norm_order order, bool keeps_axes);
view_data cond(const operand& a, norm_order order);
view_data expm(const operand& a);
node_ptr cross(const operand& x, const operand& y, std::int64_t axis);
void check_vectors(const char* operation, const shape& x, const shape& y);

template <class T>
array<T> to_array(view_data data) {
    return access::make<array<T>>(std::move(data));
}

} // namespace kiln::detail::algebra

namespace kiln::linalg {

using kiln::matmul;
using kiln::matrix_power;
using kiln::matrix_transpose;
using kiln::tensordot;
using kiln::vecdot;
using kiln::vector_norm;

/// The `x` for which `matmul(a, x)` is `b`, by elimination with pivoting. A `b` with one axis is a
/// vector, and any other is a stack of matrices. \badsystem \singular \nowait
template <expression A, expression B>
[[nodiscard]] array<detail::algebra::element<A, B>> solve(A&& a, B&& b) {
    return detail::algebra::to_array<detail::algebra::element<A, B>>(detail::algebra::solve(
        detail::operand_of(std::forward<A>(a)), detail::operand_of(std::forward<B>(b))));
}

/// `solve` for a triangular `a`, of which it reads only one `half`. \badsystem \singular \nowait
template <expression A, expression B>
[[nodiscard]] array<detail::algebra::element<A, B>>
solve_triangular(A&& a, B&& b, triangle half = upper, diagonal_kind kind = diagonal_kind::stored) {
    return detail::algebra::to_array<detail::algebra::element<A, B>>(
        detail::algebra::solve_triangular(detail::operand_of(std::forward<A>(a)),
                                          detail::operand_of(std::forward<B>(b)), half, kind));
}

/// `solve` with the matrix for which `cholesky(a, half)` gave `factor`.
/// \badsystem \singular \nowait
template <expression A, expression B>
[[nodiscard]] array<detail::algebra::element<A, B>> cho_solve(A&& factor, B&& b,
                                                              triangle half = lower) {
    return detail::algebra::to_array<detail::algebra::element<A, B>>(detail::algebra::cho_solve(
        detail::operand_of(std::forward<A>(factor)), detail::operand_of(std::forward<B>(b)), half));
}

/// The inverse. \notsquare \singular \nowait
template <expression A>
[[nodiscard]] array<detail::algebra::element<A>> inv(A&& a) {
    return detail::algebra::to_array<detail::algebra::element<A>>(
        detail::algebra::inverse("inv", detail::operand_of(std::forward<A>(a))));
}

/// The determinant. A singular matrix gives 0, and no error. \notsquare \nowait
template <expression A>
[[nodiscard]] array<detail::algebra::element<A>> det(A&& a) {
    return detail::algebra::to_array<detail::algebra::element<A>>(
        detail::algebra::determinant(detail::operand_of(std::forward<A>(a))));
}

/// The sign of the determinant and the logarithm of its size, which do not overflow. They are 0 and
/// minus infinity for a singular matrix. \notsquare \nowait
template <expression A, class T = detail::algebra::element<A>,
          class Real = detail::algebra::real_element<A>>
[[nodiscard]] slogdet_result<Real, T> slogdet(A&& a) {
    auto [sign, size] = detail::algebra::slogdet(detail::operand_of(std::forward<A>(a)));
    return {detail::algebra::to_array<T>(sign), detail::algebra::to_array<Real>(size)};
}

/// The lower triangular L for which the Hermitian `a` is `L L.H`, or with `upper` the U for which
/// it is `U.H U`. It reads only that `half` of `a`.
/// \notsquare
/// \throws linalg_error when the result is read, unless `a` is positive definite.
/// \nowait
template <expression A>
[[nodiscard]] array<detail::algebra::element<A>> cholesky(A&& a, triangle half = lower) {
    return detail::algebra::to_array<detail::algebra::element<A>>(
        detail::algebra::cholesky(detail::operand_of(std::forward<A>(a)), half));
}

/// A Q with orthonormal columns and an upper triangular R, whose product is `a`. The signs of Q's
/// columns may differ from NumPy's. \notmatrix \nowait
template <expression A, class T = detail::algebra::element<A>>
[[nodiscard]] qr_result<T> qr(A&& a, qr_mode mode = qr_mode::reduced) {
    auto [q, r] = detail::algebra::qr(detail::operand_of(std::forward<A>(a)), mode);
    return {detail::algebra::to_array<T>(q), detail::algebra::to_array<T>(r)};
}

/// The eigenvalues, in ascending order, and orthonormal eigenvectors of the Hermitian matrix that
/// has this `half` of `a`. The vectors' signs may differ from NumPy's. \notsquare \spectral
template <expression A, class T = detail::algebra::element<A>,
          class Real = detail::algebra::real_element<A>>
[[nodiscard]] eigen_result<Real, T> eigh(A&& a, triangle half = lower) {
    auto [w, v] = detail::algebra::eigh(detail::operand_of(std::forward<A>(a)), half, true);
    return {detail::algebra::to_array<Real>(w), detail::algebra::to_array<T>(v)};
}

/// Only the eigenvalues of eigh(). \synonym
template <expression A, class Real = detail::algebra::real_element<A>>
[[nodiscard]] array<Real> eigvalsh(A&& a, triangle half = lower) {
    return detail::algebra::to_array<Real>(
        detail::algebra::eigh(detail::operand_of(std::forward<A>(a)), half, false)[0]);
}

/// The eigenvalues, in no order, and right eigenvectors of length 1. Unlike NumPy's, both are
/// always complex. It needs LAPACK at any size. \notsquare \spectral
template <expression A, class Complex = detail::algebra::complex_element<A>>
[[nodiscard]] eigen_result<Complex, Complex> eig(A&& a) {
    auto [w, v] = detail::algebra::eig(detail::operand_of(std::forward<A>(a)), true);
    return {detail::algebra::to_array<Complex>(w), detail::algebra::to_array<Complex>(v)};
}

/// Only the eigenvalues of eig(). \synonym
template <expression A, class Complex = detail::algebra::complex_element<A>>
[[nodiscard]] array<Complex> eigvals(A&& a) {
    return detail::algebra::to_array<Complex>(
        detail::algebra::eig(detail::operand_of(std::forward<A>(a)), false)[0]);
}

/// The singular values `s`, in descending order, and unitary `u` and `vh` for which `a` is
/// `u diag(s) vh`. Without `full_matrices`, they have only a column and a row for each of `s`. A
/// matrix with two large sides needs LAPACK. The vectors' signs may differ from NumPy's.
/// \notmatrix \spectral
template <expression A, class T = detail::algebra::element<A>,
          class Real = detail::algebra::real_element<A>>
[[nodiscard]] svd_result<Real, T> svd(A&& a, bool full_matrices = true) {
    using enum detail::algebra::svd_vectors;
    auto [u, s, vh] = detail::algebra::svd("svd", detail::operand_of(std::forward<A>(a)),
                                           full_matrices ? full : reduced);
    return {detail::algebra::to_array<T>(u), detail::algebra::to_array<Real>(s),
            detail::algebra::to_array<T>(vh)};
}

/// Only the singular values of svd(). \synonym
template <expression A, class Real = detail::algebra::real_element<A>>
[[nodiscard]] array<Real> svdvals(A&& a) {
    return detail::algebra::to_array<Real>(detail::algebra::svd(
        "svdvals", detail::operand_of(std::forward<A>(a)), detail::algebra::svd_vectors::none)[1]);
}

/// The Moore-Penrose pseudo-inverse. The default `cutoff` is the array API's, where NumPy's is
/// 1e-15. \notmatrix \badcutoff \spectral
template <expression A>
[[nodiscard]] array<detail::algebra::element<A>> pinv(A&& a, rtol cutoff = {}) {
    return detail::algebra::to_array<detail::algebra::element<A>>(
        detail::algebra::pinv(detail::operand_of(std::forward<A>(a)), cutoff));
}

/// The shortest `x` that brings `matmul(a, x)` nearest to `b`, which is a vector or matrices as for
/// `solve`. Unlike NumPy's, it takes stacks, and gives `residuals` whatever the rank.
/// \throws shape_error unless `a` ends in a matrix with as many rows as `b`.
/// \badcutoff \spectral
template <expression A, expression B, class T = detail::algebra::element<A, B>,
          class Real = detail::algebra::real_element<A, B>>
[[nodiscard]] lstsq_result<Real, T> lstsq(A&& a, B&& b, rtol cutoff = {}) {
    auto [x, residuals, rank, s] = detail::algebra::lstsq(
        detail::operand_of(std::forward<A>(a)), detail::operand_of(std::forward<B>(b)), cutoff);
    return {detail::algebra::to_array<T>(x), detail::algebra::to_array<Real>(residuals),
            detail::algebra::to_array<std::int64_t>(rank), detail::algebra::to_array<Real>(s)};
}

/// How many singular values are above the `cutoff`. \notmatrix \badcutoff \spectral
template <expression A>
[[nodiscard]] array<std::int64_t> matrix_rank(A&& a, rtol cutoff = {}) {
    return detail::algebra::to_array<std::int64_t>(
        detail::algebra::matrix_rank(detail::operand_of(std::forward<A>(a)), cutoff));
}

/// The norm of each matrix. `order` is `frobenius`, `nuclear`, or `ord` of 1, 2, infinity or their
/// negatives. Only `nuclear`, 2 and -2 need singular values, and so LAPACK.
/// \notmatrix
/// \throws value_error for any other order.
/// \spectral
template <expression A, class Real = detail::algebra::real_element<A>>
[[nodiscard]] array<Real> matrix_norm(A&& a, detail::algebra::norm_order order = frobenius) {
    return detail::algebra::to_array<Real>(
        detail::algebra::matrix_norm(detail::operand_of(std::forward<A>(a)), order, false));
}
/// The same, with the last two axes left in at extent 1. \likewise
template <expression A, class Real = detail::algebra::real_element<A>>
[[nodiscard]] array<Real> matrix_norm(A&& a, detail::algebra::norm_order order,
                                      detail::keepdims_t /*unused*/) {
    return detail::algebra::to_array<Real>(
        detail::algebra::matrix_norm(detail::operand_of(std::forward<A>(a)), order, true));
}
/// The Frobenius norm, with those axes left in. \notmatrix \nowait
template <expression A>
[[nodiscard]] auto matrix_norm(A&& a, detail::keepdims_t /*unused*/) {
    return linalg::matrix_norm(std::forward<A>(a), frobenius, keepdims);
}

/// The condition number in a norm of `matrix_norm`. That of a singular matrix is infinite or very
/// large.
/// \throws shape_error unless `a` ends in a matrix, which must be square except for orders 2 and
/// -2.
/// \throws value_error if the matrix is empty, or the order is unknown.
/// \spectral
template <expression A, class Real = detail::algebra::real_element<A>>
[[nodiscard]] array<Real> cond(A&& a, detail::algebra::norm_order order = ord(2)) {
    return detail::algebra::to_array<Real>(
        detail::algebra::cond(detail::operand_of(std::forward<A>(a)), order));
}

/// The matrix exponential, by scaling and a Pade approximant of degree 13. Its error is small
/// beside the norm of the result, so small elements may keep fewer digits than in SciPy.
/// \notsquare
/// \waitsif the side is above 32, to read the norms. In a recording it never waits, and a large
/// matrix is then slow.
template <expression A>
[[nodiscard]] array<detail::algebra::element<A>> expm(A&& a) {
    return detail::algebra::to_array<detail::algebra::element<A>>(
        detail::algebra::expm(detail::operand_of(std::forward<A>(a))));
}

/// The cross products of the vectors along `axis` of each operand, where both must have 3 elements.
/// It has the type of `x * y`.
/// \badaxis
/// \throws shape_error if an extent is not 3, or the other axes do not broadcast.
/// \lazy
template <expression X, expression Y>
    requires detail::defined_for<detail::op::subtract, X, Y>
[[nodiscard]] detail::product_of<X, Y> cross(X&& x, Y&& y, detail::any_integer axis = -1) {
    return detail::access::make<detail::product_of<X, Y>>(
        detail::algebra::cross(detail::operand_of(std::forward<X>(x)),
                               detail::operand_of(std::forward<Y>(y)), axis.value));
}

/// kiln::diagonal() of the last two axes. \synonym
template <expression X>
[[nodiscard]] detail::part_of<X> diagonal(X&& x, detail::any_integer offset = 0) {
    return kiln::diagonal(std::forward<X>(x), offset, -2, -1);
}

/// kiln::trace() of the last two axes. \synonym
template <class T = void, expression X>
[[nodiscard]] auto trace(X&& x, detail::any_integer offset = 0) {
    return kiln::trace<T>(std::forward<X>(x), offset, -2, -1);
}

/// kiln::outer() of two vectors.
/// \throws shape_error unless both have one axis.
/// \lazy
template <expression X, expression Y>
[[nodiscard]] detail::product_of<X, Y> outer(X&& x, Y&& y) {
    detail::algebra::check_vectors("outer", x.shape(), y.shape());
    return kiln::outer(std::forward<X>(x), std::forward<Y>(y));
}

} // namespace kiln::linalg
