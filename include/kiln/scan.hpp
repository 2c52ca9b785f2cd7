// Running sums, products and extremes along an axis, and differences, which undo a running sum.
// A sum or a product may name its type, as in `cumsum<float>(x)`, and then converts `x` to that
// first.
//
// Each but `diff` gives a new array. Bools and integers accumulate in 64 bits, and wrap. Floats
// keep their type and carry their rounding error along, so their last bits differ from NumPy's. A
// running product that overflows is right again once it comes back into range. Near the type's
// limit, a part of a sum can overflow where a plain loop would not.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// Whether a cumulative result starts with the value for no elements: 0 or 1.
enum class scan_start : std::uint8_t { exclude_initial, include_initial };
/// The result is as long as the input.
inline constexpr scan_start exclude_initial = scan_start::exclude_initial;
/// The result is one longer, and starts with 0 or 1.
inline constexpr scan_start include_initial = scan_start::include_initial;

namespace detail {

enum class scan_kind : std::uint8_t { sum, product, minimum, maximum };

/// As in NumPy, bools and integers accumulate in 64 bits.
constexpr dtype scan_type(dtype type) {
    return is_inexact(type) ? type : integer_type(8, kind_of(type) != kind::unsigned_integer);
}

template <class X>
using scan_result = array<type_of<scan_type(dtype_of<value_of<X>>)>>;

/// With no axis, it scans the elements in C order.
view_data scanned(const char* operation, scan_kind what, const operand& value,
                  std::optional<std::int64_t> axis, scan_start first);
/// For a call that names no axis: throws `value_error` if there are several, and otherwise gives an
/// empty optional.
std::optional<std::int64_t> only_axis(const char* operation, const shape& extents);
node_ptr differences(const operand& value, std::int64_t times, std::int64_t axis);

/// `prepended` and `appended` may be null.
node_ptr differences(const operand& value, std::int64_t times, std::int64_t axis,
                     const operand* prepended, const operand* appended, dtype type);

template <class T, class X>
auto scan(const char* operation, scan_kind what, X&& x, std::optional<std::int64_t> axis,
          scan_start first = exclude_initial) {
    if constexpr (std::is_void_v<T>) {
        return access::make<scan_result<X>>(
            scanned(operation, what, operand_of(std::forward<X>(x)), axis, first));
    } else if constexpr (std::is_same_v<T, value_of<X>>) {
        // Narrow integers wrap to the same values whether at each step or at the end.
        return array<T>(scan<void>(operation, what, std::forward<X>(x), axis, first));
    } else {
        return scan<T>(operation, what, converted<T>(std::forward<X>(x)), axis, first);
    }
}

template <class X>
auto running_extreme(const char* operation, scan_kind what, X&& x,
                     std::optional<std::int64_t> axis) {
    return access::make<array<value_of<X>>>(
        scanned(operation, what, operand_of(std::forward<X>(x)), axis, exclude_initial));
}

/// What `diff` can put at an end: an expression, a scalar, or `_` for nothing.
template <class T>
concept end_piece = operand_like<T> || std::is_same_v<T, omitted_t>;

/// `piece`, or if that is left out `x`, which adds nothing to the promotion.
template <class Piece, class X>
const auto& piece_or(const Piece& piece, const X& x) {
    if constexpr (operand_like<Piece>) {
        return piece;
    } else {
        return x;
    }
}

template <class Piece, class X>
inline constexpr operand_type piece_type =
    operand_type_of<std::conditional_t<operand_like<Piece>, Piece, X>>();

} // namespace detail

/// The running sums of `x` along `axis`; with `include_initial`, after a leading 0.
/// \badaxis \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumulative_sum(X&& x, detail::any_integer axis,
                                  scan_start first = exclude_initial) {
    return detail::scan<T>("cumulative_sum", detail::scan_kind::sum, std::forward<X>(x), axis.value,
                           first);
}

/// The running sums of `x`, which has at most one axis.
/// \throws value_error if it has more.
/// \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumulative_sum(X&& x, scan_start first = exclude_initial) {
    return detail::scan<T>("cumulative_sum", detail::scan_kind::sum, std::forward<X>(x),
                           detail::only_axis("cumulative_sum", x.shape()), first);
}

/// The running products of `x` along `axis`; with `include_initial`, after a leading 1.
/// \badaxis \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumulative_prod(X&& x, detail::any_integer axis,
                                   scan_start first = exclude_initial) {
    return detail::scan<T>("cumulative_prod", detail::scan_kind::product, std::forward<X>(x),
                           axis.value, first);
}

