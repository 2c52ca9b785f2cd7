// Comparisons, saturating arithmetic, `clip` and `pow` on integers that share no type. What
// depends on a scalar's value is a `scalar_rule`, so that it can follow a param.
#include <algorithm>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

wide_int clamped(wide_int value, dtype type) {
    return std::clamp(value, ir::lowest_of(type), ir::highest_of(type));
}

wide_int wrapped(wide_int value, dtype type) {
    const wide_int period = ir::highest_of(type) - ir::lowest_of(type) + 1;
    return ((value - ir::lowest_of(type)) % period + period) % period + ir::lowest_of(type);
}

using adjustment = decltype(scalar_rule::adjust);

/// Makes the scalars that an operation derives from `operands[side]`.
struct scalar_source {
    const operand& given;
    scalar_rule rule;

    [[nodiscard]] node_ptr derived(adjustment adjust, dtype type) const {
        return make_scalar(info_of(rule.code).name, given, type,
                           {adjust, rule.code, rule.type, rule.side});
    }

    /// The one that stands for the scalar itself, under its tag.
    [[nodiscard]] node_ptr in_its_place(adjustment adjust) const {
        return with_tag(derived(adjust, rule.type), given.tag);
    }
};

scalar_source source_at(op code, std::span<const operand> operands, std::size_t side, dtype type) {
    return {operands[side], {nullptr, code, type, static_cast<std::uint8_t>(side)}};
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
    const scalar_source source = source_at(code, operands, side, type);
    std::array<node_ptr, 2> inputs;
    inputs[side] = source.in_its_place(
        [](wide_int given, const scalar_rule& rule) { return clamped(given, rule.type); });
    inputs[1 - side] = convert(name, operands[1 - side], type);

    const adjustment forcing = [](wide_int given, const scalar_rule& rule) -> wide_int {
        const bool forced_answer = !holds(rule.code, 0, 0);
        const bool is_forced = given != clamped(given, rule.type) &&
                               holds_against_zero(rule.code, rule.side, given) == forced_answer;
        return is_forced == forced_answer ? 1 : 0;
    };
    return make_operation(name, holds(code, 0, 0) ? op::logical_and : op::logical_or,
                          dtype::boolean, make_operation(name, code, dtype::boolean, inputs),
                          source.derived(forcing, dtype::boolean));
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

bool is_minuend(const scalar_rule& rule) { return rule.code == op::sub_sat && rule.side == 0; }

/// The minuend or the addend, cut down to the least that has the same effect.
wide_int term_of(wide_int given, const scalar_rule& rule) {
    const wide_int lowest = ir::lowest_of(rule.type);
    const wide_int highest = ir::highest_of(rule.type);
    return is_minuend(rule) ? std::clamp(given, 2 * lowest, 2 * highest)
                            : std::clamp(rule.code == op::sub_sat ? -given : given,
                                         lowest - highest, highest - lowest);
}

/// The least or the greatest element whose result is in range.
template <bool IsLeast>
wide_int safe_bound(wide_int given, const scalar_rule& rule) {
    const wide_int limit =
        IsLeast == is_minuend(rule) ? ir::highest_of(rule.type) : ir::lowest_of(rule.type);
    const wide_int term = term_of(given, rule);
    return clamped(is_minuend(rule) ? term - limit : limit - term, rule.type);
}

/// Clips the array to the values whose result is in range, and then lets the arithmetic wrap.
node_ptr saturate_with_scalar(op code, std::span<const operand> operands, std::size_t side,
                              dtype type) {
    const char* const name = info_of(code).name;
    const scalar_source source = source_at(code, operands, side, type);
    const node_ptr clipped = make_operation(
        name, op::clip, type, convert(name, operands[1 - side], type),
        source.derived(safe_bound<true>, type), source.derived(safe_bound<false>, type));
    const node_ptr term = source.in_its_place([](wide_int given, const scalar_rule& rule) {
        return wrapped(term_of(given, rule), rule.type);
    });
    return is_minuend(source.rule) ? make_operation(name, op::subtract, type, term, clipped)
                                   : make_operation(name, op::add, type, clipped, term);
}

/// As in NumPy, a bound beyond the type's range does not bind.
node_ptr clip_to_scalars(std::span<const operand> operands, dtype type) {
    const auto bound = [&](std::size_t side) {
        if (!operands[side].type.weak) {
            return convert("clip", operands[side], type);
        }
        return source_at(op::clip, operands, side, type)
            .in_its_place([](wide_int given, const scalar_rule& rule) {
                // A bound that no element could meet stays as it is, and is refused.
                return (rule.side == 1) == (given > 0) ? given : clamped(given, rule.type);
            });
    };
    return make_operation("clip", op::clip, type, convert("clip", operands[0], type), bound(1),
                          bound(2));
}

node_ptr raise_to_scalar(std::span<const operand> operands, dtype type) {
    const adjustment checked = [](wide_int given, const scalar_rule& /*rule*/) {
        if (given < 0) {
            fail<value_error>("pow: an integer cannot be raised to the negative power ",
                              static_cast<std::int64_t>(given));
        }
        return given;
    };
    return make_operation("pow", op::pow, type, convert("pow", operands[0], type),
                          source_at(op::pow, operands, 1, type).in_its_place(checked));
}

} // namespace

node_ptr apply_with_any_integer(op code, std::span<const operand> operands, dtype computed) {
    if (code == op::clip && is_integer(computed)) {
        return clip_to_scalars(operands, computed);
    }
    if (code == op::pow && is_integer(computed) && operands[1].type.weak) {
        return raise_to_scalar(operands, computed);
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
