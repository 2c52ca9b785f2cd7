// The table of operations. The enum, the type rules, the printer and the kernel text all derive
// from it.
#pragma once

#include <cstdint>

// A row is: name, arity, type rule, C++ operator, then the OpenCL C for bools, for integers and
// for floats ("" where the type rule never produces that kind). One spelling serves scalars and
// vectors; src/codegen/meta_kernel.hpp lists its `$` and `@` placeholders. Halves use the spelling
// for floats. A last column is for one complex number, and an operation without it refuses them.
// clang-format off
#define KILN_DETAIL_OPS(X) \
    /* The structure of a statement. The generator writes these itself. */ \
    X(load,     0, internal, "", "", "", "") \
    X(position, 0, internal, "", "", "", "") \
    X(scalar,   0, internal, "", "", "", "") \
    X(store,    1, internal, "", "", "", "") \
    X(tag,      1, internal, "", "", "", "") \
    X(astype,   1, internal, "", "", "", "") \
    /* Users' functions, which src/ir/function.hpp explains. */ \
    X(call,      1, internal, "", "", "", "") \
    X(arguments, 2, internal, "", "", "", "") \
    /* Access by address, which src/ops/indexing/gather.cl explains. */ \
    X(buffer,        0, internal, "", "", "", "") \
    X(result_buffer, 1, internal, "", "", "", "") \
    X(gather,        2, internal, "", "", "", "") \
    X(scatter,       3, internal, "", "", "", "") \
    X(checked_index, 3, internal, "", "", "@checked_index($0, $1, $2, faults, check)", "") \
    X(unravel,       2, internal, "", "", "@unravel($0, $1)", "") \
    X(unravel_padded, 2, internal, "", "", "@unravel_padded($0, $1)", "") \
    X(wrap_around,   3, internal, "", "", "$1 < ($T)(0) ? $0 + $2 : $0", "") \
    /* A selection that has not been counted, which src/array/uncounted.hpp explains. */ \
    X(mask,      1, internal, "", "", "", "") \
    X(uncounted, 2, internal, "", "", "", "") \
    /* A row of a sparse product, which src/ops/sparse/padded.cl explains. */ \
    X(sparse_row, 3, internal, "", "", "@sparse_row($0, $1, $2)", "@sparse_row($0, $1, $2)", "@sparse_row($0, $1, $2)") \
    /* The multiplication in a program of tiles, which src/ir/product.hpp explains. */ \
    X(matmul, 2, internal, "", "", "", "") \
    /* Random numbers, which src/ops/random/random.cl explains. */ \
    X(random_counter, 3, internal, "", "", "@stream_of($1, $2).start + $unsigned($0)", "") \
    X(random_key,     2, internal, "", "", "@stream_of($0, $1).key", "") \
    X(random_integer, 3, internal, "", "", "@random_integer($0, $1, $2)", "") \
    X(random_uniform, 3, internal, "", "", "", "@random_uniform($0, $1) * $2") \
    X(random_normal,  3, internal, "", "", "", "@random_normal($0, $1) * $2") \
    /* Reductions, which src/ir/reduction.hpp explains. The text merges two values, or for argmin \
       and argmax says whether the first is better. */ \
    X(result, 1, internal, "", "", "", "") \
    X(sum,    1, internal, "", "", "$wrap($unsigned($0) + $unsigned($1))", "$0 + $1", "$0 + $1") \
    X(mean,   2, internal, "", "", "", "$0 + $1") \
    X(prod,   1, internal, "", "", "$wrap($unsigned($0) * $unsigned($1))", "$0 * $1", "@product($0, $1)") \
    /* A floating product's fraction, or its power of two if the second input is not 0. */ \
    X(prod_part, 2, internal, "", "", "", "$0 * $1", "@product($0, $1)") \
    X(min,    1, internal, "", "$0 & $1", "min($0, $1)", "($0 < $1) | ($0 != $0) ? $0 : $1", "@minimum($0, $1)") \
    X(max,    1, internal, "", "$0 | $1", "max($0, $1)", "($0 > $1) | ($0 != $0) ? $0 : $1", "@maximum($0, $1)") \
    X(argmin, 2, internal, "", "$0 < $1", "$0 < $1", "!($0 >= $1) & ($1 == $1)") \
    X(argmax, 2, internal, "", "$0 > $1", "$0 > $1", "!($0 <= $1) & ($1 == $1)") \
    /* Arithmetic. Signed overflow is undefined in OpenCL C, so integers go through unsigned. */ \
    X(add,          2, promote,      "+", "$0 | $1", "$wrap($unsigned($0) + $unsigned($1))", "$0 + $1", "$0 + $1") \
    X(subtract,     2, no_bool,      "-", "",        "$wrap($unsigned($0) - $unsigned($1))", "$0 - $1", "$0 - $1") \
    X(multiply,     2, promote,      "*", "$0 & $1", "$wrap($unsigned($0) * $unsigned($1))", "$0 * $1", "@multiply($0, $1)") \
    X(divide,       2, true_divide,  "/", "",   "", "$0 / $1", "@divide($0, $1)") \
    X(floor_divide, 2, bool_as_int8, "",  "",   "@floor_divide($0, $1)", "@floor_divide($0, $1)") \
    X(remainder,    2, bool_as_int8, "%", "",   "@remainder($0, $1)", "@remainder($0, $1)") \
    X(pow,          2, bool_as_int8, "",  "",   "@pow($0, $1)", "@pow($0, $1)", "@pow($0, $1)") \
    X(add_sat,      2, integers,     "",  "",   "add_sat($0, $1)", "") \
    X(sub_sat,      2, integers,     "",  "",   "sub_sat($0, $1)", "") \
    X(negative,     1, no_bool,      "-", "",   "$wrap(-$unsigned($0))", "-$0", "-$0") \
    X(positive,     1, no_bool,      "+", "",   "$0", "$0", "$0") \
    X(abs,          1, part,         "",  "$0", "$wrap($0 < ($T)(0) ? -$unsigned($0) : $unsigned($0))", "fabs($0)", "@abs($0)") \
    X(sign,         1, no_bool,      "",  "",   "clamp($0, $least_sign, ($T)(1))", "isnan($0) ? $0 : $0 == ($T)(0) ? ($T)(0) : copysign(($T)(1), $0)", "@sign($0)") \
    X(square,       1, bool_as_int8, "",  "",   "$wrap($unsigned($0) * $unsigned($0))", "$0 * $0", "@multiply($0, $0)") \
    X(reciprocal,   1, bool_as_int8, "",  "",   "$0 >= $least_sign && $0 <= ($T)(1) ? $0 : ($T)(0)", "($T)(1) / $0", "@reciprocal($0)") \
    X(conj,         1, bool_as_int8, "",  "",   "$0", "$0", "($T)($0.x, -$0.y)") \
    X(real,         1, part,         "",  "$0", "$0", "$0", "$0.x") \
    X(imag,         1, part,         "",  "($T)(0)", "($T)(0)", "($T)(0)", "$0.y") \
    X(angle,        1, phase,        "",  "",   "", "atan2(($T)(0), $0)", "atan2($0.y, $0.x)") \
    /* Choices. Neither max nor fmax passes a NaN on. */ \
    X(maximum, 2, promote, "", "$0 | $1", "max($0, $1)", "@maximum($0, $1)", "@maximum($0, $1)") \
    X(minimum, 2, promote, "", "$0 & $1", "min($0, $1)", "@minimum($0, $1)", "@minimum($0, $1)") \
    X(clip,    3, promote, "", "($0 | $1) & $2", "min(max($0, $1), $2)", "@minimum(@maximum($0, $1), $2)", "@clip($0, $1, $2)") \
    X(where,   3, select,  "", "$mask($0) ? $1 : $2", "$mask($0) ? $1 : $2", "$mask($0) ? $1 : $2", "$0 ? $1 : $2") \
    /* Rounding. */ \
    X(ceil,  1, promote,       "", "$0", "$0", "ceil($0)") \
    X(floor, 1, promote,       "", "$0", "$0", "floor($0)") \
    X(trunc, 1, promote,       "", "$0", "$0", "trunc($0)") \
    X(round, 1, bool_as_float, "", "",   "$0", "rint($0)", "rint($0)") \
    /* Bits. */ \
    X(bitwise_and,         2, bitwise, "&",  "$0 & $1", "$0 & $1", "") \
    X(bitwise_or,          2, bitwise, "|",  "$0 | $1", "$0 | $1", "") \
    X(bitwise_xor,         2, bitwise, "^",  "$0 ^ $1", "$0 ^ $1", "") \
    X(bitwise_invert,      1, bitwise, "~",  "$0 ^ ($T)(1)", "~$0", "") \
    X(bitwise_left_shift,  2, shift,   "<<", "", "@left_shift($0, $1)", "") \
    X(bitwise_right_shift, 2, shift,   ">>", "", "@right_shift($0, $1)", "") \
    /* Truth values, which kernels hold as the uchar 0 or 1. */ \
    X(equal,         2, compare,  "==", "$truth($0 == $1)", "$truth($0 == $1)", "$truth($0 == $1)", "@equal($0, $1)") \
    X(not_equal,     2, compare,  "!=", "$truth($0 != $1)", "$truth($0 != $1)", "$truth($0 != $1)", "!@equal($0, $1)") \
    X(less,          2, compare,  "<",  "$truth($0 < $1)",  "$truth($0 < $1)",  "$truth($0 < $1)", "@less($0, $1)") \
    X(less_equal,    2, compare,  "<=", "$truth($0 <= $1)", "$truth($0 <= $1)", "$truth($0 <= $1)", "@less_equal($0, $1)") \
    X(greater,       2, compare,  ">",  "$truth($0 > $1)",  "$truth($0 > $1)",  "$truth($0 > $1)", "@less($1, $0)") \
    X(greater_equal, 2, compare,  ">=", "$truth($0 >= $1)", "$truth($0 >= $1)", "$truth($0 >= $1)", "@less_equal($1, $0)") \
    X(isfinite,      1, classify, "",   "($B)(1)", "($B)(1)", "$truth(isfinite($0))", "@isfinite($0)") \
    X(isinf,         1, classify, "",   "($B)(0)", "($B)(0)", "$truth(isinf($0))", "@isinf($0)") \
    X(isnan,         1, classify, "",   "($B)(0)", "($B)(0)", "$truth(isnan($0))", "@isnan($0)") \
    X(signbit,       1, classify, "",   "($B)(0)", "$truth($0 < ($T)(0))", "$truth(signbit($0))") \
    X(logical_and,   2, logical,  "&&", "$0 & $1", "", "") \
    X(logical_or,    2, logical,  "||", "$0 | $1", "", "") \
    X(logical_xor,   2, logical,  "",   "$0 ^ $1", "", "") \
    X(logical_not,   1, logical,  "!",  "$0 ^ ($T)(1)", "", "") \
    /* Real functions. */ \
    X(sqrt,      1, floating, "", "", "", "sqrt($0)", "@sqrt($0)") \
    X(exp,       1, floating, "", "", "", "exp($0)", "@exp($0)") \
    X(expm1,     1, floating, "", "", "", "expm1($0)", "@expm1($0)") \
    X(log,       1, floating, "", "", "", "log($0)", "@log($0)") \
    X(log1p,     1, floating, "", "", "", "log1p($0)", "@log1p($0)") \
    X(log2,      1, floating, "", "", "", "log2($0)", "@log2($0)") \
    X(log10,     1, floating, "", "", "", "log10($0)", "@log10($0)") \
    X(sin,       1, floating, "", "", "", "@sin($0)", "@sin($0)") \
    X(cos,       1, floating, "", "", "", "@cos($0)", "@cos($0)") \
    X(tan,       1, floating, "", "", "", "@tan($0)", "@tan($0)") \
    X(asin,      1, floating, "", "", "", "asin($0)", "@asin($0)") \
    X(acos,      1, floating, "", "", "", "acos($0)", "@acos($0)") \
    X(atan,      1, floating, "", "", "", "atan($0)", "@atan($0)") \
    X(sinh,      1, floating, "", "", "", "sinh($0)", "@sinh($0)") \
    X(cosh,      1, floating, "", "", "", "cosh($0)", "@cosh($0)") \
    X(tanh,      1, floating, "", "", "", "tanh($0)", "@tanh($0)") \
    X(asinh,     1, floating, "", "", "", "asinh($0)", "@asinh($0)") \
    X(acosh,     1, floating, "", "", "", "acosh($0)", "@acosh($0)") \
    X(atanh,     1, floating, "", "", "", "atanh($0)", "@atanh($0)") \
    X(erf,       1, floating, "", "", "", "erf($0)") \
    X(erfc,      1, floating, "", "", "", "erfc($0)") \
    X(atan2,     2, floating, "", "", "", "atan2($0, $1)") \
    X(hypot,     2, floating, "", "", "", "hypot($0, $1)") \
    X(copysign,  2, floating, "", "", "", "copysign($0, $1)") \
    X(nextafter, 2, floating, "", "", "", "nextafter($0, $1)") \
    X(logaddexp, 2, floating, "", "", "", "@logaddexp($0, $1)")
