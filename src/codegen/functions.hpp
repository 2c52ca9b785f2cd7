// Users' functions as kernel text.
#pragma once

#include <string>
#include <vector>

#include "codegen/meta_kernel.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// The text of `call` on these arguments. The first call of a function also adds its definition to
/// the helpers of `writer`.
std::string write_call(const ir::instruction& call, const std::vector<std::string>& arguments,
                       meta_kernel& writer);

} // namespace kiln::detail::codegen
