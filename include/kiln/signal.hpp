// Recursive filters, as in `scipy.signal`. Each runs at once, and gives a new array. Coefficients
// are real, and may be on the device, in a host range or in braces. The result has the type that
// they, the signal and the state promote to: at least float, and double for integers. So double
// coefficients make a float signal double. A leading `a` of 0 on the device gives no finite output.
//
// Channels run side by side, and long ones are cut into chunks. A filter cannot be cut if it is
// unstable or badly conditioned, or if `a` has more than 17 coefficients. Each channel then
// takes one work-item, which is slow on a GPU. So give a narrow filter of high order as sections.
#pragma once

#include <cstdint>
#include <iterator>
#include <utility>

#include <kiln/detail/listed.hpp>

namespace kiln {

namespace detail {

struct filter_call {
    const operand& x;
    const operand* state; ///< Null to start at rest.
    std::int64_t axis;
    dtype type;
};

struct filter_result {
    view_data output;
    view_data state;
};

filter_result filter_by_ratio(const operand& b, const operand& a, const filter_call& call);
filter_result filter_by_sections(const operand& sos, const filter_call& call);

[[noreturn]] void refuse_zero_divisor(const char* operation, const char* name);

/// `on_device(x)`, but it first throws if coefficient `place` is 0. Coefficients that are on the
/// device already are not checked, since that would wait.
template <class X>
decltype(auto) with_divisor_at(const char* operation, const char* name, const X& x, int place) {
    if constexpr (number<X>) {
        if (x == X{}) {
            refuse_zero_divisor(operation, name);
        }
    } else if constexpr (!operand_like<X>) {
        if (std::ranges::ssize(x) > place && *std::next(std::ranges::begin(x), place) == 0) {
            refuse_zero_divisor(operation, name);
        }
    }
    return on_device(x);
}

template <class A>
decltype(auto) denominator(const A& a) {
    return with_divisor_at("lfilter", "a[0]", a, 0);
}

template <class Sos>
decltype(auto) sections(const Sos& sos) {
    return with_divisor_at("sosfilt", "a0", sos, 3);
}

template <class... X>
inline constexpr dtype filtered_type = working_type(inexact_type(promoted_type<X...>));

/// An array or a view that can hold the state of a filter of `X`.
template <class State, class X>
concept filter_state =
    expression<State> && writable<State> && is_inexact(dtype_of<value_of<State>>) &&
    kind_of(dtype_of<value_of<State>>) >= kind_of(dtype_of<value_of<X>>);

/// Calls `filter` with the state, and stores the new one.
template <dtype Type, class State, class Filter>
auto filter_with_state(State&& state, const Filter& filter) {
    filter_result result = filter(operand_of(std::as_const(state)));
    detail::assign(ref_of(std::forward<State>(state)),
                   operand{.type = {Type}, .data = &result.state});
    return access::make<array<type_of<Type>>>(std::move(result.output));
}

} // namespace detail

/// Recursive filters, as in `scipy.signal`.
namespace signal {

/// Filters `x` along `axis`, from rest, by
/// `a[0] y[n] + a[1] y[n - 1] + ... = b[0] x[n] + b[1] x[n - 1] + ...`.
/// \badaxis
/// \throws shape_error unless `b` and `a` are scalars or vectors with some elements.
/// \throws value_error if `a[0]` is on the host and is 0.
/// \uploads
template <detail::real_listed_or_scalar B = detail::braced,
          detail::real_listed_or_scalar A = detail::braced, expression X>
[[nodiscard]] auto lfilter(const B& b, const A& a, const X& x, detail::any_integer axis = -1) {
    constexpr detail::dtype type = detail::filtered_type<B, A, X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::filter_by_ratio(detail::operand_of(detail::on_device(b)),
                                detail::operand_of(detail::denominator(a)),
                                {detail::operand_of(x), nullptr, axis.value, type})
            .output);
}

/// The same from `state`, which is SciPy's `zi` and is overwritten with its `zf`. An empty `x`
/// leaves it as it is.
/// \throws shape_error unless `state` has the shape of `x`, with the filter's order along `axis`.
/// \likewise
template <detail::real_listed_or_scalar B = detail::braced,
          detail::real_listed_or_scalar A = detail::braced, expression X,
          detail::filter_state<X> State>
[[nodiscard]] auto lfilter(const B& b, const A& a, const X& x, State&& state,
                           detail::any_integer axis = -1) {
    constexpr detail::dtype type = detail::filtered_type<B, A, X, State>;
    return detail::filter_with_state<type>(
        std::forward<State>(state), [&](const detail::operand& first) {
            return detail::filter_by_ratio(detail::operand_of(detail::on_device(b)),
                                           detail::operand_of(detail::denominator(a)),
                                           {detail::operand_of(x), &first, axis.value, type});
        });
}

/// Filters `x` along `axis`, from rest, by each second-order section of `sos` in turn.
/// \badaxis
/// \throws shape_error unless `sos` has one or more rows `b0 b1 b2 a0 a1 a2`.
/// \throws value_error if the first `a0` is on the host and is 0.
/// \uploads
template <detail::real_listed Sos = detail::braced, expression X>
[[nodiscard]] auto sosfilt(const Sos& sos, const X& x, detail::any_integer axis = -1) {
    constexpr detail::dtype type = detail::filtered_type<Sos, X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::filter_by_sections(detail::operand_of(detail::sections(sos)),
                                   {detail::operand_of(x), nullptr, axis.value, type})
            .output);
}

/// The same from `state`, which is SciPy's `zi` and is overwritten with its `zf`. It must have an
/// axis for the sections, and then the shape of `x` with 2 along `axis`.
/// \throws shape_error if it has any other shape.
/// \likewise
template <detail::real_listed Sos = detail::braced, expression X, detail::filter_state<X> State>
[[nodiscard]] auto sosfilt(const Sos& sos, const X& x, State&& state,
                           detail::any_integer axis = -1) {
    constexpr detail::dtype type = detail::filtered_type<Sos, X, State>;
    return detail::filter_with_state<type>(
        std::forward<State>(state), [&](const detail::operand& first) {
            return detail::filter_by_sections(detail::operand_of(detail::sections(sos)),
                                              {detail::operand_of(x), &first, axis.value, type});
        });
}

} // namespace signal

} // namespace kiln
