// Arguments such as a filter's taps, which may be on the device or on the host.
#pragma once

#include <array>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <kiln/creation.hpp>

namespace kiln::detail {

/// An expression, or a host range of numbers.
template <class T>
concept listed = expression<T> || host_range<const T&>;

template <class T>
concept listed_or_scalar = operand_like<T> || listed<T>;

/// The default for a `listed` parameter, which lets it take braces.
using braced = std::initializer_list<double>;

/// A new array for a host range, and anything else as it is.
template <listed_or_scalar X>
decltype(auto) on_device(const X& x) {
    if constexpr (operand_like<X>) {
        return x;
    } else {
        return kiln::asarray(x);
    }
}

/// The type that these promote to, once they are on the device.
template <listed_or_scalar... X>
inline constexpr dtype promoted_type =
    common_type(std::array{operand_type_of<decltype(on_device(std::declval<const X&>()))>()...});

template <class T>
concept real_listed = listed<T> && !is_complex(promoted_type<T>);

template <class T>
concept real_listed_or_scalar = listed_or_scalar<T> && !is_complex(promoted_type<T>);

/// `type`, or double for bools and integers.
constexpr dtype inexact_type(dtype type) { return is_inexact(type) ? type : dtype::float64; }

} // namespace kiln::detail
