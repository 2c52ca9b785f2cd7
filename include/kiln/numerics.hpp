// Functions that are known by their samples or their coefficients: interpolating, differentiating,
// integrating and evaluating them.
#pragma once

#include <cstdint>
#include <optional>

#include <kiln/detail/listed.hpp>
#include <kiln/expr.hpp>

namespace kiln {

namespace detail {

node_ptr interpolated(const operand& x, const operand& xp, const operand& fp,
                      std::optional<double> left, std::optional<double> right);
/// `spacing` is a scalar or a vector of coordinates.
view_data gradient_of(const operand& value, const operand& spacing,
                      std::optional<std::int64_t> axis);
node_ptr trapezoid_sum(const operand& y, const operand& x, std::int64_t axis);
node_ptr polynomial_at(const operand& coefficients, const operand& x);

} // namespace detail

/// The values at `x` of the straight lines through the points `(xp, fp)`, in double precision. `xp`
/// must ascend. Outside it the result is `left` or `right`, which default to the ends of `fp`. The
/// order of `xp` is not checked, and there is no `period`. The search runs at once, and the rest is
/// lazy.
/// \throws shape_error unless `xp` and `fp` are vectors of one length.
/// \throws value_error if that is 0.
/// \uploads
template <detail::real_listed_or_scalar X, detail::real_listed Xp = detail::braced,
          detail::listed Fp = detail::braced>
[[nodiscard]] auto interp(const X& x, const Xp& xp, const Fp& fp, std::optional<double> left = {},
                          std::optional<double> right = {}) {
    constexpr detail::dtype type =
        detail::promote(detail::promoted_type<Fp>, detail::dtype::float64);
    return detail::access::make<detail::lazy<detail::type_of<type>>>(detail::interpolated(
        detail::operand_of(detail::on_device(x)), detail::operand_of(detail::on_device(xp)),
        detail::operand_of(detail::on_device(fp)), left, right));
}

/// A new array with the slopes of `f`: central differences, and one-sided ones at the ends.
/// `spacing` is the distance between samples, or a vector of their coordinates. If `f` has several
/// axes, element `i` of the result holds the slopes along axis `i`. Integers give doubles, and
/// there is no `edge_order`.
/// \throws value_error if an axis has fewer than two samples, or there are coordinates and several
/// axes.
/// \throws shape_error if the coordinates do not match the axis.
/// \uploads
template <expression F, detail::real_listed_or_scalar Spacing = double>
[[nodiscard]] auto gradient(const F& f, const Spacing& spacing = 1) {
    return detail::access::make<
        array<detail::type_of<detail::inexact_type(detail::promoted_type<F>)>>>(detail::gradient_of(
        detail::operand_of(f), detail::operand_of(detail::on_device(spacing)), std::nullopt));
}

/// The slopes along one axis, in the shape of `f`. \badaxis \likewise
template <expression F, detail::real_listed_or_scalar Spacing>
[[nodiscard]] auto gradient(const F& f, const Spacing& spacing, detail::any_integer axis) {
    return detail::access::make<
        array<detail::type_of<detail::inexact_type(detail::promoted_type<F>)>>>(detail::gradient_of(
        detail::operand_of(f), detail::operand_of(detail::on_device(spacing)), axis.value));
}

/// The integral of `y` along `axis` by the trapezoid rule. `x` is the distance between samples, or
/// their coordinates: a vector, or an array that broadcasts against `y`. The result is lazy, and
/// integers give doubles.
/// \badaxis
/// \throws shape_error if the coordinates do not match the axis.
/// \uploads
template <expression Y, detail::listed_or_scalar X = double>
[[nodiscard]] auto trapezoid(const Y& y, const X& x = 1, detail::any_integer axis = -1) {
    return detail::access::make<
        detail::lazy<detail::type_of<detail::inexact_type(detail::promoted_type<Y, X>)>>>(
        detail::trapezoid_sum(detail::operand_of(y), detail::operand_of(detail::on_device(x)),
                              axis.value));
}

/// The polynomial whose coefficients are the vector `p`, highest power first, at each element of
/// `x`. The last eight terms are lazy, and any before them are computed now.
/// \throws shape_error unless `p` is a vector.
/// \uploads
template <detail::listed P = detail::braced, detail::listed_or_scalar X>
[[nodiscard]] auto polyval(const P& p, const X& x) {
    return detail::access::make<detail::lazy<detail::type_of<detail::promoted_type<P, X>>>>(
        detail::polynomial_at(detail::operand_of(detail::on_device(p)),
                              detail::operand_of(detail::on_device(x))));
}

} // namespace kiln
