// The functions with which a kernel starts, merges and folds one reduction's values.
#pragma once

#include <string>

#include "codegen/spelling.hpp"
#include "ir/statement.hpp"

namespace kiln::detail::codegen {

/// Whether the reduction gives an element's number rather than a value.
constexpr bool is_numbered(op code) noexcept { return code == op::argmin || code == op::argmax; }

/// For the reduction at `position`. In the CPU form, that includes the fold of a tile.
std::string write_reducer(const ir::formula& code, int position, const std::string& name,
                          speller& spell, bool cpu_form);

} // namespace kiln::detail::codegen
