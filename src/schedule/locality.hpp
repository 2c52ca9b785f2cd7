// Whether statements of one shape share elements only at the same index.
#pragma once

#include <array>
#include <cstdint>

#include "schedule/pattern.hpp"

namespace kiln::detail::schedule {

/// The uses of one buffer. They are local if any two, of which one writes, reach either the same
/// element at every index or no common element. A work-item then never meets another's elements.
class buffer_uses {
public:
    /// Returns false if the uses may no longer be local.
    bool add(const pattern::operand& operand, std::int64_t offset);

private:
    struct use {
        const pattern::operand* operand;
        std::int64_t offset;
        bool writes;
    };

    [[nodiscard]] bool are_evenly_apart() const noexcept;
    [[nodiscard]] bool is_apart_from_others(const use& one) const;

    // A few uses are compared in pairs. A loop over rows or columns makes too many for that, but
    // they are all shifts of one layout.
    std::array<use, 16> listed_{};
    std::size_t listed_count_ = 0;
    bool is_list_whole_ = true;
    bool is_written_ = false;
    bool are_all_shifts_ = true;
    std::int64_t lowest_ = 0;
    std::int64_t highest_ = 0;
    std::int64_t spacing_ = 0; ///< Divides the distance between any two.
};

inline bool ranges_meet(const ir::footprint& first, std::int64_t first_offset,
                        const ir::footprint& second, std::int64_t second_offset) noexcept {
    return first.first + first_offset <= second.last + second_offset &&
           second.first + second_offset <= first.last + first_offset;
}

/// Whether both have the same type, and the same strides once they are broadcast.
bool is_shift_of(const pattern::operand& first, const pattern::operand& second) noexcept;

/// Whether two of one type share an element. It is exact, unless the search would take too long.
bool share_elements(const pattern::operand& first, std::int64_t first_offset,
                    const pattern::operand& second, std::int64_t second_offset);

/// Whether they share an element, other than one for one.
bool are_entangled(const pattern::operand& first, std::int64_t first_offset,
                   const pattern::operand& second, std::int64_t second_offset);

} // namespace kiln::detail::schedule
