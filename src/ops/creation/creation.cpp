#include <kiln/creation.hpp>

#include <algorithm>
#include <cmath>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "device/deferral.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// 0, 1, ... `count - 1`.
node_ptr counting(const char* operation, std::int64_t count, dtype type) {
    return convert(operation, operand_of(make_position(ir::contiguous_layout({count}))), type);
}

/// Rounds a result of arithmetic on these scalars as their own type would: to float if that is the
/// widest among them, so that `arange(0.0f, 0.3f, 0.1f)` stops short of 0.3.
double rounded_as(std::initializer_list<scalar> operands, double result) {
    const dtype type = std::ranges::max(operands, {}, &scalar::type).type;
    return is_floating(type) ? ir::real_of(ir::decode(ir::encode("", scalar{result}, type), type))
                             : result;
}

std::int64_t range_length(const scalar& start, const scalar& stop, const scalar& step) {
    const std::string given = concat("start ", ir::to_text(start), ", stop ", ir::to_text(stop),
                                     " and step ", ir::to_text(step));
    const double span = rounded_as({start, stop}, ir::real_of(stop) - ir::real_of(start));
    const double steps = std::ceil(rounded_as({start, stop, step}, span / ir::real_of(step)));
    if (ir::real_of(step) == 0 || !std::isfinite(steps)) {
        fail<value_error>("arange: ", given, " give no finite range");
    }
    if (steps > 0x1p59) {
        fail<out_of_memory>("arange: ", given, " give more elements than any device can hold");
    }
    if (is_floating(start.type) || is_floating(stop.type) || is_floating(step.type)) {
        // A step so long that the quotient underflows still leaves the start.
        const bool is_empty = span == 0 || (span > 0) != (ir::real_of(step) > 0);
        return is_empty ? 0 : std::max<std::int64_t>(static_cast<std::int64_t>(steps), 1);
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
    if (runtime::active_deferral != nullptr) {
        // In a batch or a recording the fill is a statement, so that it fuses with its neighbours.
        const destination target{type, &data, nullptr};
        const operand filler{.type = {value.type, true}, .value = value};
        assign({&target, 1}, {&filler, 1});
        return data;
    }
    data.memory->owner->stream().fill(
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
        second = is_whole
                     ? ir::integer_scalar(ir::integer_of(start) + ir::integer_of(step))
                     : scalar{rounded_as({start, step}, ir::real_of(start) + ir::real_of(step))};
    }
    const dtype working = working_type(real_type(type));
    const auto element = [&](const scalar& value) {
        return make_scalar("arange", ir::decode(ir::encode("arange", value, type), type), working);
    };
    const node_ptr origin = element(first);
    const node_ptr next = element(second);
    const node_ptr index = counting("arange", count, working);
    node_ptr values =
        combine(op::add, origin, combine(op::multiply, index, combine(op::subtract, next, origin)));
    if (is_inexact(type)) {
        // The formula can get the first two elements wrong: it rounds the second again, and loses
        // the sign of a start of -0.0.
        values = combine(op::where, combine(op::equal, index, 1), next, values);
        values = combine(op::where, combine(op::equal, index, 0), origin, values);
    }
    return evaluate_in("arange", context_or_current(),
                       *convert("arange", operand_of(values), type));
}

view_data make_linspace(dtype type, std::complex<double> start, std::complex<double> stop,
                        std::int64_t count, bool endpoint) {
    if (count < 0) {
        fail<value_error>("linspace: the count is ", count, ", and cannot be negative");
    }
    if (ir::checked_count("linspace", {count}) < 0) {
        fail<out_of_memory>("linspace: no device can hold ", count, " elements");
    }
    context_state& context = context_or_current();
    const dtype real = context.device().info.has_double ? dtype::float64 : dtype::float32;
    const dtype working = is_complex(type) ? complex_type(real) : real;
    const auto constant = [&](std::complex<double> value) {
        return make_scalar("linspace", scalar{value}, working);
    };
    const auto intervals =
        static_cast<double>(std::max<std::int64_t>(endpoint ? count - 1 : count, 1));
    const std::complex<double> step = (stop - start) / intervals;

    const node_ptr index = counting("linspace", count, dtype::int64);
    // As NumPy does, divide the index instead where the step underflows.
    const node_ptr scaled = combine(op::divide, convert("linspace", operand_of(index), real),
                                    step == 0.0 ? intervals : 1.0);
    const node_ptr spaced =
        combine(op::add, combine(op::multiply, scaled, constant(step == 0.0 ? stop - start : step)),
                constant(start));
    const node_ptr is_stop = combine(op::equal, index, endpoint && count > 1 ? count - 1 : -1);
    node_ptr values = combine(op::where, is_stop, constant(stop), spaced);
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
