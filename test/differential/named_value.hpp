// The objects of a program about names, which are those of kiln's public classes.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <variant>

#include <kiln/kiln.hpp>

namespace kiln_test::names {

/// Sums keep this type, it can index, and its arithmetic is exact.
using number = std::int64_t;
using array = kiln::array<number>;
using view = kiln::view<number>;
using expr = kiln::expr<number>;
using mask = kiln::expr<bool>;
using selection = kiln::selection<number>;
using row_or_element = decltype(std::declval<array&>()[0]);

// The typed expressions that keep their types. Any other is held as a `graph_leaf`, as kiln itself
// holds a long one.
using graph_leaf = decltype(kiln::sum(array{}));
using scaled = decltype(array{} * number{});
using scaled_sum = decltype(array{} * number{} + array{});
using difference = decltype(array{} - array{});
using scaled_difference = decltype((array{} - array{}) * number{});

template <class... Kinds>
struct one_of {
    template <class T>
    static constexpr bool can_hold = (std::is_same_v<T, Kinds> || ...);

    template <class X>
    one_of(std::in_place_t /*unused*/, X&& x)
        : held{std::in_place_type<std::remove_cvref_t<X>>, std::forward<X>(x)} {}

    std::variant<Kinds...> held;
    bool is_named = false;
};

using object = one_of<number, mask, array, view, row_or_element, selection, expr, graph_leaf,
                      scaled, scaled_sum, difference, scaled_difference>;
using object_ptr = std::shared_ptr<object>;

template <class X, class T>
concept is = std::is_same_v<std::remove_cvref_t<X>, T>;

template <class X>
concept numbers = kiln::expression<X> && !is<X, mask>;

template <class X>
concept numbers_or_scalar = !is<X, mask>;

template <class X>
concept writable = numbers<X> && kiln::detail::writable<X>;

template <class X>
object_ptr make_object(X&& x) {
    if constexpr (object::can_hold<std::remove_cvref_t<X>>) {
        return std::make_shared<object>(std::in_place, std::forward<X>(x));
    } else {
        return make_object(
            kiln::detail::access::make<graph_leaf>(kiln::detail::ref_of(std::forward<X>(x))));
    }
}

/// Calls `use` with an lvalue if `x` has a name, and otherwise with an rvalue. The constraints of
/// `use` say what a program may give it.
template <class Use>
void with(object& x, const Use& use) {
    const auto call = [&]<class X>(X&& held) {
        if constexpr (std::is_invocable_v<Use, X>) {
            use(std::forward<X>(held));
        } else {
            throw std::runtime_error{"the program does this to the wrong kind of object"};
        }
    };
    if (x.is_named) {
        std::visit(call, x.held);
    } else {
        std::visit(call, std::move(x.held));
    }
}

// These take every pair of kinds, so named_operators.cpp compiles them apart from the rest.

object_ptr add(object& x, object& y);
object_ptr subtract(object& x, object& y);
/// `target = value`, or `kiln::assign` for a view into a named view.
void assign(object& target, object& value);
/// `target += value`.
void add_to(object& target, object& value);

} // namespace kiln_test::names
