// Adding values at addresses that may repeat, for the library's own use.
#pragma once

#include "ir/statement.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail {

/// Adds each of `values` to the element of `target` at its address, and drops those whose address
/// is negative. `addresses` is a new int64 array. `values` is contiguous, of the target's type,
/// which is not bool, and has one element in all or one for each address.
void accumulate(context_state& context, const ir::buffer_operand& target,
                const view_data& addresses, const view_data& values);

} // namespace kiln::detail
