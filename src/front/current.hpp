// Which context new arrays go to.
#pragma once

#include <kiln/detail/operand.hpp>

#include "exec/context_state.hpp"

namespace kiln::detail {

/// `preferred`, or this thread's current context if that is null.
context_state& context_or_current(context_state* preferred = nullptr);

/// A new array's data, uninitialised.
view_data allocate_array(const char* operation, context_state& context, dtype type,
                         const shape& extents);

} // namespace kiln::detail
