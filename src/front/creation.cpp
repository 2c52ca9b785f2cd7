#include <kiln/creation.hpp>

#include <cmath>

#include <kiln/error.hpp>

#include "front/apply.hpp"
#include "front/assign.hpp"
#include "front/current.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// 0, 1, ... `count - 1`.
node_ptr counting(const char* operation, std::int64_t count, dtype type) {
    return convert(operation, operand_of(make_position(ir::contiguous_layout({count}))), type);
}

std::int64_t range_length(const scalar& start, const scalar& stop, const scalar& step) {
    const std::string given = concat("start ", ir::to_text(start), ", stop ", ir::to_text(stop),
                                     " and step ", ir::to_text(step));
    const double steps = std::ceil((ir::real_of(stop) - ir::real_of(start)) / ir::real_of(step));
    if (ir::real_of(step) == 0 || !std::isfinite(steps)) {
        fail<value_error>("arange: ", given, " give no finite range");
    }
    if (steps > 0x1p59) {
        fail<out_of_memory>("arange: ", given, " give more elements than any device can hold");
    }
    if (is_floating(start.type) || is_floating(stop.type) || is_floating(step.type)) {
        return steps > 0 ? static_cast<std::int64_t>(steps) : 0;
    }
    const wide_int distance = ir::integer_of(stop) - ir::integer_of(start);
    const wide_int stride = ir::integer_of(step);
    const wide_int count = (distance + stride - (stride > 0 ? 1 : -1)) / stride;
    return count > 0 ? static_cast<std::int64_t>(count) : 0;
}

} // namespace

view_data make_empty(const char* operation, dtype type, const shape& extents, const operand* like) {
    return allocate_array(operation,
                          context_or_current(like != nullptr ? context_of(*like) : nullptr), type,
                          extents);
}

view_data make_full(const char* operation, dtype type, const shape& extents, scalar value,
                    const operand* like) {
    const ir::element_bytes pattern = ir::encode(operation, value, type);
    view_data data = make_empty(operation, type, extents, like);
    data.memory->owner->queue().fill(
        *data.memory, std::span{pattern}.first(size_of(type)),
        static_cast<std::uint64_t>(element_count(extents) * size_of(type)));
    return data;
}

view_data make_range(dtype type, scalar start, scalar stop, scalar step) {
    const std::int64_t count = range_length(start, stop, step);
    // As NumPy does, round the first two elements to the type, and go on by their difference.
    const bool is_whole = !is_floating(start.type) && !is_floating(step.type);
    const scalar first = count > 0 ? start : scalar{0};
    scalar second = first;
    if (count > 1) {
        second = is_whole ? ir::integer_scalar(ir::integer_of(start) + ir::integer_of(step))
                          : scalar{ir::real_of(start) + ir::real_of(step)};
    }
    const node_ptr origin = make_scalar("arange", first, type);
    const node_ptr spacing = combine(op::subtract, make_scalar("arange", second, type), origin);
    const node_ptr values =
        combine(op::add, origin, combine(op::multiply, counting("arange", count, type), spacing));
    return evaluate_in("arange", context_or_current(), *values);
}

view_data make_linspace(dtype type, double start, double stop, std::int64_t count, bool endpoint) {
    if (count < 0) {
        fail<value_error>("linspace: the count is ", count, ", and cannot be negative");
    }
    if (ir::checked_count("linspace", {count}) < 0) {
        fail<out_of_memory>("linspace: no device can hold ", count, " elements");
    }
    context_state& context = context_or_current();
    const dtype working = context.device().info.has_double ? dtype::float64 : dtype::float32;
    const std::int64_t intervals = endpoint ? count - 1 : count;
    const double step = (stop - start) / static_cast<double>(std::max<std::int64_t>(intervals, 1));

    const node_ptr index = counting("linspace", count, dtype::int64);
    const node_ptr spaced = combine(
        op::add, combine(op::multiply, convert("linspace", operand_of(index), working), step),
        start);
    const node_ptr is_stop = combine(op::equal, index, endpoint && count > 1 ? count - 1 : -1);
    node_ptr values = combine(op::where, is_stop, stop, spaced);
    if (is_integer(type)) {
        values = combine(op::floor, values);
    }
    return evaluate_in("linspace", context, *convert("linspace", operand_of(values), type));
}

view_data make_eye(dtype type, std::int64_t rows, std::int64_t columns, std::int64_t diagonal) {
    const shape extents{rows, columns};
    if (ir::checked_count("eye", extents) < 0) {
        fail<out_of_memory>("eye: no device can hold shape ", extents);
    }
    const node_ptr column_minus_row = make_position({extents, {-1, 1}});
    const node_ptr on_diagonal = combine(op::equal, column_minus_row, diagonal);
    return evaluate_in("eye", context_or_current(), *convert("eye", operand_of(on_diagonal), type));
}

} // namespace kiln::detail
