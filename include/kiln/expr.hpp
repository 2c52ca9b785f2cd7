// Lazy expressions: the typed ones that operators and functions give, and their erased form.
#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/detail/members.hpp>

namespace kiln {

/// Any expression with elements of type `T`. Like every expression, it has the value that its
/// operands had when it was written, and a copy is cheap and independent. Unlike the others, it
/// grows when it is assigned to, which suits a formula that a loop builds.
///
/// What operators and lazy functions give derives from this class. With `auto w = a * 8`, the first
/// write to `w` makes it an array of its own. It keeps its element type, so assigning a wider kind
/// of number to it does not compile.
template <detail::element T>
class expr : public detail::bases::members<expr<T>, T> {
    using own_type = expr;

public:
    /// An expression of shape `{0}`.
    expr() noexcept : tree_{one_leaf(), name()} {}

    /// Any expression or scalar, converted to `T`. \badvalue \lazy
    template <detail::converts_to<T> Value>
        requires(!std::is_same_v<std::remove_cvref_t<Value>, expr>)
    expr(Value&& value) // NOLINT(bugprone-forwarding-reference-overload): it takes no `expr`.
        : tree_{one_leaf(), name(), detail::ref_of(std::forward<Value>(value))} {}

    /// An independent copy. \usual \lazy
    expr(const expr& other) : tree_{one_leaf(), name(), other.as_ref(false)} {}
    expr(expr&& other) noexcept : tree_{one_leaf(), name(), other.as_ref(true)} {}
    ~expr() = default;

    /// Makes this name stand for another expression. No array is written. \usual \nowait
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): `rebind` takes the value first.
    expr& operator=(const expr& other) & {
        detail::rebind(tree_, other.as_ref(false));
        return *this;
    }
    expr& operator=(expr&& other) & noexcept {
        detail::rebind(tree_, other.as_ref(true));
        return *this;
    }

    /// The extents.
    /// \usual \waitsif a mask has chosen the elements, and they have not been counted yet.
    [[nodiscard]] kiln::shape shape() const { return detail::shape_of(tree_); }

    /// A new array with its values. \usual \nowait
    operator array<T>() const& { return array<T>(*this); }
    /// The same for an expression that is not const. \likewise
    operator array<T>() & { return array<T>(*this); }
    KILN_DETAIL_CONVERT_TO_ARRAY(T, &&)

    /// Makes a named expression an array of its own, for a function that takes `array<T>&`.
    /// \usual \nowait
    template <std::same_as<array<T>> Array>
    operator Array&() & {
        detail::data_of(as_ref(false));
        return own_;
    }

    KILN_DETAIL_REFUSE_CONVERSION(KILN_DETAIL_COMPLEX_TO_REAL, (detail::complex_to_real<T> Value),
                                  true)
    expr(const Value&) KILN_DETAIL_REFUSED;

protected:
    using room = detail::tree::room;

    explicit expr(room own) noexcept : tree_{own, name()} {}
    expr(room own, detail::node_ptr graph) noexcept : tree_{own, name(), std::move(graph)} {}
    expr(room own, detail::operand_ref source) : tree_{own, name(), source} {}
    expr(room own, const detail::structure& whole,
         std::initializer_list<detail::operand_ref> inputs)
        : tree_{own, name(), whole, inputs} {}

    [[nodiscard]] detail::operand_ref as_ref(bool is_temporary) const noexcept {
        return {detail::dtype_of<T>, is_temporary, tree_};
    }

private:
    friend struct detail::access;

    expr(detail::access /*key*/, detail::node_ptr graph) noexcept
        : tree_{one_leaf(), name(), std::move(graph)} {}

    static room one_leaf() noexcept {
        return {&detail::bases::leaf<detail::dtype_of<T>>::value, nullptr};
    }
    detail::view_ref& name() noexcept { return detail::access::data_of(own_); }

    array<T> own_; ///< Empty until the expression is sliced or written.
    mutable detail::tree tree_;
};

template <expression Value>
expr(const Value&) -> expr<detail::value_of<Value>>;

