// The parameter lists of generated kernels.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/meta_kernel.hpp"
#include "codegen/names.hpp"

namespace kiln::detail::codegen {

using role = parameter::role;

/// Appends the parameters that stand for the operands, buffers and scalars of `code`. After each
/// operand's offset, `add_strides` is called with its slot and its name.
void add_value_parameters(std::vector<parameter>& list, const ir::formula& code,
                          const value_names& names,
                          const std::function<void(int, const std::string&)>& add_strides);

/// Defines `$parameters`, with the launch's first and then a line for each operand and each scalar,
/// and what the CPU form needs to pass them on.
void define_entry(meta_kernel& writer, const entry_point& entry);

} // namespace kiln::detail::codegen
