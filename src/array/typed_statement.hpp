// The warm path of a typed statement. Its type leads to the statement that was flattened the first
// time, and its layouts to a prepared launch, so it builds no graph, hashes nothing and plans
// nothing. Each function returns false, with nothing done, where a graph is needed: for a reduction
// or a gather, to preserve a live expression, to record, or to report a mistake.
#pragma once

#include "array/assign.hpp"

namespace kiln::detail {

bool try_typed_assign(const destination& target, const operand_ref& value);
/// `whole` is the operation on the two.
bool try_typed_update(const structure& whole, const destination& target, const operand_ref& value);
bool try_typed_evaluate(const operand_ref& value, dtype type, view_data& result);

} // namespace kiln::detail
