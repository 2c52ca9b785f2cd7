// The elementwise functions. Each is lazy, broadcasts, and promotes types as NumPy 2 does. Any
// operand may be a scalar, but not all of them. Complex numbers are ordered by their real parts and
// then by their imaginary ones, and on a branch cut the sign of a zero chooses the side.
//
// A C++ scalar takes the type of an array of its own kind or a wider one, so `floats * 0.5` stays
// float. A `half`, `float` or `std::complex<float>` scalar keeps its precision beside integers.
// Types for which NumPy raises `TypeError` do not compile.
//
// `+ - * /` and `sqrt` round as NumPy's do, if the device divides and takes roots exactly. The
// others keep to OpenCL's bounds of a few units in the last place, or 16 for `pow` and `erf`. A
// device may flush subnormals to zero. Nothing warns of overflow or of division by zero. `sqrt`,
// `exp` and their kin give half for bools and 8-bit integers, float for 16 bits, and double for
// more.
//
// Complex functions have the special values and the branch cuts of C and NumPy. Each part is within
// 16 units in its last place. For `expm1`, `log1p` and `pow`, the unit is that of the larger part.
// The error of `pow` grows with the exponent. Where one part is NaN, the other's sign is
// unspecified.
#pragma once

#include <cstdint>
#include <limits>

#include <kiln/expr.hpp>
#include <kiln/slice.hpp>

#define KILN_DETAIL_UNARY(name)                                                                    \
    template <class X>                                                                             \
        requires detail::defined_for<detail::op::name, X>                                          \
    [[nodiscard]] auto name(X&& x) {                                                               \
        return detail::call<detail::op::name>(std::forward<X>(x));                                 \
    }                                                                                              \
    KILN_DETAIL_REFUSE(KILN_DETAIL_WRONG_TYPES, (class X),                                         \
                       detail::undefined_for<detail::op::name, X>)                                 \
    void name(const X&) KILN_DETAIL_REFUSED;

#define KILN_DETAIL_BINARY(name)                                                                   \
    template <class X, class Y>                                                                    \
        requires detail::defined_for<detail::op::name, X, Y>                                       \
    [[nodiscard]] auto name(X&& x, Y&& y) {                                                        \
        return detail::call<detail::op::name>(std::forward<X>(x), std::forward<Y>(y));             \
    }                                                                                              \
    KILN_DETAIL_REFUSE(KILN_DETAIL_WRONG_TYPES, (class X, class Y),                                \
                       detail::undefined_for<detail::op::name, X, Y>)                              \
    void name(const X&, const Y&) KILN_DETAIL_REFUSED;                                             \
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (int = 0), true)                                       \
    void name(detail::any_operand, detail::foreign_operand) KILN_DETAIL_REFUSED;                   \
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (int = 0), true)                                       \
    void name(detail::foreign_operand, detail::any_operand) KILN_DETAIL_REFUSED;

