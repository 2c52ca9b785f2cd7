// Extents, indices and axes, from any C++ integer type.
#pragma once

#include <concepts>
#include <cstdint>

namespace kiln::detail {

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

/// Takes any integer inside braces without a narrowing error, and refuses bools and floats.
struct any_integer {
    /// Unsigned values past the int64 range saturate, so that they never pass for negative ones.
    template <integer T>
    constexpr any_integer(T number) noexcept
        : value{number > 0 && static_cast<std::uint64_t>(number) > INT64_MAX
                    ? INT64_MAX
                    : static_cast<std::int64_t>(number)} {}

    std::int64_t value;
};

} // namespace kiln::detail
