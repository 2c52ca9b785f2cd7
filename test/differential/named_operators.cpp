#include <functional>

#include "differential/named_value.hpp"

namespace kiln_test::names {

namespace {

namespace detail = kiln::detail;

template <class X>
concept destination = numbers<X> && detail::updatable<X>;

/// Any two typed expressions meet as `expr<T>`, since a type for each pair takes long to compile.
template <class X, class Y>
decltype(auto) beside(Y&& y) {
    if constexpr (detail::any_expr<X> && detail::any_expr<Y>) {
        return static_cast<std::conditional_t<std::is_reference_v<Y>, expr&, expr&&>>(y);
    } else {
        return std::forward<Y>(y);
    }
}

template <class Operator>
object_ptr combine(object& first, object& second, const Operator& apply) {
    object_ptr made;
    with(first, [&]<numbers X>(X&& x) {
        with(second, [&]<numbers Y>(Y&& y) {
            made = make_object(apply(std::forward<X>(x), beside<X>(std::forward<Y>(y))));
        });
    });
    return made;
}

} // namespace

object_ptr add(object& x, object& y) { return combine(x, y, std::plus{}); }

object_ptr subtract(object& x, object& y) { return combine(x, y, std::minus{}); }

void assign(object& target, object& value) {
    with(target, [&]<destination X>(X&& x) {
        with(value, [&]<numbers_or_scalar Y>(Y&& y) {
            if constexpr (std::is_reference_v<X> && detail::any_view<X> && detail::any_view<Y>) {
                kiln::assign(x, std::forward<Y>(y));
            } else {
                std::forward<X>(x) = std::forward<Y>(y);
            }
        });
    });
}

void add_to(object& target, object& value) {
    with(target, [&]<destination X>(X&& x) {
        with(value, [&]<numbers_or_scalar Y>(Y&& y) { std::forward<X>(x) += std::forward<Y>(y); });
    });
}

} // namespace kiln_test::names
