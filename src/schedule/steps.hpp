// A statement of known extents and strides as the steps of a resident work-group.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "schedule/recipe.hpp"

namespace kiln::detail::schedule {

/// The place of one operand in a step.
struct step_operand {
    static constexpr int in_scratch = -1;

    int source; ///< The statement's operand, from whose offset `walk` counts; or `in_scratch`.
    std::array<std::int32_t, 4> walk; ///< The offset and three strides, in elements.
};

struct step {
    const ir::step_kind* kind;
    const pass* values; ///< Where its scalars and gathered buffers come from; may be null.
    /// A map's width, height and elements. A fold's blocks, 1, and the elements in each block.
    std::array<std::int32_t, 3> extents;
    std::vector<step_operand> operands;
};

/// What some steps take, in nanoseconds, in each kernel form.
struct step_cost {
    double gpu = 0;
    double cpu = 0;
};

struct step_plan {
    std::vector<step> reductions;
    std::vector<step> direct; ///< Computes and stores.
    std::vector<step>
        staged; ///< The same through scratch memory, if the statement overlaps itself.
    /// A smaller destination is computed many times over, or one step cannot do all.
    bool is_always_staged = false;
    std::int64_t scratch_bytes = 0;
    std::int64_t work_items = 0; ///< The most that a step can use, in the GPU form.
    step_cost cost;              ///< Without any staging that an overlap may need.
};

/// Plans the non-empty statement with these operands, whose offsets are 0. Returns null, or why
/// one work-group cannot run it.
const char* plan_steps(const recipe& formula, std::span<const ir::strided_operand> operands,
                       step_plan& result);

} // namespace kiln::detail::schedule
