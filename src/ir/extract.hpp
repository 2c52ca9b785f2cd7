// Copying a part of one statement into another.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "ir/statement.hpp"

namespace kiln::detail::ir {

using position_test = std::function<bool(int position)>;

/// The positions of `roots` and of all that they need, in order. The inputs of an instruction for
/// which `stops` is true are not followed.
std::vector<int> cone_of(const formula& code, std::vector<int> roots,
                         const position_test& stops = {});

/// Appends the cone of `roots` to `part`, with its tags, operands and scalars. Where an instruction
/// `is_replaced`, `replace` appends something else, such as the load of a temporary, and returns
/// its position. The result maps positions in `whole` to those in `part`.
std::map<int, int> extract(const statement& whole, std::vector<int> roots, statement& part,
                           const position_test& is_replaced,
                           const std::function<int(int position)>& replace);

/// Makes each operand, buffer and scalar its own `source`, so that the parts can be traced back.
void number_sources(statement& whole) noexcept;

} // namespace kiln::detail::ir
