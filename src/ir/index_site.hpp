// Where a kernel checks an index, and the message for one that is out of range.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <kiln/shape.hpp>

#include "support/text.hpp"

namespace kiln::detail::ir {

/// The operations that take index arrays.
enum class index_user : std::uint8_t { index, take, take_along_axis, add_at, searchsorted };

inline const char* name_of(index_user operation) noexcept {
    static constexpr std::array names{"index", "take", "take_along_axis", "add_at", "searchsorted"};
    return names[static_cast<std::size_t>(operation)];
}

/// The operation and the axis that an index is checked for. A kernel gets them packed into one
/// scalar, so they are no part of the formula.
struct index_site {
    static constexpr int flattened = max_ndim; ///< As `axis`: the index counts all elements.

    index_user operation;
    int axis;
    bool is_uint64; ///< What looks negative as an int64 is then too large.

    [[nodiscard]] std::int64_t packed() const noexcept {
        return 64 * static_cast<std::int64_t>(operation) + 2 * std::int64_t{axis} +
               (is_uint64 ? 1 : 0);
    }

    static index_site unpack(std::int64_t bits) noexcept {
        return {static_cast<index_user>(bits / 64), static_cast<int>(bits % 64 / 2), bits % 2 != 0};
    }

    [[nodiscard]] std::string message(std::int64_t index, std::int64_t extent) const {
        return concat(name_of(operation), ": ",
                      is_uint64 ? concat(static_cast<std::uint64_t>(index)) : concat(index),
                      " in an index array is out of range for ",
                      axis == flattened ? "the flattened array" : concat("axis ", axis),
                      " of extent ", extent);
    }
};

/// Each queue has a buffer of its own, which starts as zeros. It holds the log of faults, and then
/// the counters by which the work-groups of a grid wait for each other.
struct queue_buffer {
    static constexpr int grid_counters = 129 * 1024; ///< In bytes from the start.
    static constexpr int bytes = grid_counters + 256;
};

} // namespace kiln::detail::ir
