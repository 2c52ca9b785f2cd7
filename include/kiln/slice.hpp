// What goes between an array's parentheses, besides integers.
#pragma once

#include <cstdint>
#include <utility>

#include <kiln/detail/dtype.hpp>
#include <kiln/detail/integer.hpp>

namespace kiln {

template <detail::element T>
class param;

namespace detail {

struct omitted_t {};
struct newaxis_t {};
struct ellipsis_t {};

/// An array or an expression of integers. As a bound it must have one element, which is read as
/// `item()` reads it.
template <class X>
concept device_integer = integer<decltype(std::declval<const X&>().item())>;

/// A `param` of integers. As a bound it has its present value.
template <class X>
concept integer_param =
    std::same_as<X, param<typename X::value_type>> && integer<typename X::value_type>;

/// Throws `value_error` inside `record`, whose replays cannot change a shape.
void check_param_as_bound();

/// A slice's start, stop or step, which may be left out.
struct slice_bound {
    constexpr slice_bound(omitted_t /*unused*/ = {}) noexcept {}

    template <integer T>
    constexpr slice_bound(T number) : value{any_integer{number}.value}, given{true} {}

    template <device_integer X>
    slice_bound(const X& x) : slice_bound{x.item()} {}
    template <integer_param X>
    slice_bound(const X& x) : slice_bound{x.value()} {
        check_param_as_bound();
    }

    std::int64_t value = 0;
    bool given = false;
};

/// A stop may also be `SIZE_MAX`, which means the end, as `std::string::npos` does.
struct slice_stop : slice_bound {
    constexpr slice_stop(omitted_t /*unused*/ = {}) noexcept {}
    constexpr slice_stop(slice_bound bound) noexcept : slice_bound{bound} {}
    template <device_integer X>
    slice_stop(const X& x) : slice_stop{x.item()} {}
    template <integer_param X>
    slice_stop(const X& x) : slice_bound{x} {}

    template <integer T>
    constexpr slice_stop(T number)
        : slice_bound{number > 0 && static_cast<std::uint64_t>(number) == UINT64_MAX
                          ? slice_bound{INT64_MAX}
                          : slice_bound{number}} {}
};

struct subscript;

} // namespace detail

/// A whole axis, or a bound that is left out: NumPy's `:` and `None`.
inline constexpr detail::omitted_t _{};
/// Inserts an axis of extent 1.
inline constexpr detail::newaxis_t newaxis{};
/// As many whole axes as the other indices leave: NumPy's `...`.
inline constexpr detail::ellipsis_t ellipsis{};

/// Python's `slice`: `slice(2, 8)` is `2:8`, `slice(_, _, -1)` is `::-1`, `slice(3)` is `:3`.
/// Bounds past the ends are clipped, and a stop of `SIZE_MAX` means the end.
///
/// A bound may also be an integer `param`, except in a recording, or an integer value on the
/// device. Such a value is read as by `item()`, which waits.
class slice {
public:
    constexpr slice() noexcept = default;
    /// `:stop`.
    constexpr explicit slice(detail::slice_stop stop) noexcept : stop_{stop} {}
    /// `start:stop:step`, where `_` leaves one out.
    constexpr slice(detail::slice_bound start, detail::slice_stop stop,
                    detail::slice_bound step = {}) noexcept
        : start_{start}, stop_{stop}, step_{step} {}

private:
    friend struct detail::subscript;

    detail::slice_bound start_;
    detail::slice_stop stop_;
    detail::slice_bound step_;
};

} // namespace kiln
