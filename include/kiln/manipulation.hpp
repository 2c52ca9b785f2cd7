// Functions that rearrange elements without computing. Arrays and views give views that share
// the storage; expressions give expressions.
#pragma once

#include <type_traits>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

template <class X>
using read_only_part_of =
    std::conditional_t<is_view<part_of<X>>, view<const value_of<X>>, part_of<X>>;

template <class X>
using view_of = std::conditional_t<is_view<part_of<X>>, part_of<X>, view<const value_of<X>>>;

} // namespace detail

/// `x` with its axes in reverse order: NumPy's `x.T`.
template <expression X>
[[nodiscard]] detail::part_of<X> transpose(X&& x) {
    return detail::make_part<detail::part_of<X>>(x, detail::reversed_axes_map(x.shape()));
}

/// `x` with axis `order[i]` as its axis `i`.
template <expression X>
[[nodiscard]] detail::part_of<X> transpose(X&& x, const axes& order) {
    return detail::make_part<detail::part_of<X>>(
        x, detail::permuted_axes_map("transpose", x.shape(), order));
}

/// The array API's name for `transpose(x, order)`.
template <expression X>
[[nodiscard]] detail::part_of<X> permute_dims(X&& x, const axes& order) {
    return detail::make_part<detail::part_of<X>>(
        x, detail::permuted_axes_map("permute_dims", x.shape(), order));
}

/// `x` repeated along new axes and axes of extent 1. The result is read-only.
template <expression X>
[[nodiscard]] detail::read_only_part_of<X> broadcast_to(const X& x, const shape& extents) {
    return detail::make_part<detail::read_only_part_of<X>>(
        x, detail::broadcast_map(x.shape(), extents));
}

/// The elements of `x` in C order, under another shape; one extent may be -1. It is a view where
/// the strides allow. Otherwise, and for an expression, it is a copy that cannot be written.
template <expression X>
[[nodiscard]] detail::view_of<X> reshape(X&& x, const shape& extents) {
    return detail::access::make<detail::view_of<X>>(
        detail::reshaped(detail::operand_of(x), extents));
}

} // namespace kiln