namespace kiln {

/// `x + y`. Integers wrap; on bools it is "or". \binary
KILN_DETAIL_BINARY(add)
/// `x - y`. Not for two bools. \binary
KILN_DETAIL_BINARY(subtract)
/// `x * y`. Integers wrap; on bools it is "and". A complex product uses no fused multiply-add.
/// \binary
KILN_DETAIL_BINARY(multiply)
/// `x / y`. Two integers give a double. Complex numbers are divided by Smith's method. \anyscalar
KILN_DETAIL_BINARY(divide)
/// `x / y` rounded down. An integer divided by zero gives 0. Not for complex numbers. \binary
KILN_DETAIL_BINARY(floor_divide)
/// `x % y`, with the sign of `y`. An integer modulo zero gives 0. Not for complex numbers. \binary
KILN_DETAIL_BINARY(remainder)
/// `x` to the power `y`. For integers, a negative element of `y` truncates towards zero, where
/// NumPy raises an error. A complex power is made of products if `y` is whole and between -100 and
/// 100.
/// \throws value_error if `x` and `y` are integers and `y` is a negative scalar.
/// \binary
KILN_DETAIL_BINARY(pow)
/// `x + y` on integers, held at the type's limits. A scalar may be any integer. \anyscalar
KILN_DETAIL_BINARY(add_sat)
/// `x - y` on integers, held at the type's limits. A scalar may be any integer. \anyscalar
KILN_DETAIL_BINARY(sub_sat)
/// `-x`. Not for bools. \unary
KILN_DETAIL_UNARY(negative)
/// `+x`. Not for bools. \unary
KILN_DETAIL_UNARY(positive)
/// The magnitude. The most negative integer stays as it is. \unary
KILN_DETAIL_UNARY(abs)
/// -1, 0 or 1, or NaN for NaN. For a complex number, `x / abs(x)` or 0. \unary
KILN_DETAIL_UNARY(sign)
/// `x * x`. \unary
KILN_DETAIL_UNARY(square)
/// `1 / x` in the type of `x`, so for integers it truncates. \unary
KILN_DETAIL_UNARY(reciprocal)
/// The complex conjugate: for real numbers, `x`. \unary
KILN_DETAIL_UNARY(conj)
/// The real part: for real numbers, `x`. Unlike NumPy's, it is not a view. \unary
KILN_DETAIL_UNARY(real)
/// The imaginary part: for real numbers, zero. Unlike NumPy's, it is not a view. \unary
KILN_DETAIL_UNARY(imag)
/// The angle from the positive real axis, between -pi and pi. \unary
KILN_DETAIL_UNARY(angle)
/// The larger of the two, or NaN if either is NaN. \binary
KILN_DETAIL_BINARY(maximum)
/// The smaller of the two, or NaN if either is NaN. \binary
KILN_DETAIL_BINARY(minimum)
/// Rounds up. Not for complex numbers. \unary
KILN_DETAIL_UNARY(ceil)
/// Rounds down. Not for complex numbers. \unary
KILN_DETAIL_UNARY(floor)
/// Rounds towards zero. Not for complex numbers. \unary
KILN_DETAIL_UNARY(trunc)
/// Rounds to the nearest integer, and halves to the even one. \unary
KILN_DETAIL_UNARY(round)
/// `x & y`. \binary
KILN_DETAIL_BINARY(bitwise_and)
/// `x | y`. \binary
KILN_DETAIL_BINARY(bitwise_or)
/// `x ^ y`. \binary
KILN_DETAIL_BINARY(bitwise_xor)
/// `~x`; on bools it is "not". \unary
KILN_DETAIL_UNARY(bitwise_invert)
/// `x << y`. A count that is negative, or the type's width or more, gives 0. \binary
KILN_DETAIL_BINARY(bitwise_left_shift)
/// `x >> y`. A count that is negative, or the type's width or more, leaves only the sign. \binary
KILN_DETAIL_BINARY(bitwise_right_shift)
/// `x == y`. Integers of any two types compare exactly. \anyscalar
KILN_DETAIL_BINARY(equal)
/// `x != y`. \anyscalar
KILN_DETAIL_BINARY(not_equal)
/// `x < y`. \anyscalar
KILN_DETAIL_BINARY(less)
/// `x <= y`. \anyscalar
KILN_DETAIL_BINARY(less_equal)
/// `x > y`. \anyscalar
KILN_DETAIL_BINARY(greater)
/// `x >= y`. \anyscalar
KILN_DETAIL_BINARY(greater_equal)
/// True where `x` is neither infinite nor NaN. \unary
KILN_DETAIL_UNARY(isfinite)
/// True where `x` is infinite. For a complex number, one part is enough. \unary
KILN_DETAIL_UNARY(isinf)
/// True where `x` is NaN. For a complex number, one part is enough. \unary
KILN_DETAIL_UNARY(isnan)
/// True where the sign bit is set, as it is in -0.0. Not for complex numbers. \unary
KILN_DETAIL_UNARY(signbit)
/// `x && y`: true where both are non-zero. \anyscalar
KILN_DETAIL_BINARY(logical_and)
/// `x || y`: true where either is non-zero. \anyscalar
KILN_DETAIL_BINARY(logical_or)
/// True where exactly one is non-zero. \anyscalar
KILN_DETAIL_BINARY(logical_xor)
/// `!x`: true where `x` is zero. \unary
KILN_DETAIL_UNARY(logical_not)
/// The square root, correctly rounded where the device can. \unary
KILN_DETAIL_UNARY(sqrt)
/// e to the power `x`. \unary
KILN_DETAIL_UNARY(exp)
/// `exp(x) - 1`, accurate near zero. \unary
KILN_DETAIL_UNARY(expm1)
/// The natural logarithm. \unary
KILN_DETAIL_UNARY(log)
/// `log(1 + x)`, accurate near zero. \unary
KILN_DETAIL_UNARY(log1p)
/// The logarithm to base 2. \unary
KILN_DETAIL_UNARY(log2)
/// The logarithm to base 10. \unary
KILN_DETAIL_UNARY(log10)
/// The sine of `x` radians. \unary
KILN_DETAIL_UNARY(sin)
/// The cosine of `x` radians. \unary
KILN_DETAIL_UNARY(cos)
/// The tangent of `x` radians. \unary
KILN_DETAIL_UNARY(tan)
/// The inverse sine. \unary
KILN_DETAIL_UNARY(asin)
/// The inverse cosine. \unary
KILN_DETAIL_UNARY(acos)
/// The inverse tangent. \unary
KILN_DETAIL_UNARY(atan)
/// The hyperbolic sine. \unary
KILN_DETAIL_UNARY(sinh)
/// The hyperbolic cosine. \unary
KILN_DETAIL_UNARY(cosh)
/// The hyperbolic tangent. \unary
KILN_DETAIL_UNARY(tanh)
/// The inverse hyperbolic sine. \unary
KILN_DETAIL_UNARY(asinh)
/// The inverse hyperbolic cosine. \unary
KILN_DETAIL_UNARY(acosh)
/// The inverse hyperbolic tangent. \unary
KILN_DETAIL_UNARY(atanh)
/// The error function. Not for complex numbers. \unary
KILN_DETAIL_UNARY(erf)
/// `1 - erf(x)`, accurate for large `x`. Not for complex numbers. \unary
KILN_DETAIL_UNARY(erfc)
/// The angle whose tangent is `x / y`, in the quadrant that their signs give. Not for complex
/// numbers. \anyscalar
KILN_DETAIL_BINARY(atan2)
/// `sqrt(x * x + y * y)`, without overflow on the way. Not for complex numbers. \anyscalar
KILN_DETAIL_BINARY(hypot)
/// The magnitude of `x` with the sign of `y`. Not for complex numbers. \anyscalar
KILN_DETAIL_BINARY(copysign)
/// The next representable value after `x` towards `y`. If `x` and `y` are `half` zeros of opposite
/// signs, it gives `y`, unlike NumPy. \anyscalar
KILN_DETAIL_BINARY(nextafter)
/// `log(exp(x) + exp(y))`, without overflow on the way. Not for complex numbers. \anyscalar
KILN_DETAIL_BINARY(logaddexp)

/// `x` where `condition` is non-zero, and `y` elsewhere. Both are computed everywhere. \binary
template <class Condition, class X, class Y>
    requires detail::defined_for<detail::op::where, Condition, X, Y>
[[nodiscard]] auto where(Condition&& condition, X&& x, Y&& y) {
    return detail::call<detail::op::where>(std::forward<Condition>(condition), std::forward<X>(x),
                                           std::forward<Y>(y));
}
KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (int = 0), true)
void where(detail::any_operand, detail::anything, detail::anything) KILN_DETAIL_REFUSED;

