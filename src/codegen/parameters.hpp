// The parameter lists of generated kernels.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/names.hpp"

namespace kiln::detail::codegen {

using role = parameter::role;

/// Appends the parameters that stand for the operands, buffers and scalars of `code`. After each
/// operand's offset, `add_strides` is called with its slot and its name.
void add_value_parameters(std::vector<parameter>& list, const ir::formula& code,
                          const value_names& names,
                          const std::function<void(int, const std::string&)>& add_strides);

/// The launch's parameters first, then a line for each operand and each scalar.
std::string declarations(const std::vector<parameter>& parameters);

} // namespace kiln::detail::codegen
