// Users' functions as kernel text.
#pragma once

#include <string>
#include <vector>

#include "codegen/spelling.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// The text of `call` on these values. Its function joins the helpers of `spell`, once. On vectors,
/// one that prints runs for the first `live_lanes` only, which must be an int in scope.
std::string write_call(const ir::instruction& call, std::vector<std::string> arguments,
                       speller& spell);

} // namespace kiln::detail::codegen
