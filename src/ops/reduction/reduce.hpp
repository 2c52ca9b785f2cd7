// Reductions for the library's own use.
#pragma once

#include <kiln/reductions.hpp>

#include "array/node.hpp"

namespace kiln::detail {

/// The sum of `x * y` along `axis`, in their common type.
node_ptr contract(const char* operation, const node_ptr& x, const node_ptr& y, int axis);

/// Marks what `contract` has just made along the last axis as a product of matrices.
node_ptr as_product(node_ptr contracted, ir::product_kind kind);

/// The fraction or the power of two of a floating product. Neither overflows.
node_ptr product_part(const operand& value, const reduce_options& options, bool wants_exponent);

} // namespace kiln::detail
