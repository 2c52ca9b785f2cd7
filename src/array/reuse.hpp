// Keeps laziness from costing more than evaluating each step would have. A node that is evaluated
// here turns into a load of its result, for every expression that shares it. Each rule depends on
// structure and on the order of use, and never on a size or a value, so compile counts repeat.
#pragma once

#include <span>

#include "array/node.hpp"

namespace kiln::detail {

/// To be called before each statement. It evaluates the reductions, and the long named expressions,
/// that an earlier statement has computed already. A product of matrices is too dear to compute
/// twice, so it is evaluated unless it is the statement's own and its only reduction. `roots` has
/// an entry for each reference that the statement holds.
void evaluate_repeats(std::span<node* const> roots);

/// Whether a graph is a stencil, and too long to copy. A short one is quicker than a temporary.
constexpr bool would_multiply(int shift_count, int weight) noexcept {
    return shift_count >= 2 && weight >= 12;
}

/// What to slice or gather in place of `source`. A graph that holds several shifted copies of
/// others is evaluated, since copying it again would multiply them.
node_ptr ready_to_shift(node& source);
/// Notes that `copy` was sliced or gathered from `source`.
void count_shift(node& copy, const node& source);

/// Notes a new reduction or gather. Its result may be far smaller than the arrays that it reads,
/// so evaluating it is often the cheapest way to keep its value.
void watch_condensed(node& made);

/// Evaluates those of them that read `memory`, other than the statement's `own` and the reductions
/// that have been used. Those may never be needed again, and can be larger than their operands.
void evaluate_condensed_readers(const storage& memory, std::span<node* const> own);

/// Lets an expression with reductions keep the `result` that was computed for the host.
void keep_result(node& root, const view_data& result);

} // namespace kiln::detail
