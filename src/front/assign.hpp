// Running expressions, for the library's own use.
#pragma once

#include "front/node.hpp"

namespace kiln::detail {

/// A new array with the values of `root`, in `context`.
view_data evaluate_in(const char* operation, context_state& context, node& root);

/// Reading an expression that has no elements still compiles it, so that no other size does.
void prepare_to_read(const operand& empty);

/// Throws `value_error` if a write to `target` would be lost.
void check_writable(const char* operation, const view_data& target);

/// Throws `shape_error` unless `value` broadcasts to `target`, the shape of a `kind` such as "a
/// view". As in NumPy, the value may also have extra leading axes of extent 1.
void check_fits(const char* operation, const shape& value, const shape& target, const char* kind);

} // namespace kiln::detail
