// Stable sorting along an axis. NaNs go last in both directions, and -0.0 equals 0.0.
#pragma once

#include <cstdint>

#include <kiln/array.hpp>

namespace kiln {

/// The direction of a sort. In both, equal elements keep their order.
enum class sort_order : std::uint8_t { ascending, descending };
inline constexpr sort_order ascending = sort_order::ascending;
inline constexpr sort_order descending = sort_order::descending;

namespace detail {
view_data sorted_values(const operand& value, std::int64_t axis, sort_order direction);
view_data sorted_indices(const operand& value, std::int64_t axis, sort_order direction);
} // namespace detail

/// A copy of `x` that is sorted along `axis`.
template <expression X>
[[nodiscard]] array<detail::value_of<X>> sort(X&& x, detail::any_integer axis = -1,
                                              sort_order direction = ascending) {
    return detail::access::make<array<detail::value_of<X>>>(
        detail::sorted_values(detail::operand_of(std::forward<X>(x)), axis.value, direction));
}

/// A copy of `x` that is sorted along its last axis.
template <expression X>
[[nodiscard]] array<detail::value_of<X>> sort(X&& x, sort_order direction) {
    return kiln::sort(std::forward<X>(x), -1, direction);
}

/// The indices along `axis` that sort `x`.
template <expression X>
[[nodiscard]] array<std::int64_t> argsort(X&& x, detail::any_integer axis = -1,
                                          sort_order direction = ascending) {
    return detail::access::make<array<std::int64_t>>(
        detail::sorted_indices(detail::operand_of(std::forward<X>(x)), axis.value, direction));
}

/// The indices along the last axis that sort `x`.
template <expression X>
[[nodiscard]] array<std::int64_t> argsort(X&& x, sort_order direction) {
    return kiln::argsort(std::forward<X>(x), -1, direction);
}

} // namespace kiln
