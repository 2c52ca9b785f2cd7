// The programs that run many statements in one launch.
#pragma once

#include <span>

#include "codegen/generator.hpp"
#include "ir/batch.hpp"

namespace kiln::detail::codegen {

/// The scalars of the entry point `rolled`. Its operands are the variables, and its one buffer is
/// the table of rounds.
enum rolled_scalar : int { first_round, rounds, last_saves, rolled_scalars };

/// The program of a fused batch. It has the ordinary entry points for `joined`, which is one round
/// of `repeated`, and then the entry point `rolled`.
program_text generate(const ir::period& repeated, const ir::formula& joined,
                      const ir::target& device);

/// The order of the arguments of the entry point `resident`. The buffers come last.
enum resident_argument : int {
    step_table,
    first_step,
    step_count,
    is_grid,
    fault_log,
    first_check,
    first_buffer
};

/// The program of a resident batch whose steps are of these kinds.
program_text generate(std::span<const ir::step_kind* const> kinds, const ir::target& device);

} // namespace kiln::detail::codegen
