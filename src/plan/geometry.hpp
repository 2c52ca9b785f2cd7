// How a launch spreads an iteration over work-items.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/target.hpp"
#include "plan/iteration.hpp"

namespace kiln::detail::plan {

struct geometry {
    std::array<std::size_t, 3> global{1, 1, 1};
    std::array<std::size_t, 3> local{1, 1, 1};
    unsigned dimensions = 1;
    /// `strided`: how far apart a work-item's elements are, along x and y.
    /// `tiled`: a tile's width and height.
    std::array<std::int32_t, 2> step{};
    /// `strided`: idle work-items before each row, which put the others on whole cache lines.
    std::int32_t lead = 0;
    /// `tiled`: the scratch memory that one work-item has for one operand, and that of them all.
    std::int32_t slot_bytes = 0;
    std::int64_t scratch_bytes = 0;
};

/// Puts the axes in the order that suits the kernels, and picks the entry point.
ir::entry arrange(iteration& loops, std::span<const ir::strided_operand> operands,
                  const ir::blocking& sizes, const ir::target& device);

/// Offsets that differ by a multiple of this power of two give the same entry point and launch.
std::int64_t offset_period(const ir::target& device) noexcept;

/// Does what `arrange` does, for the rounds of a fused batch.
ir::entry arrange_rounds(iteration& loops, const ir::target& device);

/// The launch of `rolled` in the CPU form, for a narrow piece. A work-item takes pieces of rows.
geometry spread_rounds(const iteration& loops, std::int64_t rounds, const ir::target& device);

/// The launch for a narrow piece of loops that have been arranged. `group_limit` is the largest
/// work-group that the kernel allows.
geometry spread(ir::entry kernel, const iteration& loops,
                std::span<const ir::strided_operand> operands, const ir::blocking& sizes,
                const ir::target& device, int group_limit);

} // namespace kiln::detail::plan
