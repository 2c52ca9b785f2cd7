// Large floating-point products, by CLBlast.
#pragma once

#include "ops/matmul/product.hpp"
#include "plan/context_state.hpp"

namespace kiln::detail::plan {

/// Returns false, and does nothing, if kiln was built without CLBlast or if that cannot follow the
/// strides of `product`.
bool multiply_with_blas(const char* operation, context_state& context,
                        const plan::matrix_product& product);

} // namespace kiln::detail::plan
