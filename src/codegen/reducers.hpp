// The functions with which a kernel starts, merges and folds one reduction's values.
#pragma once

#include <string>

#include "codegen/meta_kernel.hpp"
#include "ir/target.hpp"

namespace kiln::detail::codegen {

/// For a `reduction` of values of `type`, in a statement's own program or in a resident one.
std::string write_reducer(op reduction, dtype type, const std::string& name, meta_kernel& writer,
                          const ir::target& device, bool is_resident);

} // namespace kiln::detail::codegen
