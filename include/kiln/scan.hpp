// Running sums and products along an axis, and differences, which undo a running sum.
#pragma once

#include <cstdint>
#include <optional>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// Whether a cumulative result starts with the value for no elements: 0 or 1.
enum class initial : std::uint8_t { exclude, include };
inline constexpr initial include_initial = initial::include;

namespace detail {

enum class scan_kind : std::uint8_t { sum, product };

/// As in NumPy, bools and integers accumulate in 64 bits.
constexpr dtype scan_type(dtype type) {
    return is_inexact(type) ? type : integer_type(8, kind_of(type) != kind::unsigned_integer);
}

template <class X>
using scan_result = array<type_of<scan_type(dtype_of<value_of<X>>)>>;

/// With no axis, it scans the elements in C order.
view_data scanned(const char* operation, scan_kind what, const operand& value,
                  std::optional<std::int64_t> axis, initial first);
/// No axis, or a `value_error` if there are several to choose from.
std::optional<std::int64_t> only_axis(const char* operation, const shape& extents);
node_ptr differences(const operand& value, std::int64_t times, std::int64_t axis);

template <class X>
scan_result<X> scan(const char* operation, scan_kind what, const X& x,
                    std::optional<std::int64_t> axis, initial first = initial::exclude) {
    return access::make<scan_result<X>>(scanned(operation, what, operand_of(x), axis, first));
}

} // namespace detail

/// The running sums of `x` along `axis`; with `include_initial`, after a leading 0.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumulative_sum(const X& x, detail::any_integer axis,
                                                    initial first = initial::exclude) {
    return detail::scan("cumulative_sum", detail::scan_kind::sum, x, axis.value, first);
}

/// The running sums of `x`, which has at most one axis.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumulative_sum(const X& x, initial first = initial::exclude) {
    return detail::scan("cumulative_sum", detail::scan_kind::sum, x,
                        detail::only_axis("cumulative_sum", x.shape()), first);
}

/// The running products of `x` along `axis`; with `include_initial`, after a leading 1.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumulative_prod(const X& x, detail::any_integer axis,
                                                     initial first = initial::exclude) {
    return detail::scan("cumulative_prod", detail::scan_kind::product, x, axis.value, first);
}

/// The running products of `x`, which has at most one axis.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumulative_prod(const X& x, initial first = initial::exclude) {
    return detail::scan("cumulative_prod", detail::scan_kind::product, x,
                        detail::only_axis("cumulative_prod", x.shape()), first);
}

/// The running sums of all the elements of `x` in C order, on one axis.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumsum(const X& x) {
    return detail::scan("cumsum", detail::scan_kind::sum, x, std::nullopt);
}

/// The running sums of `x` along `axis`.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumsum(const X& x, detail::any_integer axis) {
    return detail::scan("cumsum", detail::scan_kind::sum, x, axis.value);
}

/// The running products of all the elements of `x` in C order, on one axis.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumprod(const X& x) {
    return detail::scan("cumprod", detail::scan_kind::product, x, std::nullopt);
}

/// The running products of `x` along `axis`.
template <expression X>
[[nodiscard]] detail::scan_result<X> cumprod(const X& x, detail::any_integer axis) {
    return detail::scan("cumprod", detail::scan_kind::product, x, axis.value);
}

/// Each element minus the one before it along `axis` (for bools, whether they differ), `times`
/// over. The last difference is lazy; any before it are computed now.
template <expression X>
[[nodiscard]] expr<detail::value_of<X>> diff(const X& x, detail::any_integer times = 1,
                                             detail::any_integer axis = -1) {
    return detail::access::make<expr<detail::value_of<X>>>(
        detail::differences(detail::operand_of(x), times.value, axis.value));
}

} // namespace kiln
