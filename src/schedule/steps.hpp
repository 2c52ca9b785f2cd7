// A statement of known extents and strides as the steps of a resident kernel.
#pragma once

#include <cstdint>
#include <span>

#include "ir/target.hpp"
#include "schedule/recipe.hpp"
#include "support/arena.hpp"

namespace kiln::detail::schedule {

struct step {
    const ir::step_kind* kind;
    const pass* values; ///< Where its scalars and gathered buffers come from; may be null.
    std::size_t first_word;
    double cost; ///< In nanoseconds.
};

struct step_plan {
    std::span<const step> steps;
    /// The rows of the steps, as in the table. In place of each buffer stands one more than the
    /// slot of the statement's operand, from whose offset the row's counts; or 0 for scratch
    /// memory.
    std::span<const std::uint32_t> words;
    std::int64_t scratch_bytes = 0;
    std::int64_t work_items = 0; ///< The most that a step can use, in the GPU form.
    double cost = 0;
    bool is_wide = false;           ///< Some step needs more than one work-group.
    bool reduces_in_place = false;  ///< A reduction writes straight to the destination.
    const char* obstacle = nullptr; ///< Why a resident kernel should not run it.
};

/// Plans the statement with these operands, whose offsets are 0. If it `is_staged`, its values go
/// through scratch memory, so that it may overlap itself, and it has all its steps whatever the
/// obstacle. The plan points into `memory`.
step_plan plan_steps(const recipe& formula, std::span<const ir::strided_operand> operands,
                     const ir::target& device, bool is_staged, arena& memory);

} // namespace kiln::detail::schedule
