// Users' functions in formulas.
//
// A `call` has one input: its only argument, or an `arguments` instruction, which pairs the
// arguments before the last with the last. An `arguments` has no value, so it must stay in the
// same kernel as its call. The call's slot is the `id` of its definition.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/statement.hpp"

namespace kiln::detail::ir {

/// Immutable. There is one for each different text, and it lasts as long as the process.
struct function_definition {
    std::string name;
    std::string body;
    std::string preamble;
    dtype result;
    std::vector<dtype> parameters;
    /// Odd if the function prints. It depends on the order of definition, so it must never appear
    /// in a program's text.
    std::int32_t id = 0;
    /// An estimate of the number of operations in the text, for `length_of`.
    std::size_t length = 0;
};

/// The one definition with these contents. `id` and `length` are filled in.
const function_definition& intern(function_definition wanted);

const function_definition& function_of(const instruction& call);

/// The values that `operation` takes, which for a call are all its arguments in order.
std::vector<int> values_read(std::span<const instruction> code, const instruction& operation);

/// The number of instructions, with each call counted by its function's length.
std::size_t length_of(const formula& code);

} // namespace kiln::detail::ir
