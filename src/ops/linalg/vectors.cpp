// `cross`, and the check of `linalg::outer`.
#include <kiln/error.hpp>
#include <kiln/indexing.hpp>
#include <kiln/linalg.hpp>

#include "array/apply.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail::algebra {

node_ptr cross(const operand& x, const operand& y, std::int64_t axis) {
    const char* const operation = "cross";
    common_context(operation, context_of(x), context_of(y));
    shape whole;
    const auto vectors_last = [&](const operand& value) {
        const shape& extents = shape_of(value);
        if (extents[ir::checked_axis(operation, axis, extents)] != 3) {
            fail<shape_error>(operation, ": shapes ", shape_of(x), " and ", shape_of(y),
                              " must both have 3 along axis ", axis);
        }
        const axis_map moved = moved_axes_map(extents, axis, -1);
        ir::broadcast_with(operation, whole, moved.shape);
        return mapped(value, moved);
    };
    const node_ptr left = vectors_last(x);
    const node_ptr right = vectors_last(y);
    const auto product = [&](std::int64_t left_shift, std::int64_t right_shift) {
        return combine(op::multiply, roll(operand_of(left), left_shift, -1),
                       roll(operand_of(right), right_shift, -1));
    };
    const node_ptr crossed = combine(op::subtract, product(-1, 1), product(1, -1));
    return mapped(operand_of(crossed), moved_axes_map(whole, -1, axis));
}

void check_vectors(const char* operation, const shape& x, const shape& y) {
    if (x.size() != 1 || y.size() != 1) {
        fail<shape_error>(operation, ": shapes ", x, " and ", y, " must both have one axis");
    }
}

} // namespace kiln::detail::algebra