/// The running products of `x`, which has at most one axis.
/// \throws value_error if it has more.
/// \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumulative_prod(X&& x, scan_start first = exclude_initial) {
    return detail::scan<T>("cumulative_prod", detail::scan_kind::product, std::forward<X>(x),
                           detail::only_axis("cumulative_prod", x.shape()), first);
}

/// The running sums of all the elements of `x` in C order, on one axis. \usual \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumsum(X&& x) {
    return detail::scan<T>("cumsum", detail::scan_kind::sum, std::forward<X>(x), std::nullopt);
}

/// The running sums of `x` along `axis`. \badaxis \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumsum(X&& x, detail::any_integer axis) {
    return detail::scan<T>("cumsum", detail::scan_kind::sum, std::forward<X>(x), axis.value);
}

/// The running products of all the elements of `x` in C order, on one axis. \usual \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumprod(X&& x) {
    return detail::scan<T>("cumprod", detail::scan_kind::product, std::forward<X>(x), std::nullopt);
}

/// The running products of `x` along `axis`. \badaxis \nowait
template <class T = void, expression X>
[[nodiscard]] auto cumprod(X&& x, detail::any_integer axis) {
    return detail::scan<T>("cumprod", detail::scan_kind::product, std::forward<X>(x), axis.value);
}

/// The greatest element so far along `axis`, or NaN from the first NaN on: `np.maximum.accumulate`.
/// \badaxis \nowait
template <detail::real_expression X>
[[nodiscard]] auto cumulative_max(X&& x, detail::any_integer axis) {
    return detail::running_extreme("cumulative_max", detail::scan_kind::maximum, std::forward<X>(x),
                                   axis.value);
}

/// The same for an `x` that has at most one axis.
/// \throws value_error if it has more.
/// \nowait
template <detail::real_expression X>
[[nodiscard]] auto cumulative_max(X&& x) {
    return detail::running_extreme("cumulative_max", detail::scan_kind::maximum, std::forward<X>(x),
                                   detail::only_axis("cumulative_max", x.shape()));
}

/// The least element so far along `axis`, or NaN from the first NaN on: `np.minimum.accumulate`.
/// \badaxis \nowait
template <detail::real_expression X>
[[nodiscard]] auto cumulative_min(X&& x, detail::any_integer axis) {
    return detail::running_extreme("cumulative_min", detail::scan_kind::minimum, std::forward<X>(x),
                                   axis.value);
}

/// The same for an `x` that has at most one axis.
/// \throws value_error if it has more.
/// \nowait
template <detail::real_expression X>
[[nodiscard]] auto cumulative_min(X&& x) {
    return detail::running_extreme("cumulative_min", detail::scan_kind::minimum, std::forward<X>(x),
                                   detail::only_axis("cumulative_min", x.shape()));
}

/// Each element minus the one before it along `axis` (for bools, whether they differ), `times`
/// over. The last difference is lazy; any before it are computed now.
/// \badaxis
/// \throws value_error if `times` is negative.
/// \nowait
template <expression X>
[[nodiscard]] detail::lazy<detail::value_of<X>> diff(X&& x, detail::any_integer times = 1,
                                                     detail::any_integer axis = -1) {
    return detail::access::make<detail::lazy<detail::value_of<X>>>(
        detail::differences(detail::operand_of(std::forward<X>(x)), times.value, axis.value));
}

/// The same after `prepend` and `append` are joined to the ends of `axis`. Each is an array that
/// fits there, a scalar, or `_` for nothing. The result has their promoted type.
/// \throws shape_error if one does not fit.
/// \likewise
template <expression X, detail::end_piece Prepend, detail::end_piece Append = detail::omitted_t>
[[nodiscard]] auto diff(X&& x, detail::any_integer times, detail::any_integer axis,
                        const Prepend& prepend, const Append& append = {}) {
    constexpr detail::dtype type =
        detail::common_type(std::array{detail::operand_type_of<X>(), detail::piece_type<Prepend, X>,
                                       detail::piece_type<Append, X>});
    const detail::operand before = detail::operand_of(detail::piece_or(prepend, x));
    const detail::operand after = detail::operand_of(detail::piece_or(append, x));
    return detail::access::make<detail::lazy<detail::type_of<type>>>(
        detail::differences(detail::operand_of(std::forward<X>(x)), times.value, axis.value,
                            detail::operand_like<Prepend> ? &before : nullptr,
                            detail::operand_like<Append> ? &after : nullptr, type));
}

} // namespace kiln
