// What a program calls each value, and the one-line formula that says what it computes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// One name for each instruction.
using value_names = std::vector<std::string>;

/// `x0` for arrays, `s0` for scalars, `i0` for positions, `b0` for buffers, `t0` for steps,
/// `r0` for reductions, `y0` for their results and `out0` for destinations. Tags are ignored.
value_names automatic_names(const ir::formula& code);

/// The same with tags. `untagged_source` is the program under automatic names: a tag that would
/// clash with anything in it, or with OpenCL C itself, gets a prefix.
value_names tagged_names(const ir::formula& code, std::string_view untagged_source);

/// Assignments such as `t0 = exp(x0 * s0)` and `out0 = (t0 * t0) + t0`.
std::vector<std::string> assignments(const ir::formula& code, const value_names& names);

/// The formula in one line, with its types, for messages.
std::string describe(const ir::formula& code, const value_names& names);

} // namespace kiln::detail::codegen
