// Taking the reductions out of a statement that one program cannot hold.
#pragma once

#include "plan/split.hpp"

namespace kiln::detail::plan {

/// Pieces that each leave a reduction's result in a temporary, and a last piece with no
/// reductions. Only that one writes a destination. A piece with no reduction may need splitting.
split_statement hoist_reductions(const ir::statement& whole, const ir::target& device);

} // namespace kiln::detail::plan
