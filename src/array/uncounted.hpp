// Selections by a mask whose true elements have not been counted.
//
// The shape of `a[m]` needs a wait. So it starts as an `op::uncounted` node, whose inputs are all
// of `a` and an `op::mask` that holds `m`. An elementwise operation on such nodes with one mask
// gives another. Writing that through the same mask, or summing it, uses a `where`. Any other use
// counts first, so no such node is ever an input, or part of a statement.
#pragma once

#include <span>

#include "array/node.hpp"

namespace kiln::detail {

/// The holder of `mask`, which keeps the positions of its true elements once they are listed. Null
/// if the count cannot be put off.
node_ptr hold_mask(const node_ptr& mask);

node_ptr make_uncounted(node_ptr whole, node_ptr holder);

bool is_uncounted(const operand& value) noexcept;

/// Whether `value` has chosen from a whole of these `extents`, with the same mask as `holder`.
bool has_same_mask(const operand& value, const node& holder, const shape& extents) noexcept;

/// All the elements that an uncounted value chooses from.
operand whole_of(const operand& value);

/// The mask of an uncounted value, if a pass over all of its whole should take the place of a
/// count; otherwise null. A selection may be far smaller than its whole, so it gets only two such
/// passes.
node_ptr mask_to_reduce_under(const operand& value);

/// The chosen elements as an ordinary gather. It waits the first time. ops/indexing defines it.
node_ptr counted(const node& uncounted);

/// Makes `value` an ordinary operand.
void count_if_needed(operand& value);

/// `apply` for operands that may be uncounted.
node_ptr apply_to_any(const structure& whole, std::span<operand> operands);

/// `to_operand` without the count.
operand take_operand(operand_ref source);

} // namespace kiln::detail
