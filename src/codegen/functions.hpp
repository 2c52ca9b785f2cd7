// Users' functions as kernel text.
#pragma once

#include <string>
#include <vector>

#include "codegen/meta_kernel.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// The text of `call` on these values. Its function joins the helpers of `writer`, once. On
/// vectors, one that prints runs for the first `live_lanes` only, which must be an int in scope.
std::string write_call(const ir::instruction& call, std::vector<std::string> arguments,
                       meta_kernel& writer);

} // namespace kiln::detail::codegen
