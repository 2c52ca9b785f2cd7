// Running expressions, for the library's own use.
#pragma once

#include "front/node.hpp"

namespace kiln::detail {

/// A new array with the values of `root`, in `context`.
view_data evaluate_in(const char* operation, context_state& context, node& root);

} // namespace kiln::detail
