// Parts of matrices, and matrices made of vectors. Diagonal 0 is the main one, and positive ones
// lie above it.
#pragma once

#include <cstdint>

#include <kiln/manipulation.hpp>
#include <kiln/reductions.hpp>

namespace kiln {

namespace detail {

enum class triangle : std::uint8_t { lower, upper };

node_ptr triangle_of(triangle kept, const operand& value, std::int64_t diagonal);
node_ptr outer_product(const operand& x, const operand& y);
view_data diagonal_array(const operand& value, std::int64_t offset);

/// Cuts out the square whose main diagonal is diagonal `offset`, and moves its two axes to the end.
axis_map square_map(const char* operation, const shape& source, std::int64_t offset,
                    std::int64_t row_axis, std::int64_t column_axis);
view_data diagonal_of(const view_data& data, const axis_map& square);

} // namespace detail

/// `x` with its last two axes exchanged: NumPy's `x.mT`.
/// \throws index_error if `x` has fewer than two axes.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> matrix_transpose(X&& x) {
    return detail::make_part<detail::part_of<X>>(
        std::forward<X>(x), detail::swapped_axes_map("matrix_transpose", x.shape(), -2, -1));
}

/// `x` with zeros above a diagonal. The matrices are in the last two axes.
/// \throws shape_error if `x` has no axis.
/// \lazy
template <expression X>
[[nodiscard]] detail::lazy<detail::value_of<X>> tril(X&& x, detail::any_integer offset = 0) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(detail::triangle_of(
        detail::triangle::lower, detail::operand_of(std::forward<X>(x)), offset.value));
}

/// `x` with zeros below a diagonal. The matrices are in the last two axes.
/// \throws shape_error if `x` has no axis.
/// \lazy
template <expression X>
[[nodiscard]] detail::lazy<detail::value_of<X>> triu(X&& x, detail::any_integer offset = 0) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(detail::triangle_of(
        detail::triangle::upper, detail::operand_of(std::forward<X>(x)), offset.value));
}

/// A diagonal of the matrices that two axes span, as the last axis. For an array it is a view,
/// which can be written, unlike NumPy's. \badaxes \isview
template <expression X>
[[nodiscard]] detail::part_of<X> diagonal(X&& x, detail::any_integer offset = 0,
                                          detail::any_integer row_axis = 0,
                                          detail::any_integer column_axis = 1) {
    return detail::make_part<detail::part_of<X>>(
        std::forward<X>(x),
        detail::square_map("diagonal", x.shape(), offset.value, row_axis.value, column_axis.value),
        true);
}

/// The `sum` along the diagonal that diagonal() gives for these arguments. \badaxes \lazy
template <class T = void, expression X>
[[nodiscard]] auto trace(X&& x, detail::any_integer offset = 0, detail::any_integer row_axis = 0,
                         detail::any_integer column_axis = 1) {
    const detail::axis_map square =
        detail::square_map("trace", x.shape(), offset.value, row_axis.value, column_axis.value);
    return kiln::sum<T>(
        detail::make_part<detail::lazy<detail::value_of<X>>>(std::forward<X>(x), square, true), -1);
}

/// A new array: the square matrix that has the vector `x` as a diagonal, or a diagonal of the
/// matrix `x`.
/// \throws shape_error unless `x` has one or two axes.
/// \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> diag(X&& x, detail::any_integer offset = 0) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::diagonal_array(detail::operand_of(std::forward<X>(x)), offset.value));
}

/// The matrix of `x[i] * y[j]`. An operand with several axes goes through `ravel` first.
/// \usual \lazy
template <expression X, expression Y>
[[nodiscard]] detail::product_of<X, Y> outer(X&& x, Y&& y) {
    return detail::access::make<detail::product_of<X, Y>>(detail::outer_product(
        detail::operand_of(std::forward<X>(x)), detail::operand_of(std::forward<Y>(y))));
}

} // namespace kiln
