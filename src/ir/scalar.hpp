// Scalars on their way to a kernel.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <string>

#include <kiln/detail/operand.hpp>

#include "support/arithmetic.hpp"

namespace kiln::detail::ir {

/// One element as it lies in memory, in the first `size_of(type)` bytes.
using element_bytes = std::array<std::byte, 16>;

/// Calls `function` with a value of the C++ type that `type` stands for.
template <std::size_t Position = 0, class Function>
decltype(auto) visit_type(dtype type, Function&& function) {
    if constexpr (Position + 1 < std::tuple_size_v<element_types>) {
        if (static_cast<std::size_t>(type) != Position) {
            return visit_type<Position + 1>(type, std::forward<Function>(function));
        }
    }
    return function(std::tuple_element_t<Position, element_types>{});
}

/// The limits of an integer type, or of bool.
wide_int lowest_of(dtype type);
wide_int highest_of(dtype type);

/// The value of a bool or integer scalar.
wide_int integer_of(const scalar& value);
/// The value of any scalar, or its real part.
inline double real_of(const scalar& value) noexcept {
    if (is_inexact(value.type)) {
        return std::bit_cast<double>(value.bits);
    }
    return is_signed_integer(value.type)
               ? static_cast<double>(static_cast<std::int64_t>(value.bits))
               : static_cast<double>(value.bits);
}
std::complex<double> complex_of(const scalar& value);
/// A scalar for any value that an int64 or a uint64 holds.
scalar integer_scalar(wide_int value);

/// Whether the two are the same number. A NaN is itself, and -0.0 is not 0.0.
bool same_number(const scalar& first, const scalar& second);

/// `value` as an element of `type`. A float is truncated to an integer. Throws `value_error` if it
/// is out of an integer type's range, or if an imaginary part would be lost.
element_bytes encode(const char* operation, const scalar& value, dtype type);
scalar decode(const element_bytes& bytes, dtype type);

/// The double with the fewest decimal digits that rounds to `value`.
double shortest_decimal(half value);

std::string to_text(const scalar& value);

} // namespace kiln::detail::ir
