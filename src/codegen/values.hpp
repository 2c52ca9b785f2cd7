// The arithmetic of a program: the function `compute`, which the skeletons call for each element.
#pragma once

#include <string>
#include <vector>

#include "codegen/generator.hpp"
#include "codegen/meta_kernel.hpp"
#include "codegen/names.hpp"

namespace kiln::detail::codegen {

struct compute_function {
    std::string definition;
    /// A call that takes each operand from the variable `<name>_value`.
    std::string call;
};

compute_function write_compute(const ir::formula& code, const value_names& names,
                               meta_kernel& writer, std::string_view function = "compute");

/// Like `write_compute`, but only for the instructions `stores` and those that they need.
compute_function write_cone(const ir::formula& code, const value_names& names,
                            std::vector<int> stores, meta_kernel& writer,
                            std::string_view function);

/// The text in the table of operations for `code` on values of `type`.
const char* spelling_of(op code, dtype type);

/// What a kernel must take, besides operands and scalars, for `compute` to gather and scatter.
std::vector<parameter> buffer_parameters(const ir::formula& code, const value_names& names);

} // namespace kiln::detail::codegen
