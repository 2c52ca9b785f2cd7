// From an operand as the user wrote it to its state, its array or its graph.
#pragma once

#include "array/tree.hpp"
#include "array/view_state.hpp"

namespace kiln::detail {

/// The state that has the value of `source`, or null. It needs the graph lock for a tree.
[[gnu::always_inline]] inline view_state* state_in(const operand_ref& source) noexcept {
    return noted(
        (source.kind == operand_ref::form::tree ? source.terms->name : source.state)->get());
}

/// The value of a state that is not plain. A temporary element gives it up.
node_ptr value_in(const operand_ref& source);

/// Replaces an uncounted selection with its gather, which may wait.
void count_selection(tree& expression);

} // namespace kiln::detail
