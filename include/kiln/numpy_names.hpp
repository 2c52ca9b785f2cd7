// NumPy's everyday spellings of functions that the array API names otherwise, and its shorthands.
#pragma once

#include <cstdint>
#include <limits>

#include <kiln/creation.hpp>
#include <kiln/elementwise.hpp>
#include <kiln/joining.hpp>
#include <kiln/manipulation.hpp>
#include <kiln/sets.hpp>

namespace kiln {

#define KILN_DETAIL_ALIAS(alias, name)                                                             \
    /** What NumPy calls kiln::name(). \synonym */                                                 \
    template <class... Operands>                                                                   \
        requires(sizeof...(Operands) == detail::info_of(detail::op::name).arity) &&                \
                detail::defined_for<detail::op::name, Operands...>                                 \
    [[nodiscard]] auto alias(Operands&&... operands) {                                             \
        return kiln::name(std::forward<Operands>(operands)...);                                    \
    }

// Each row has NumPy's name, and then the elementwise function that it stands for.
#define KILN_DETAIL_ALIASES(X)                                                                     \
    X(absolute, abs)                                                                               \
    X(arccos, acos)                                                                                \
    X(arccosh, acosh)                                                                              \
    X(arcsin, asin)                                                                                \
    X(arcsinh, asinh)                                                                              \
    X(arctan, atan)                                                                                \
    X(arctan2, atan2)                                                                              \
    X(arctanh, atanh)                                                                              \
    X(conjugate, conj)                                                                             \
    X(invert, bitwise_invert)                                                                      \
    X(left_shift, bitwise_left_shift)                                                              \
    X(mod, remainder)                                                                              \
    X(power, pow)                                                                                  \
    X(right_shift, bitwise_right_shift)                                                            \
    X(true_divide, divide)

KILN_DETAIL_ALIASES(KILN_DETAIL_ALIAS)

#undef KILN_DETAIL_ALIAS

namespace detail {

inline constexpr double half_turn = 3.141592653589793;

/// The floating type that `sin(x)` has.
template <class X>
using floating_of = type_of<typing_of<op::sin, X>.result>;

view_data flat_nonzero_indices(const operand& value);
/// `sorted` without all but the first of the NaNs at its end.
view_data with_one_nan(view_data sorted, dtype type);

} // namespace detail

/// What NumPy calls kiln::concat. \synonym
inline constexpr detail::joiner<detail::join_kind::concat> concatenate{};

/// `x` degrees in radians. \unary
template <detail::real_expression X>
[[nodiscard]] auto deg2rad(X&& x) {
    return kiln::multiply(kiln::astype<detail::floating_of<X>>(std::forward<X>(x)),
                          detail::half_turn / 180);
}

/// `x` radians in degrees. \unary
template <detail::real_expression X>
[[nodiscard]] auto rad2deg(X&& x) {
    return kiln::multiply(kiln::astype<detail::floating_of<X>>(std::forward<X>(x)),
                          180 / detail::half_turn);
}

/// A real `x` with `for_nan` in place of NaN, and the type's finite limits in place of infinities.
/// \unary
template <detail::real_expression X>
[[nodiscard]] auto nan_to_num(X&& x, double for_nan = 0) {
    using limits = std::numeric_limits<detail::value_of<X>>;
    if constexpr (limits::is_integer) {
        return kiln::astype<detail::value_of<X>>(std::forward<X>(x));
    } else {
        const auto most = static_cast<double>(limits::max());
        auto is_nan = kiln::isnan(x);
        return kiln::where(std::move(is_nan), for_nan, kiln::clip(std::forward<X>(x), -most, most));
    }
}

/// `eval`: a new array that holds the values of `x`. \usual \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> copy(X&& x) {
    return std::forward<X>(x);
}

/// `eye(rows)`. \badshape \nowait
template <detail::element T = double>
[[nodiscard]] array<T> identity(detail::any_integer rows) {
    return kiln::eye<T>(rows);
}

/// `flip(x, 0)`.
/// \throws index_error if `x` has no such axis.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> flipud(X&& x) {
    const axes chosen{0};
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::flipped_map("flipud", x.shape(), &chosen));
}

/// `flip(x, 1)`.
/// \throws index_error if `x` has no such axis.
/// \isview
template <expression X>
[[nodiscard]] detail::part_of<X> fliplr(X&& x) {
    const axes chosen{1};
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::flipped_map("fliplr", x.shape(), &chosen));
}

/// `x`, with an axis of extent 1 if it has none. \usual \isview
template <expression X>
[[nodiscard]] detail::part_of<X> atleast_1d(X&& x) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::raised_rank_map(x.shape(), 1));
}

/// `x`, with leading axes of extent 1 until it has two. \usual \isview
template <expression X>
[[nodiscard]] detail::part_of<X> atleast_2d(X&& x) {
    return detail::make_part<detail::part_of<X>>(std::forward<X>(x),
                                                 detail::raised_rank_map(x.shape(), 2));
}

/// The numbers, in C order, of the non-zero elements of `x`, as int64.
/// \usual \waitsfor their count.
template <expression X>
[[nodiscard]] auto flatnonzero(X&& x) {
    return detail::access::make<array<std::int64_t>>(
        detail::flat_nonzero_indices(detail::operand_of(std::forward<X>(x))));
}

/// unique_values(), except that all NaNs count as one value. There is no `axis`. \synonym
template <expression X>
[[nodiscard]] array<detail::value_of<X>> unique(X&& x) {
    return detail::access::make<array<detail::value_of<X>>>(detail::with_one_nan(
        detail::find_unique("unique", detail::operand_of(std::forward<X>(x)), {}).values,
        detail::dtype_of<detail::value_of<X>>));
}

} // namespace kiln
