// A user's function of floats, written again for vectors.
#pragma once

#include <string>

#include "codegen/meta_kernel.hpp"
#include "ir/function.hpp"

namespace kiln::detail::codegen {

/// The body of `function` on vectors of the meta_kernel's width, or nothing unless it surely means
/// the same there: it has one floating type, and only assignments, `+ - * /` and mathematical
/// built-ins. PoCL's scalar `exp` and its kin are many times slower than the vector ones.
std::string widened_body(const ir::function_definition& function, meta_kernel& writer);

} // namespace kiln::detail::codegen
