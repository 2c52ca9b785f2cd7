// Stable sorting along an axis. NaNs go last in both directions, and -0.0 equals 0.0. Complex
// numbers go by their real parts, and then by their imaginary ones.
//
// Rows of more than a few thousand elements need scratch memory: a copy of `x` for `sort`, and two
// copies and 8 bytes an element for `argsort`. Any axis but the last costs a transposing copy each
// way. `top_k` and `partition` sort whole rows, and cost as much as that does.
#pragma once

#include <cstdint>
#include <utility>

#include <kiln/array.hpp>

namespace kiln {

/// The direction of a sort. In both, equal elements keep their order.
enum class sort_order : std::uint8_t { ascending, descending };
/// The least element comes first.
inline constexpr sort_order ascending = sort_order::ascending;
/// The greatest element comes first.
inline constexpr sort_order descending = sort_order::descending;

namespace detail {
view_data sorted_values(const operand& value, std::int64_t axis, sort_order direction);
view_data sorted_indices(const operand& value, std::int64_t axis, sort_order direction);
/// The values, or with `wants_indices` their indices.
view_data partitioned(const operand& value, std::int64_t kth, std::int64_t axis,
                      bool wants_indices);
/// The values and their indices.
std::pair<view_data, view_data> first_in_order(const operand& value, std::int64_t count,
                                               std::int64_t axis, sort_order direction);
} // namespace detail

/// What `top_k` gives.
template <detail::element T>
struct top_k_result {
    array<T> values;             ///< In their sorted order.
    array<std::int64_t> indices; ///< Along the axis.
};

/// A copy of `x` that is sorted along `axis`. \badaxis \toolong \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> sort(X&& x, detail::any_integer axis = -1,
                                              sort_order direction = ascending) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::sorted_values(detail::operand_of(std::forward<X>(x)), axis.value, direction));
}

/// A copy of `x` that is sorted along its last axis. \likewise
template <expression X>
[[nodiscard]] array<detail::value_of<X>> sort(X&& x, sort_order direction) {
    return kiln::sort(std::forward<X>(x), -1, direction);
}

/// The indices along `axis` that sort `x`. \badaxis \toolong \nowait
template <expression X>
[[nodiscard]] array<std::int64_t> argsort(X&& x, detail::any_integer axis = -1,
                                          sort_order direction = ascending) {
    return detail::access::make<array<std::int64_t>>(
        detail::sorted_indices(detail::operand_of(std::forward<X>(x)), axis.value, direction));
}

/// The indices along the last axis that sort `x`. \likewise
template <expression X>
[[nodiscard]] array<std::int64_t> argsort(X&& x, sort_order direction) {
    return kiln::argsort(std::forward<X>(x), -1, direction);
}

/// The `k` greatest elements along `axis`, greatest first; with `ascending`, the least. They are
/// the first `k` of `sort`. So it gives a NaN only when the numbers run out.
/// \badaxis
/// \throws value_error unless `k` is from 0 to the axis's extent.
/// \toolong \nowait
template <expression X>
[[nodiscard]] top_k_result<detail::value_of<X>> top_k(X&& x, detail::any_integer k,
                                                      detail::any_integer axis = -1,
                                                      sort_order direction = descending) {
    auto [values, indices] = detail::first_in_order(detail::operand_of(std::forward<X>(x)), k.value,
                                                    axis.value, direction);
    return {detail::access::make<array<detail::value_of<X>>>(std::move(values)),
            detail::access::make<array<std::int64_t>>(std::move(indices))};
}

/// The same along the last axis. \likewise
template <expression X>
[[nodiscard]] top_k_result<detail::value_of<X>> top_k(X&& x, detail::any_integer k,
                                                      sort_order direction) {
    return kiln::top_k(std::forward<X>(x), k, -1, direction);
}

/// A copy of `x` in which element `kth` along `axis` is where a sort would put it, with none
/// greater before it and none less after it.
/// \badaxis
/// \throws value_error if `kth` is out of range.
/// \toolong \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> partition(X&& x, detail::any_integer kth,
                                                   detail::any_integer axis = -1) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::partitioned(detail::operand_of(std::forward<X>(x)), kth.value, axis.value, false));
}

/// The indices along `axis` that give the result of partition(). \synonym
template <expression X>
[[nodiscard]] array<std::int64_t> argpartition(X&& x, detail::any_integer kth,
                                               detail::any_integer axis = -1) {
    return detail::access::make<array<std::int64_t>>(
        detail::partitioned(detail::operand_of(std::forward<X>(x)), kth.value, axis.value, true));
}

} // namespace kiln