// clang-format on

namespace kiln::detail {

enum class op : std::uint8_t {
#define KILN_DETAIL_ROW(name, ...) name,
    KILN_DETAIL_OPS(KILN_DETAIL_ROW)
#undef KILN_DETAIL_ROW
};

/// How an operation turns its operands' types into the type that it computes in.
enum class type_rule : std::uint8_t {
    internal,      ///< Not callable.
    promote,       ///< The promoted type.
    no_bool,       ///< The promoted type, which must not be bool.
    bool_as_int8,  ///< The promoted type, with int8 for bool.
    bool_as_float, ///< The promoted type, with a floating type for bool.
    integers,      ///< The promoted type, which must be an integer.
    bitwise,       ///< The promoted type, which must be an integer or bool.
    shift,         ///< As `bitwise`, with int8 for bool.
    true_divide,   ///< The promoted type if that is floating, or else double.
    floating,      ///< The narrowest floating type that holds every operand.
    part,          ///< The operand's own type; the result is its real type.
    phase,         ///< As `floating`, with double for bool; the result is its real type.
    compare,       ///< The promoted type; the result is bool.
    classify,      ///< The operand's own type; the result is bool.
    logical,       ///< Bool.
    select,        ///< The first operand is bool, and the others are promoted.
};

struct op_info {
    const char* name;
    int arity;
    type_rule rule;
    const char* symbol;
    const char* for_bools;
    const char* for_integers;
    const char* for_floats;
    const char* for_complex = "";
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table gives the size.
inline constexpr op_info op_table[] = {
#define KILN_DETAIL_ROW(name, arity, rule, ...) {#name, arity, type_rule::rule, __VA_ARGS__},
    KILN_DETAIL_OPS(KILN_DETAIL_ROW)
#undef KILN_DETAIL_ROW
};

constexpr const op_info& info_of(op code) { return op_table[static_cast<int>(code)]; }

constexpr bool is_reduction(op code) { return code >= op::sum && code <= op::argmax; }

inline constexpr int max_arity = 3;

} // namespace kiln::detail
