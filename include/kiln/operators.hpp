// The operators: other spellings of the functions in elementwise.hpp, and compound assignment.
#pragma once

#include <type_traits>
#include <utility>

#include <kiln/expr.hpp>

#define KILN_DETAIL_UNARY(symbol, name)                                                            \
    template <class X>                                                                             \
        requires detail::defined_for<detail::op::name, X>                                          \
    [[nodiscard]] auto operator symbol(const X& x) {                                               \
        return detail::call<detail::op::name>(x);                                                  \
    }

#define KILN_DETAIL_BINARY(symbol, name)                                                           \
    template <class X, class Y>                                                                    \
        requires detail::defined_for<detail::op::name, X, Y>                                       \
    [[nodiscard]] auto operator symbol(const X& x, const Y& y) {                                   \
        return detail::call<detail::op::name>(x, y);                                               \
    }

#define KILN_DETAIL_COMPOUND(symbol, name)                                                         \
    template <detail::updatable Target, class Y>                                                   \
        requires detail::defined_in_place<detail::op::name, std::remove_cvref_t<Target>, Y>        \
    Target operator symbol(Target&& target, const Y& y) {                                          \
        detail::update_one<detail::op::name>(target, y);                                           \
        return std::forward<Target>(target);                                                       \
    }

namespace kiln {

namespace detail {

struct operand_that_does_not_go_with {
    operand_that_does_not_go_with(const bases::operand_base& /*any*/) noexcept {}
};

/// What can stand left of `+=`: something writable, a selection, or a named expression, which
/// grows.
template <class T>
concept updatable =
    writable<T> || is_selection<std::remove_cvref_t<T>> || std::is_same_v<T, expr<value_of<T>>&>;

template <op Op, class Target, class Y>
void update_one(Target& target, const Y& y) {
    if constexpr (writable<Target>) {
        update(Op, operand_of(target), operand_of(y),
               typing_of<Op, std::remove_cvref_t<Target>, Y>);
    } else if constexpr (is_selection<std::remove_const_t<Target>>) {
        update(Op, *access::data_of(target), operand_of(y));
    } else {
        target = call<Op>(target, y);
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

// These match worse than any other overload, a user's too. They keep a mistake to a few lines,
// where the compiler would list the operators of `std::complex` as well. A macro would add lines.
template <class Y>
void operator+(detail::operand_that_does_not_go_with, const Y&) = delete;
template <class Y>
void operator-(detail::operand_that_does_not_go_with, const Y&) = delete;
template <class Y>
void operator*(detail::operand_that_does_not_go_with, const Y&) = delete;
template <class Y>
void operator/(detail::operand_that_does_not_go_with, const Y&) = delete;

template <class X>
    requires(!detail::is_kiln_operand<X>)
void operator+(const X&, detail::operand_that_does_not_go_with) = delete;
template <class X>
    requires(!detail::is_kiln_operand<X>)
void operator-(const X&, detail::operand_that_does_not_go_with) = delete;
template <class X>
    requires(!detail::is_kiln_operand<X>)
void operator*(const X&, detail::operand_that_does_not_go_with) = delete;
template <class X>
    requires(!detail::is_kiln_operand<X>)
void operator/(const X&, detail::operand_that_does_not_go_with) = delete;

// `a += y` writes in place and never changes the shape of `a`. As in NumPy, the result must be of
// the kind that `a` holds: `int_array += 0.5` does not compile.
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
