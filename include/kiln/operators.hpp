// The operators: other spellings of the functions in elementwise.hpp, and compound assignment.
//
// `a += y` and its kin write in place, and never change the shape of `a`. As in NumPy, the result
// must be of the kind that `a` holds: `int_array += 0.5` does not compile. Only an `expr<T>` grows
// instead.
#pragma once

#include <type_traits>
#include <utility>

#include <kiln/expr.hpp>

// The refusals keep a mistake to a few lines, where the compiler would list every operator.
#define KILN_DETAIL_UNARY(symbol, name)                                                            \
    /** The operator for kiln::name(). \unary */                                                   \
    template <class X>                                                                             \
        requires detail::defined_for<detail::op::name, X>                                          \
    [[nodiscard]] auto operator symbol(X&& x) {                                                    \
        return detail::call<detail::op::name>(std::forward<X>(x));                                 \
    }                                                                                              \
    KILN_DETAIL_REFUSE(KILN_DETAIL_WRONG_TYPES, (class X),                                         \
                       detail::undefined_for<detail::op::name, X>)                                 \
    void operator symbol(const X&) KILN_DETAIL_REFUSED;

#define KILN_DETAIL_BINARY(symbol, name)                                                           \
    /** The operator for kiln::name(). \synonym */                                                 \
    template <class X, class Y>                                                                    \
        requires detail::defined_for<detail::op::name, X, Y>                                       \
    [[nodiscard]] auto operator symbol(X&& x, Y&& y) {                                             \
        return detail::call<detail::op::name>(std::forward<X>(x), std::forward<Y>(y));             \
    }                                                                                              \
    KILN_DETAIL_REFUSE(KILN_DETAIL_WRONG_TYPES, (class X, class Y),                                \
                       detail::undefined_for<detail::op::name, X, Y>)                              \
    void operator symbol(const X&, const Y&) KILN_DETAIL_REFUSED;                                  \
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (int = 0), true)                                       \
    void operator symbol(detail::any_operand, detail::foreign_operand) KILN_DETAIL_REFUSED;        \
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (int = 0), true)                                       \
    void operator symbol(detail::foreign_operand, detail::any_operand) KILN_DETAIL_REFUSED;

#define KILN_DETAIL_COMPOUND(symbol, name)                                                         \
    /** Applies kiln::name() in place. \assigns \nowait */                                         \
    template <detail::updatable Target, class Y>                                                   \
        requires detail::defined_in_place<detail::op::name, Target, Y>                             \
    Target operator symbol(Target&& target, Y&& y) {                                               \
        detail::update_one<detail::op::name, Target>(target, std::forward<Y>(y));                  \
        return std::forward<Target>(target);                                                       \
    }                                                                                              \
    KILN_DETAIL_REFUSE(KILN_DETAIL_NARROWED, (detail::updatable Target, detail::operand_like Y),   \
                       !detail::defined_in_place<detail::op::name, Target, Y>)                     \
    void operator symbol(Target&&, const Y&) KILN_DETAIL_REFUSED;                                  \
    KILN_DETAIL_REFUSE(KILN_DETAIL_FOREIGN, (detail::updatable Target), true)                      \
    void operator symbol(Target&&, detail::foreign_operand) KILN_DETAIL_REFUSED;                   \
    KILN_DETAIL_REFUSE(KILN_DETAIL_NAMED_SELECTION, (detail::any_selection Target),                \
                       !detail::updatable<Target>)                                                 \
    void operator symbol(Target&&, detail::anything) KILN_DETAIL_REFUSED;                          \
    KILN_DETAIL_REFUSE(KILN_DETAIL_READ_ONLY, (expression Target),                                 \
                       !detail::updatable<Target> && !detail::any_selection<Target>)               \
    void operator symbol(Target&&, detail::anything) KILN_DETAIL_REFUSED;

namespace kiln {

namespace detail {

/// What can stand left of `+=`: something writable, or a selection that has no name.
template <class T>
concept updatable = writable<T> || is_selection<T>;

template <op Op, class Target, class Y>
void update_one(std::remove_reference_t<Target>& target, Y&& y) {
    using plain = std::remove_cvref_t<Target>;
    if constexpr (is_selection<plain>) {
        update(Op, *access::data_of(target), uncounted_ref_of(std::forward<Y>(y)));
    } else if constexpr (std::is_same_v<plain, expr<value_of<Target>>>) {
        target = call<Op>(target, std::forward<Y>(y));
    } else {
        // A destination is one leaf, whatever its type held before.
        using whole = typename applied<Op, array<value_of<Target>>, std::remove_cvref_t<Y>>::type;
        update(whole::value, ref_of(std::forward<Target>(target)), ref_of(std::forward<Y>(y)));
    }
}

} // namespace detail

KILN_DETAIL_UNARY(+, positive)
KILN_DETAIL_UNARY(-, negative)
KILN_DETAIL_UNARY(~, bitwise_invert)
KILN_DETAIL_UNARY(!, logical_not)

KILN_DETAIL_BINARY(+, add)
KILN_DETAIL_BINARY(-, subtract)
KILN_DETAIL_BINARY(*, multiply)
KILN_DETAIL_BINARY(/, divide)
KILN_DETAIL_BINARY(%, remainder)
KILN_DETAIL_BINARY(&, bitwise_and)
KILN_DETAIL_BINARY(|, bitwise_or)
KILN_DETAIL_BINARY(^, bitwise_xor)
KILN_DETAIL_BINARY(<<, bitwise_left_shift)
KILN_DETAIL_BINARY(>>, bitwise_right_shift)
KILN_DETAIL_BINARY(==, equal)
KILN_DETAIL_BINARY(!=, not_equal)
KILN_DETAIL_BINARY(<, less)
KILN_DETAIL_BINARY(<=, less_equal)
KILN_DETAIL_BINARY(>, greater)
KILN_DETAIL_BINARY(>=, greater_equal)
KILN_DETAIL_BINARY(&&, logical_and)
KILN_DETAIL_BINARY(||, logical_or)

KILN_DETAIL_COMPOUND(+=, add)
KILN_DETAIL_COMPOUND(-=, subtract)
KILN_DETAIL_COMPOUND(*=, multiply)
KILN_DETAIL_COMPOUND(/=, divide)
KILN_DETAIL_COMPOUND(%=, remainder)
KILN_DETAIL_COMPOUND(&=, bitwise_and)
KILN_DETAIL_COMPOUND(|=, bitwise_or)
KILN_DETAIL_COMPOUND(^=, bitwise_xor)
KILN_DETAIL_COMPOUND(<<=, bitwise_left_shift)
KILN_DETAIL_COMPOUND(>>=, bitwise_right_shift)

} // namespace kiln

#undef KILN_DETAIL_UNARY
#undef KILN_DETAIL_BINARY
#undef KILN_DETAIL_COMPOUND