namespace detail {

namespace bases {

/// The members of `lazy` that do not depend on its operations.
template <class T>
class any_lazy : public expr<T> {
public:
    KILN_DETAIL_ALL_INDEXING(any_lazy, on_one_device)
    KILN_DETAIL_REFUSE_NUMBER

protected:
    using expr<T>::expr;
};

/// What operators and lazy functions give: an `expr<T>` whose type holds its operations. Writing to
/// one that has a name makes it an array of its own.
template <class T, class Form>
class lazy : term_room<Form::value.size - 1>, public any_lazy<T> {
public:
    lazy() noexcept : any_lazy<T>{own_room(*this)} {}
    lazy(const lazy& other) : any_lazy<T>{own_room(*this), other.as_ref(false)} {}
    lazy(lazy&& other) noexcept : any_lazy<T>{own_room(*this), other.as_ref(true)} {}
    ~lazy() = default;

    /// Of two `lazy` types with the same `T`, only the one with the lesser key converts to the
    /// other. That gives `c ? x : y` a type.
    template <class Other>
        requires(Other::value.key < Form::value.key)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): `ref_of` takes its terms.
    lazy(lazy<T, Other> other) : any_lazy<T>{own_room(*this), detail::ref_of(std::move(other))} {}

    /// As for an array: in place if the shapes are equal.
    template <keeps_kind<T> Value>
    lazy& operator=(Value&& value) & { // NOLINT(misc-unconventional-assign-operator)
        if constexpr (std::is_same_v<Value, array<T>>) {
            move_assign(this->as_ref(false), access::data_of(value));
        } else {
            assign(this->as_ref(false), detail::ref_of(std::forward<Value>(value)));
        }
        return *this;
    }

    // NOLINTBEGIN(misc-unconventional-assign-operator)
    void operator=(const volatile lazy&) volatile& = delete;
    KILN_DETAIL_REFUSE(KILN_DETAIL_NARROWED, (operand_like Value), !keeps_kind<Value, T>)
    void operator=(const Value&) & KILN_DETAIL_REFUSED;
    KILN_DETAIL_REFUSE(KILN_DETAIL_READ_ONLY, (operand_like Value), true)
    void operator=(const Value&) const& KILN_DETAIL_REFUSED;
    // NOLINTEND(misc-unconventional-assign-operator)

private:
    friend struct detail::access;

    lazy(access /*key*/, node_ptr graph) noexcept
        : any_lazy<T>{own_room(*this), std::move(graph)} {}
    lazy(access /*key*/, operand_ref source) : any_lazy<T>{own_room(*this), source} {}
    lazy(access /*key*/, const structure& whole, std::initializer_list<operand_ref> inputs)
        : any_lazy<T>{own_room(*this), whole, inputs} {}

    static tree::room own_room(term_room<Form::value.size - 1>& self) noexcept {
        return {&Form::value, self.terms.data()};
    }
};

} // namespace bases

template <op Op, class... Operands>
auto call(Operands&&... operands) {
    using whole = typename applied<Op, std::remove_cvref_t<Operands>...>::type;
    return access::make<lazy_for<whole>>(
        whole::value,
        std::initializer_list<operand_ref>{uncounted_ref_of(std::forward<Operands>(operands))...});
}

/// `x` converted to elements of type `T`, even if that drops imaginary parts.
template <class T, class X>
auto converted(X&& x) {
    using inner = typename form_of<std::remove_cvref_t<X>>::type;
    if constexpr (dtype_of<T> == dtype_of<value_of<X>>) {
        return access::make<lazy<T, inner>>(operand_ref{ref_of(std::forward<X>(x))});
    } else {
        using whole = bases::form<op::astype, dtype_of<T>, dtype_of<T>, inner>;
        return access::make<lazy_for<whole, T>>(
            whole::value, std::initializer_list<operand_ref>{uncounted_ref_of(std::forward<X>(x))});
    }
}

} // namespace detail

/// Exchanges two named values, of which at least one is a typed expression. Each becomes an array.
/// \usual \nowait
template <class X, class Y>
    requires detail::writable<X&> && detail::writable<Y&> &&
             (!detail::any_view<X> && !detail::any_view<Y> && !std::is_same_v<X, Y>) &&
             std::is_same_v<detail::value_of<X>, detail::value_of<Y>>
void swap(X& x, Y& y) { // NOLINT(performance-noexcept-swap): it may evaluate them.
    array<detail::value_of<X>>& first = x;
    array<detail::value_of<X>>& second = y;
    first.swap(second);
}

} // namespace kiln
