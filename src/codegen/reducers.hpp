// The functions with which a kernel starts, merges and folds one reduction's values.
#pragma once

#include <string>

#include "codegen/meta_kernel.hpp"
#include "ir/target.hpp"

namespace kiln::detail::codegen {

/// The text of those functions for a `reduction` of values of `type`. Their names start with
/// `name`. A resident program needs other ones than a statement's own program.
std::string write_reducer(op reduction, dtype type, const std::string& name, meta_kernel& writer,
                          const ir::target& device, bool is_resident);

} // namespace kiln::detail::codegen
