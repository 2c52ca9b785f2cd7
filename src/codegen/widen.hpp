// A user's function of floats, written again for vectors.
#pragma once

#include <string>

#include "codegen/meta_kernel.hpp"
#include "ir/function.hpp"

namespace kiln::detail::codegen {

/// The body of `function` for vectors of the writer's width, which is worth having because PoCL's
/// scalar `exp` and its kin are many times slower than the vector ones. The result is empty unless
/// the body surely means the same on vectors: it must have one floating type, and only assignments,
/// `+ - * /` and mathematical built-ins.
std::string widened_body(const ir::function_definition& function, meta_kernel& writer);

} // namespace kiln::detail::codegen
