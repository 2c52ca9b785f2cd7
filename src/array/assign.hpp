// Running expressions, for the library's own use.
#pragma once

#include "array/node.hpp"
#include "ir/statement.hpp"

namespace kiln::detail {

/// Where a statement writes.
struct destination {
    dtype type;
    const view_data* data;
    view_ref* resizable; ///< Set for an array, which takes on its value's shape.
    /// That of `data`, if the user has it. Live expressions then keep their values.
    view_state* state = nullptr;
};

/// All reads precede all writes. The `owner` of each value counts as the statement's own.
void assign(std::span<const destination> targets, std::span<const operand> values);

/// Runs a graph that ends in a scatter of `values` into `target`. The caller's one reference to it
/// is the statement's own. False, with nothing written, if it is too large for one kernel.
bool try_scatter(context_state& context, node& root, const view_data& target);

/// A new array with the values of `root`, in `context`. `own` has an entry for each of the caller's
/// references that dies with the statement.
view_data evaluate_in(const char* operation, context_state& context, node& root,
                      std::span<node* const> own = {});

/// Writes `root` to a new array, without looking for parts that are worth keeping.
void compute(context_state& context, node& root, const view_data& result,
             std::span<node* const> own = {});

/// Reading an expression that has no elements still compiles it, so that no other size does.
void prepare_to_read(const operand& empty);

/// Throws `value_error` if a write to `target` would be lost.
void check_writable(const char* operation, const view_data& target);

/// Throws `shape_error` unless `value` broadcasts to `target`, the shape of a `kind` such as "a
/// view". As in NumPy, the value may also have extra leading axes of extent 1.
void check_fits(const char* operation, const shape& value, const shape& target, const char* kind);

} // namespace kiln::detail
