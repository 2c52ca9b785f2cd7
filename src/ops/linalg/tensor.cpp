#include "ops/linalg/tensor.hpp"

#include <kiln/linalg.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"

namespace kiln::detail::algebra {

tensor tensor::expanded(std::int64_t axis) const {
    return {mapped(data, expanded_map(extents(), axis)), type};
}

tensor tensor::transposed() const {
    return {mapped(data, swapped_axes_map("matrix_transpose", extents(), -2, -1)), type};
}

tensor in_memory(const char* operation, const operand& value, dtype type) {
    if (value.data != nullptr && value.type.type == type) {
        return {*value.data, type};
    }
    return {evaluate_in(operation, context_or_current(context_of(value)),
                        *convert(operation, value, type)),
            type};
}

tensor evaluate(const node_ptr& value) {
    return {detail::evaluate(operand_of(value), value->type), value->type};
}

tensor matrix_product(const tensor& x, const tensor& y) {
    const node_ptr product = detail::matmul(x.borrowed(), y.borrowed());
    return {evaluate_in("matmul", context_or_current(product->context), *product), x.type};
}

node_ptr reduce_along(reduction what, const node_ptr& value, const axes& chosen) {
    const dtype result = what == reduction::count_nonzero ? dtype::int64 : value->type;
    return reduce(what, operand_of(value), result, {.chosen = &chosen});
}

node_ptr norm_along(double order, const node_ptr& value, const axes& chosen) {
    return reduce(reduction::vector_norm, operand_of(value), real_type(value->type),
                  {.chosen = &chosen, .order = order});
}

} // namespace kiln::detail::algebra
