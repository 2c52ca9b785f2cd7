// The reduction behind `dot`, for the library's own use.
#pragma once

#include "front/node.hpp"

namespace kiln::detail {

/// The sum of `x * y` along `axis`, in their common type.
node_ptr contract(const char* operation, const node_ptr& x, const node_ptr& y, int axis);

} // namespace kiln::detail
