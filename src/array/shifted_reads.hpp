// A statement that reads its destination at other places, as a stencil does, would need a copy of
// it. It takes one pass if the array moves to new storage, and the statement reads the old.
#pragma once

#include "array/view_state.hpp"
#include "ir/statement.hpp"

namespace kiln::detail {

/// Starts `move` where that is quicker than the copy. `work` has no store yet. A view that leaves
/// out a border, which is then copied, moves only if it is the statement's only output. This may
/// clear `work.may_fuse`.
void move_if_shifted(array_move& move, ir::statement& work, view_state& target, dtype type,
                     bool is_only_output);

} // namespace kiln::detail
