// Integer helpers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace kiln::detail {

/// Holds every int64 and uint64, and their sums and differences.
__extension__ using wide_int = __int128;

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
    return divide_up(value, multiple) * multiple;
}

constexpr std::int64_t round_down(std::int64_t value, std::int64_t multiple) {
    return value - value % multiple;
}

/// The nearest power of two on each side of `value`, and at least 1.
constexpr std::int64_t power_above(std::int64_t value) {
    return static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(value < 1 ? 1 : value)));
}

constexpr std::int64_t power_below(std::int64_t value) {
    return static_cast<std::int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(value < 1 ? 1 : value)));
}

} // namespace kiln::detail
