// A user's function of floats, written again for vectors.
#pragma once

#include <string>

#include "codegen/spelling.hpp"
#include "ir/function.hpp"

namespace kiln::detail::codegen {

/// The body of `function` on vectors of the speller's width, or nothing unless it surely means the
/// same there: it has one floating type, and only assignments, `+ - * /` and mathematical
/// built-ins. PoCL's scalar `exp` and its kin are many times slower than the vector ones.
std::string widened_body(const ir::function_definition& function, speller& spell);

} // namespace kiln::detail::codegen
