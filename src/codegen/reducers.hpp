// The functions with which a kernel starts, merges and folds one reduction's values.
#pragma once

#include <string>

#include "codegen/meta_kernel.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// For the reduction at `position`. In the CPU form, that includes the fold of a tile.
std::string write_reducer(const ir::formula& code, int position, const std::string& name,
                          meta_kernel& writer, bool cpu_form);

} // namespace kiln::detail::codegen
