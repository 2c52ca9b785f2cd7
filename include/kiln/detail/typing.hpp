// The type rules. Templates run them for the result's C++ type, and the library runs them again
// for the conversions, so the two cannot disagree.
#pragma once

#include <span>

#include <kiln/detail/dtype.hpp>
#include <kiln/detail/ops.hpp>

namespace kiln::detail {

/// An operand's type. C++ scalars are weak: they adopt the type of an array of their kind.
struct operand_type {
    dtype type = dtype::boolean;
    bool weak = false;
};

struct typing {
    bool valid = false;
    dtype computed = dtype::boolean; ///< What the operands are converted to.
    dtype result = dtype::boolean;
};

/// NumPy 2's promotion, except that a floating or complex scalar which meets no such array
/// keeps its own type. With `as_floating`, each array first widens to a floating type.
constexpr dtype common_type(std::span<const operand_type> operands, bool as_floating = false) {
    dtype arrays = dtype::boolean;
    dtype widened = floating_type(dtype::boolean);
    dtype scalars = dtype::boolean;
    bool has_floating_array = false;
    for (const auto [type, weak] : operands) {
        if (weak) {
            const dtype own = is_integer(type) ? dtype::int64 : type;
            scalars = is_inexact(own) && is_inexact(scalars) ? promote(own, scalars)
                      : own > scalars                        ? own
                                                             : scalars;
        } else {
            arrays = promote(arrays, type);
            widened = promote(widened, floating_type(type));
            has_floating_array = has_floating_array || is_inexact(type);
        }
    }
    if (has_floating_array) {
        // Each integer meets the float on its own: uint16, int8 and float32 give float32.
        return is_complex(scalars) ? complex_type(widened) : widened;
    }
    if (is_inexact(scalars) || (is_integer(scalars) && arrays == dtype::boolean)) {
        return as_floating ? floating_type(scalars) : scalars;
    }
    return as_floating ? widened : arrays;
}

constexpr typing resolve(op code, std::span<const operand_type> operands) {
    const type_rule rule = info_of(code).rule;
    const dtype common = common_type(operands.subspan(rule == type_rule::select ? 1 : 0),
                                     rule == type_rule::floating);
    const bool is_bool = common == dtype::boolean;
    if (is_complex(common) && rule != type_rule::logical && *info_of(code).for_complex == '\0') {
        return {};
    }
    const auto in = [](dtype type, bool valid = true) { return typing{valid, type, type}; };
    switch (rule) {
    case type_rule::promote:
    case type_rule::floating:
    case type_rule::select:
        return in(common);
    case type_rule::no_bool:
        return in(common, !is_bool);
    case type_rule::bool_as_int8:
        return in(is_bool ? dtype::int8 : common);
    case type_rule::bool_as_float:
        return in(is_bool ? floating_type(common) : common);
    case type_rule::integers:
        return in(common, is_integer(common));
    case type_rule::bitwise:
        return in(common, !is_floating(common));
    case type_rule::shift:
        return in(is_bool ? dtype::int8 : common, !is_floating(common));
    case type_rule::true_divide:
        return in(is_inexact(common) ? common : dtype::float64);
    case type_rule::part:
        return {true, common, real_type(common)};
    case type_rule::phase: {
        const dtype type = is_bool ? dtype::float64 : floating_type(common);
        return {true, type, real_type(type)};
    }
    case type_rule::compare:
    case type_rule::classify:
        return {true, common, dtype::boolean};
    case type_rule::logical:
        return in(dtype::boolean);
    case type_rule::internal:
        break;
    }
    return {};
}

} // namespace kiln::detail
