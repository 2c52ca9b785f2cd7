// Products of matrices. Unlike `dot` and `vecdot`, these run at once and give new arrays.
#pragma once

#include <cstdint>

#include <kiln/array.hpp>

namespace kiln {

namespace detail {

view_data matmul(const operand& x, const operand& y);
view_data tensordot(const operand& x, const operand& y, std::int64_t count);
view_data tensordot(const operand& x, const operand& y, const axes& x_axes, const axes& y_axes);
view_data matrix_power(const operand& x, std::int64_t exponent);

template <class X, class Y>
using matrix_product_of = array<type_of<promote(dtype_of<value_of<X>>, dtype_of<value_of<Y>>)>>;

} // namespace detail

/// NumPy's `x @ y`: the products of the matrices in the last two axes, with the other axes
/// broadcast. A vector is a row on the left and a column on the right.
template <expression X, expression Y>
[[nodiscard]] detail::matrix_product_of<X, Y> matmul(X&& x, Y&& y) {
    return detail::access::make<detail::matrix_product_of<X, Y>>(detail::matmul(
        detail::operand_of(std::forward<X>(x)), detail::operand_of(std::forward<Y>(y))));
}

/// The sum of products over the last `count` axes of `x` and the first `count` of `y`.
template <expression X, expression Y>
[[nodiscard]] detail::matrix_product_of<X, Y> tensordot(X&& x, Y&& y,
                                                        detail::any_integer count = 2) {
    return detail::access::make<detail::matrix_product_of<X, Y>>(
        detail::tensordot(detail::operand_of(std::forward<X>(x)),
                          detail::operand_of(std::forward<Y>(y)), count.value));
}

/// The sum of products over these pairs of axes. The result has the other axes of `x`, and then
/// those of `y`.
template <expression X, expression Y>
[[nodiscard]] detail::matrix_product_of<X, Y> tensordot(X&& x, Y&& y, const axes& x_axes,
                                                        const axes& y_axes) {
    return detail::access::make<detail::matrix_product_of<X, Y>>(
        detail::tensordot(detail::operand_of(std::forward<X>(x)),
                          detail::operand_of(std::forward<Y>(y)), x_axes, y_axes));
}

/// Each square matrix in the last two axes of `x`, raised to `exponent`, which may not be negative.
template <expression X>
[[nodiscard]] array<detail::value_of<X>> matrix_power(X&& x, detail::any_integer exponent) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::matrix_power(detail::operand_of(std::forward<X>(x)), exponent.value));
}

} // namespace kiln
