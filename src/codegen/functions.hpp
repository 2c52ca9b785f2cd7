// Users' functions as kernel text.
#pragma once

#include <string>
#include <vector>

#include "codegen/meta_kernel.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// The text of `call` on these values. Its function joins the helpers of `writer`, once.
std::string write_call(const ir::instruction& call, std::vector<std::string> arguments,
                       meta_kernel& writer);

} // namespace kiln::detail::codegen
