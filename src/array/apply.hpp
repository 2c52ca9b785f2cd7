// Building an operation's node from typed operands.
#pragma once

#include <span>

#include "array/node.hpp"

namespace kiln::detail {

inline operand operand_of(const node_ptr& expression) noexcept {
    return {.type = {expression->type}, .expression = expression.get()};
}

/// `apply` for the library's own expressions, on nodes and C++ scalars.
template <class... Operands>
node_ptr combine(op code, const Operands&... operands) {
    return detail::apply(code, std::array{operand_of(operands)...});
}

/// The last instruction of `whole`.
node_ptr apply(const structure& whole, std::span<const operand> operands);

/// Some operations take any integer scalar, also one that the array's type cannot hold. They stay
/// in that type, and so one shape, by adjusting their scalars on the host. Returns null for the
/// other operations and operands.
node_ptr apply_with_any_integer(op code, std::span<const operand> operands, dtype computed);

} // namespace kiln::detail
