// Extents, indices and axes, from any C++ integer type.
#pragma once

#include <concepts>
#include <cstdint>

namespace kiln::detail {

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

[[noreturn]] void throw_past_int64(std::uint64_t number);

template <integer T>
constexpr bool is_past_int64(T number) noexcept {
    return number > 0 && static_cast<std::uint64_t>(number) > INT64_MAX;
}

/// Takes any integer inside braces without a narrowing error, and refuses bools and floats.
struct any_integer {
    /// An unsigned value past the int64 range is a `value_error`, since it is nearly always a
    /// negative number that has wrapped around.
    template <integer T>
    constexpr any_integer(T number) : value{static_cast<std::int64_t>(number)} {
        if (is_past_int64(number)) {
            throw_past_int64(static_cast<std::uint64_t>(number));
        }
    }

    std::int64_t value;
};

} // namespace kiln::detail
