#include <kiln/matrices.hpp>

#include <algorithm>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The elements of `value` in C order, along axis `along` of a matrix.
node_ptr as_line(const operand& value, int along) {
    const shape& extents = shape_of(value);
    axis_map map{{1, 1}};
    map.shape[along] = element_count(extents);
    map.step[along] = extents.empty() ? 0 : 1;
    return extents.size() <= 1 ? mapped(value, map)
                               : mapped(operand_of(reshaped(value, {-1}), value.type.type), map);
}

} // namespace

node_ptr triangle_of(triangle kept, const operand& value, std::int64_t diagonal) {
    const char* const name = kept == triangle::lower ? "tril" : "triu";
    const shape& extents = shape_of(value);
    if (extents.empty()) {
        fail<shape_error>(name, ": shape () has no rows or columns");
    }
    // As in NumPy, a vector stands for each row of a square.
    const shape matrix{extents[extents.size() > 1 ? -2 : -1], extents[-1]};
    if (ir::checked_count(name, matrix) < 0) {
        fail<shape_error>(name, ": shape ", matrix, " has too many elements");
    }
    const node_ptr column_minus_row = make_position({matrix, {-1, 1}});
    const op comparison = kept == triangle::lower ? op::less_equal : op::greater_equal;
    return combine(op::where, combine(comparison, column_minus_row, diagonal),
                   convert(name, value, value.type.type), false);
}

node_ptr outer_product(const operand& x, const operand& y) {
    common_context("outer", context_of(x), context_of(y));
    return combine(op::multiply, as_line(x, 0), as_line(y, 1));
}

axis_map square_map(const char* operation, const shape& source, std::int64_t offset,
                    std::int64_t row_axis, std::int64_t column_axis) {
    const axes both{row_axis, column_axis};
    ir::checked_axes(operation, &both, source);
    const int rows = ir::checked_axis(operation, row_axis, source);
    const int columns = ir::checked_axis(operation, column_axis, source);
    offset = std::clamp(offset, -source[rows], source[columns]);
    const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
    const std::int64_t first_column = std::max<std::int64_t>(offset, 0);
    const std::int64_t length = std::min(source[rows] - first_row, source[columns] - first_column);

    axis_map map;
    for (int axis = 0; axis < ndim_of(source); ++axis) {
        if (axis != rows && axis != columns) {
            add_axis(map, source[axis], axis, 1);
        }
    }
    add_axis(map, length, rows, 1);
    add_axis(map, length, columns, 1);
    if (length > 0) {
        map.start[rows] = first_row;
        map.start[columns] = first_column;
    }
    return map;
}

view_data diagonal_array(const operand& value, std::int64_t offset) {
    const char* const name = "diag";
    const shape& extents = shape_of(value);
    const dtype type = value.type.type;
    if (extents.size() == 2) {
        return evaluate(operand_of(sliced(value, square_map(name, extents, offset, 0, 1), true)),
                        type);
    }
    if (extents.size() != 1) {
        fail<shape_error>(name, ": shape ", extents, " is neither a vector nor a matrix");
    }
    constexpr std::int64_t farthest = std::int64_t{1} << 32;
    if (offset < -farthest || offset > farthest) {
        fail<out_of_memory>(name, ": no device can hold a matrix that has diagonal ", offset);
    }
    const std::int64_t side = extents[0] + std::max(offset, -offset);
    view_data matrix = make_full(name, type, {side, side}, scalar{0}, &value);
    const view_data target = diagonal_of(matrix, square_map(name, {side, side}, offset, 0, 1));
    assign(std::array{destination{type, &target, nullptr}}, {&value, 1});
    return matrix;
}

} // namespace kiln::detail
