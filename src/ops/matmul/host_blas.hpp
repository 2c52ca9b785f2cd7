// A CPU device's large floating-point products, by OpenBLAS.
#pragma once

#include "ops/matmul/product.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::plan {

/// Stores the product in its result, or `subtracts` it from that. Returns false, and does nothing,
/// if kiln was built without OpenBLAS, or if that does not suit the device, the type, the sizes or
/// the strides.
bool multiply_on_host(context_state& context, const matrix_product& product, bool subtracts);

} // namespace kiln::detail::plan
