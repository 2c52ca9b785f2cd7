// Running expressions: into new arrays, into several destinations, or out to the host.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/host_vector.hpp>

namespace kiln {

/// A new array that holds the values of `x`. \usual \nowait
template <expression X>
[[nodiscard]] array<detail::value_of<X>> eval(X&& x) {
    return std::forward<X>(x);
}

namespace detail {

/// `=` would write `Value` into `Target`. Unlike an array, a named expression takes no wider kind
/// of number.
template <class Value, class Target>
concept assignable_to = converts_to<Value, value_of<Target>> &&
                        (!any_expr<Target> || keeps_kind<Value, value_of<Target>>);

} // namespace detail

/// Does `target = value`, even where `=` refuses because `target` is a named view and `value` is a
/// view. \assigns \nowait
template <detail::writable Target, detail::assignable_to<Target> Value>
void assign(Target&& target, Value&& value) {
    detail::assign(detail::ref_of(std::forward<Target>(target)),
                   detail::ref_of(std::forward<Value>(value)));
}

KILN_DETAIL_REFUSE(KILN_DETAIL_NARROWED, (detail::writable Target, detail::operand_like Value),
                   !detail::assignable_to<Value, Target>)
void assign(Target&&, const Value&) KILN_DETAIL_REFUSED;

/// Several assignments as one statement, in which all reads precede all writes:
/// `assign(std::tie(p, q), p + q, p - q)`. Targets of one shape share one kernel.
/// \throws value_error if two targets overlap.
/// \likewise
template <detail::writable... Targets, detail::operand_like... Values>
    requires(sizeof...(Targets) == sizeof...(Values)) &&
            (detail::assignable_to<Values, Targets> && ...)
void assign(std::tuple<Targets...> targets, Values&&... values) {
    static_assert(((std::is_reference_v<Targets> || detail::is_view<Targets>)&&...),
                  "this tuple holds a copy of an array: use std::tie or std::forward_as_tuple");
    const auto where = std::apply(
        [](auto&&... target) {
            return std::array<detail::operand_ref, sizeof...(Targets)>{
                detail::ref_of(std::forward<decltype(target)>(target))...};
        },
        std::move(targets));
    std::array<detail::operand, sizeof...(Values)> what{
        detail::operand_of(std::forward<Values>(values))...};
    detail::assign(where, what);
}

/// The values of `x` on the host, in C order. \usual \waits
template <expression X>
[[nodiscard]] std::vector<detail::value_of<X>> to_vector(const X& x) {
    using value = detail::value_of<X>;
    // `std::vector<bool>` packs its bits, so bools arrive as bytes first.
    using stored = std::conditional_t<std::is_same_v<value, bool>, unsigned char, value>;
    const detail::operand source = detail::operand_of(x);
    const auto count = static_cast<std::size_t>(x.size());
    std::vector<stored> elements = detail::host_vector<stored>("to_vector", source, count);
    elements.resize(count);
    detail::download(source, elements.data());
    if constexpr (std::is_same_v<value, stored>) {
        return elements;
    } else {
        std::vector<value> bits = detail::host_vector<value>("to_vector", source, count);
        bits.assign(elements.begin(), elements.end());
        return bits;
    }
}

} // namespace kiln
