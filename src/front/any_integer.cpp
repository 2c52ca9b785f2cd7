// Comparisons, saturating arithmetic and `clip` on integers that share no type.
#include <algorithm>

#include "front/apply.hpp"

namespace kiln::detail {

namespace {

wide_int clamped(wide_int value, dtype type) {
    return std::clamp(value, ir::lowest_of(type), ir::highest_of(type));
}

wide_int wrapped(wide_int value, dtype type) {
    const wide_int period = ir::highest_of(type) - ir::lowest_of(type) + 1;
    return ((value - ir::lowest_of(type)) % period + period) % period + ir::lowest_of(type);
}

node_ptr constant(wide_int value, dtype type) {
    return make_scalar("", ir::integer_scalar(value), type);
}

/// `value` in place of the scalar `original`, under its tag.
node_ptr adjusted(const operand& original, wide_int value, dtype type) {
    node_ptr made = constant(value, type);
    made->given = original.value;
    made->is_adjusted = true;
    return with_tag(std::move(made), original.tag);
}

bool holds(op comparison, wide_int left, wide_int right) {
    switch (comparison) {
    case op::equal:
        return left == right;
    case op::not_equal:
        return left != right;
    case op::less:
        return left < right;
    case op::less_equal:
        return left <= right;
    case op::greater:
        return left > right;
    default:
        return left >= right;
    }
}

/// The comparison with `operands[side]` taken as `value` and the other as 0.
bool holds_against_zero(op comparison, std::size_t side, wide_int value) {
    return side == 0 ? holds(comparison, value, 0) : holds(comparison, 0, value);
}

/// Compares with the scalar clamped to the array's type. Where that changes the answer, the right
/// one is the same for every element, and a second argument forces it.
node_ptr compare_with_scalar(op code, std::span<const operand> operands, std::size_t side,
                             dtype type) {
    const char* const name = info_of(code).name;
    const wide_int value = ir::integer_of(operands[side].value);
    std::array<node_ptr, 2> inputs;
    inputs[side] = adjusted(operands[side], clamped(value, type), type);
    inputs[1 - side] = convert(name, operands[1 - side], type);

    const bool forced_answer = !holds(code, 0, 0);
    const bool is_forced =
        value != clamped(value, type) && holds_against_zero(code, side, value) == forced_answer;
    return make_operation(name, forced_answer ? op::logical_or : op::logical_and, dtype::boolean,
                          make_operation(name, code, dtype::boolean, inputs),
                          constant(is_forced == forced_answer ? 1 : 0, dtype::boolean));
}

/// A signed array against a uint64 one, which promotion would round to double.
node_ptr compare_with_uint64(op code, std::span<const operand> operands, std::size_t signed_side) {
    const char* const name = info_of(code).name;
    const node_ptr negative = detail::apply(op::signbit, operands.subspan(signed_side, 1));
    const node_ptr as_unsigned =
        make_operation(name, code, dtype::boolean, convert(name, operands[0], dtype::uint64),
                       convert(name, operands[1], dtype::uint64));
    return holds_against_zero(code, signed_side, -1)
               ? combine(op::logical_or, as_unsigned, negative)
               : combine(op::logical_and, as_unsigned, combine(op::logical_not, negative));
}

/// Clips the array to the values whose result is in range, and then lets the arithmetic wrap.
node_ptr saturate_with_scalar(op code, std::span<const operand> operands, std::size_t side,
                              dtype type) {
    const char* const name = info_of(code).name;
    const wide_int lowest = ir::lowest_of(type);
    const wide_int highest = ir::highest_of(type);
    const wide_int given = ir::integer_of(operands[side].value);
    const auto clipped = [&](wide_int low, wide_int high) {
        return make_operation(name, op::clip, type, convert(name, operands[1 - side], type),
                              constant(clamped(low, type), type),
                              constant(clamped(high, type), type));
    };
    if (code == op::sub_sat && side == 0) {
        const wide_int minuend = std::clamp(given, 2 * lowest, 2 * highest);
        return make_operation(name, op::subtract, type,
                              adjusted(operands[side], wrapped(minuend, type), type),
                              clipped(minuend - highest, minuend - lowest));
    }
    const wide_int addend =
        std::clamp(code == op::sub_sat ? -given : given, lowest - highest, highest - lowest);
    return make_operation(name, op::add, type, clipped(lowest - addend, highest - addend),
                          adjusted(operands[side], wrapped(addend, type), type));
}

/// As in NumPy, a bound beyond the type's range does not bind.
node_ptr clip_to_scalars(std::span<const operand> operands, dtype type) {
    const auto bound = [&](const operand& given, bool is_low) {
        if (!given.type.weak) {
            return convert("clip", given, type);
        }
        const wide_int value = ir::integer_of(given.value);
        if (value != clamped(value, type) && is_low == (value > 0)) {
            return convert("clip", given, type); // Throws: no element could meet this bound.
        }
        return adjusted(given, clamped(value, type), type);
    };
    return make_operation("clip", op::clip, type, convert("clip", operands[0], type),
                          bound(operands[1], true), bound(operands[2], false));
}

} // namespace

node_ptr apply_with_any_integer(op code, std::span<const operand> operands, dtype computed) {
    if (code == op::clip && is_integer(computed)) {
        return clip_to_scalars(operands, computed);
    }
    const type_rule rule = info_of(code).rule;
    if (rule != type_rule::compare && rule != type_rule::integers) {
        return {};
    }
    const operand_type left = operands[0].type;
    const operand_type right = operands[1].type;
    if (is_integer(computed) && left.weak != right.weak) {
        const std::size_t side = left.weak ? 0 : 1;
        return rule == type_rule::compare ? compare_with_scalar(code, operands, side, computed)
                                          : saturate_with_scalar(code, operands, side, computed);
    }
    if (is_floating(computed) && is_integer(left.type) && is_integer(right.type)) {
        return compare_with_uint64(code, operands, is_signed_integer(left.type) ? 0 : 1);
    }
    return {};
}

} // namespace kiln::detail
