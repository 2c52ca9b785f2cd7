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

/// Defines `$parameters`, which lists the launch's own and then has a line for each operand and
/// each scalar. It also defines the placeholders with which a CPU kernel passes them on to its
/// body.
void define_entry(meta_kernel& writer, const entry_point& entry);

} // namespace kiln::detail::codegen