namespace detail {

node_ptr rounded_to_decimals(const operand& value, std::int64_t decimals, dtype type);

/// An integer scalar that bounds an integer array, and so may lie beyond the array's type.
template <class X, class Bound>
inline constexpr bool is_integer_bound = is_integer(dtype_of<value_of<X>>) && !expression<Bound> &&
                                         is_integer(operand_type_of<Bound>().type);

} // namespace detail

/// Rounds to `decimals` places after the point, or to tens, hundreds and so on if that is negative.
/// \unary
template <expression X>
[[nodiscard]] auto round(X&& x, detail::any_integer decimals) {
    constexpr detail::dtype type =
        detail::typing_of<detail::op::round, std::remove_cvref_t<X>>.result;
    return detail::access::make<detail::lazy<detail::type_of<type>>>(
        detail::rounded_to_decimals(detail::operand_of(std::forward<X>(x)), decimals.value, type));
}

/// `minimum(maximum(x, low), high)`. Either bound may be `_`. An integer scalar `low` may be below
/// the range of the element type, and `high` above it. \binary
template <expression X, class Low, class High>
    requires detail::defined_for<detail::op::clip, X, Low, High>
[[nodiscard]] auto clip(X&& x, Low&& low, High&& high) {
    return detail::call<detail::op::clip>(std::forward<X>(x), std::forward<Low>(low),
                                          std::forward<High>(high));
}

/// The same with no upper bound. \likewise
template <expression X, detail::operand_like Low>
[[nodiscard]] auto clip(X&& x, Low&& low, detail::omitted_t /*high*/ = {}) {
    if constexpr (detail::is_integer_bound<X, Low>) {
        return clip(std::forward<X>(x), std::forward<Low>(low),
                    std::numeric_limits<detail::value_of<X>>::max());
    } else {
        return maximum(std::forward<X>(x), std::forward<Low>(low));
    }
}

/// The same with no lower bound. \likewise
template <expression X, detail::operand_like High>
[[nodiscard]] auto clip(X&& x, detail::omitted_t /*low*/, High&& high) {
    if constexpr (detail::is_integer_bound<X, High>) {
        return clip(std::forward<X>(x), std::numeric_limits<detail::value_of<X>>::min(),
                    std::forward<High>(high));
    } else {
        return minimum(std::forward<X>(x), std::forward<High>(high));
    }
}

/// `x` itself, since there is no bound. \unary
template <expression X>
[[nodiscard]] auto clip(X&& x, detail::omitted_t /*low*/ = {}, detail::omitted_t /*high*/ = {}) {
    return detail::converted<detail::value_of<X>>(std::forward<X>(x));
}

/// Converts each element to `T`. Integers wrap. A float truncates towards zero, saturates at the
/// integer type's limits, and gives 0 for NaN. A complex number gives a real type its real part.
/// \unary
template <detail::element T, expression X>
[[nodiscard]] auto astype(X&& x) {
    return detail::converted<T>(std::forward<X>(x));
}

} // namespace kiln

#undef KILN_DETAIL_UNARY
#undef KILN_DETAIL_BINARY
