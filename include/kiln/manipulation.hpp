// Functions that rearrange elements without computing. Arrays, views and named expressions give
// views; an expression that has no name gives another expression.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

template <class X>
using read_only_part_of =
    std::conditional_t<viewable<X>, view<const value_of<X>>, lazy<value_of<X>>>;

/// An expression that has no name is reshaped by evaluating it, which gives an array.
template <class X>
using view_of = std::conditional_t<viewable<X>, part_of<X>, array<value_of<X>>>;

struct no_copy_t {};

axis_map swapped_axes_map(const char* operation, const shape& source, std::int64_t first,
                          std::int64_t second);
axis_map moved_axes_map(const shape& source, const axes& from, const axes& to);
axis_map expanded_map(const shape& source, const axes& added);
/// With leading axes of extent 1, up to `least_ndim` axes.
axis_map raised_rank_map(const shape& source, int least_ndim);
/// In these two, a null `chosen` means every axis that can be flipped or squeezed.
axis_map flipped_map(const char* operation, const shape& source, const axes* chosen);
axis_map squeezed_map(const shape& source, const axes* chosen);
view_data flattened(const operand& value);

} // namespace detail

/// Tells `reshape` to throw where it would have to copy.
inline constexpr detail::no_copy_t no_copy{};

/// `x` with its axes in reverse order: NumPy's `x.T`. \usual \isview
template <expression X>
[[nodiscard]] detail::part_of<X> transpose(X&& x) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::reversed_axes_map(x.shape()));
}

/// `x` with axis `order[i]` as its axis `i`.
/// \badaxis
/// \throws value_error unless `order` names each axis once.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> transpose(X&& x, const axes& order) {
    return detail::make_part<detail::part_of<X>>(
        std::forward<X>(x), detail::permuted_axes_map("transpose", x.shape(), order));
}

/// The array API's name for `transpose(x, order)`.
/// \badaxis
/// \throws value_error unless `order` names each axis once.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> permute_dims(X&& x, const axes& order) {
    return detail::make_part<detail::part_of<X>>(
        std::forward<X>(x), detail::permuted_axes_map("permute_dims", x.shape(), order));
}

/// `x` with two of its axes exchanged. \badaxis \isview
template <expression X>
[[nodiscard]] detail::part_of<X> swapaxes(X&& x, detail::any_integer first,
                                          detail::any_integer second) {
    return detail::make_part<detail::part_of<X>>(
        std::forward<X>(x),
        detail::swapped_axes_map("swapaxes", x.shape(), first.value, second.value));
}

/// `x` with the axes `from` at the places `to`, and the others in their old order.
/// \badaxis
/// \throws value_error if the lists differ in length, or name an axis twice.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> moveaxis(X&& x, const axes& from, const axes& to) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::moved_axes_map(x.shape(), from, to));
}

/// `x` with the order of its elements reversed along every axis. \usual \isview
template <expression X>
[[nodiscard]] detail::part_of<X> flip(X&& x) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::flipped_map("flip", x.shape(), nullptr));
}

/// `x` with the order of its elements reversed along the `chosen` axes. \badaxes \isview
template <expression X>
[[nodiscard]] detail::part_of<X> flip(X&& x, const axes& chosen) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::flipped_map("flip", x.shape(), &chosen));
}

/// `x` with new axes of extent 1, at the places `added` among the axes of the result.
/// \badaxes \isview
template <expression X>
[[nodiscard]] detail::part_of<X> expand_dims(X&& x, const axes& added) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::expanded_map(x.shape(), added));
}

/// `x` without its axes of extent 1. \usual \isview
template <expression X>
[[nodiscard]] detail::part_of<X> squeeze(X&& x) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::squeezed_map(x.shape(), nullptr));
}

/// `x` without the `chosen` axes.
/// \badaxes
/// \throws shape_error unless their extents are 1.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> squeeze(X&& x, const axes& chosen) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::squeezed_map(x.shape(), &chosen));
}

/// `x` repeated along new axes and axes of extent 1. The result is read-only.
/// \throws shape_error if `x` does not broadcast to `extents`.
/// \isview
template <expression X>
[[nodiscard]] detail::read_only_part_of<X> broadcast_to(X&& x, const shape& extents) {
    return detail::make_part<detail::read_only_part_of<X>>(
        std::forward<X>(x), detail::broadcast_map(x.shape(), extents));
}

/// The elements of `x` in C order, under another shape; one extent may be -1. It is a view where
/// the strides allow. Otherwise it is a copy, and writing to that is a `value_error`. An expression
/// is evaluated first, and one that has no name gives a new array.
/// \throws shape_error if the number of elements does not fit `extents`.
/// \nowait
template <expression X>
[[nodiscard]] detail::view_of<X> reshape(X&& x, const shape& extents) {
    return detail::access::make<detail::view_of<X>>(
        detail::reshaped(detail::ref_of(std::forward<X>(x)), extents, true));
}

/// The same, but always a view.
/// \throws value_error if the strides allow none.
/// \likewise
template <expression X>
    requires detail::viewable<X>
[[nodiscard]] detail::part_of<X> reshape(X&& x, const shape& extents,
                                         detail::no_copy_t /*unused*/) {
    return detail::access::make<detail::part_of<X>>(
        detail::reshaped(detail::ref_of(std::forward<X>(x)), extents, false));
}

/// `reshape(x, {-1})`: the elements in C order on one axis, as a view where the strides allow.
/// \usual \nowait
template <expression X>
[[nodiscard]] detail::view_of<X> ravel(X&& x) {
    return kiln::reshape(std::forward<X>(x), {-1});
}

/// A new array with the elements of `x` in C order on one axis. \usual \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> flatten(X&& x) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::flattened(detail::operand_of(std::forward<X>(x))));
}

} // namespace kiln
