// Large floating-point products, by CLBlast.
#pragma once

#include "exec/context_state.hpp"
#include "plan/product.hpp"

namespace kiln::detail::exec {

/// Returns false, and does nothing, if kiln was built without CLBlast or if that cannot follow the
/// strides of `product`.
bool multiply_with_blas(const char* operation, context_state& context,
                        const plan::matrix_product& product);

} // namespace kiln::detail::exec
