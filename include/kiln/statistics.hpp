// Covariances, and reductions that pass over NaNs, weigh their elements or need them in order. The
// reductions take their axes and `keepdims` as those of reductions.hpp do.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/detail/listed.hpp>
#include <kiln/reductions.hpp>

namespace kiln {

namespace detail {

/// `reduce` over the elements that are not NaN.
node_ptr reduce_numbers(const char* operation, reduction what, const operand& value, dtype result,
                        const reduce_options& options);
view_data median_of(const operand& value, dtype result, const reduce_options& options);
/// `rank` counts from 0 to `highest_rank`.
view_data quantile_of(const char* operation, const operand& value, dtype result, double rank,
                      double highest_rank, const reduce_options& options);
/// The result starts with the axes of `extents`, which is the shape of `ranks`.
view_data quantiles_of(const char* operation, const operand& value, dtype result,
                       std::span<const double> ranks, const shape& extents, double highest_rank,
                       const reduce_options& options);
/// The same for ranks on the device. Waits for them.
view_data quantiles_of(const char* operation, const operand& value, dtype result,
                       const operand& ranks, double highest_rank, const reduce_options& options);
node_ptr weighted_mean(const operand& value, const operand& weights, dtype result,
                       const reduce_options& options);
/// `y` may be null.
view_data covariance(const operand& x, const operand* y, dtype result, double lost_degrees);
view_data correlation_coefficients(const operand& x, const operand* y, dtype result);

template <reduction What, class T, class X>
auto make_nan_reduction(const char* operation, X&& x, const reduce_options& options) {
    constexpr dtype result = result_type_of<What, T, X>();
    return access::make<lazy<type_of<result>>>(
        reduce_numbers(operation, What, operand_of(std::forward<X>(x)), result, options));
}

template <class X>
inline constexpr dtype average_type = reduced_type(reduction::mean, dtype_of<value_of<X>>);

template <class X>
auto make_median(X&& x, const reduce_options& options) {
    return access::make<array<type_of<average_type<X>>>>(
        median_of(operand_of(std::forward<X>(x)), average_type<X>, options));
}

template <class X>
auto make_quantile(const char* operation, X&& x, double rank, double highest_rank,
                   const reduce_options& options) {
    return access::make<array<type_of<average_type<X>>>>(quantile_of(
        operation, operand_of(std::forward<X>(x)), average_type<X>, rank, highest_rank, options));
}

template <class X, class Q>
auto make_quantiles(const char* operation, X&& x, const Q& ranks, double highest_rank,
                    const reduce_options& options) {
    using result = array<type_of<average_type<X>>>;
    const operand value = operand_of(std::forward<X>(x));
    if constexpr (expression<Q>) {
        return access::make<result>(quantiles_of(operation, value, average_type<X>,
                                                 operand_of(ranks), highest_rank, options));
    } else {
        const std::vector<double> each(std::ranges::begin(ranks), std::ranges::end(ranks));
        return access::make<result>(quantiles_of(operation, value, average_type<X>, each,
                                                 {each.size()}, highest_rank, options));
    }
}

template <class X, class Weights>
auto make_average(const X& x, const Weights& weights, const reduce_options& options) {
    // As in NumPy, integers are averaged as doubles whatever the weights are.
    constexpr dtype type = promote(average_type<X>, promoted_type<Weights>);
    return access::make<lazy<type_of<type>>>(
        weighted_mean(operand_of(x), operand_of(on_device(weights)), type, options));
}

template <class... X>
inline constexpr dtype covariance_type = promote(promoted_type<X...>, dtype::float64);

} // namespace detail

#define KILN_DETAIL_NAN_REDUCTION(name)                                                            \
    template <detail::result_of<detail::reduction::name> T = void, expression X,                   \
              detail::option_of<detail::reduction::name>... Options>                               \
    [[nodiscard]] auto nan##name(X&& x, Options... options) {                                      \
        return detail::make_nan_reduction<detail::reduction::name, T>(                             \
            "nan" #name, std::forward<X>(x), detail::options_from(nullptr, options...));           \
    }                                                                                              \
    /** The same along the `chosen` axes. \badaxes \likewise */                                    \
    template <detail::result_of<detail::reduction::name> T = void, expression X,                   \
              detail::option_of<detail::reduction::name>... Options>                               \
    [[nodiscard]] auto nan##name(X&& x, const axes& chosen, Options... options) {                  \
        return detail::make_nan_reduction<detail::reduction::name, T>(                             \
            "nan" #name, std::forward<X>(x), detail::options_from(&chosen, options...));           \
    }

/// The `sum` of the elements that are not NaN, or 0 if there are none. \usual \lazy
KILN_DETAIL_NAN_REDUCTION(sum)
/// The `prod` of the elements that are not NaN, or 1 if there are none. \usual \lazy
KILN_DETAIL_NAN_REDUCTION(prod)
/// The `mean` of the elements that are not NaN, or NaN if there are none. \usual \lazy
KILN_DETAIL_NAN_REDUCTION(mean)
/// The `var` of the elements that are not NaN, or NaN unless they outnumber the `correction`.
/// \usual \lazy
KILN_DETAIL_NAN_REDUCTION(var)
/// The square root of `nanvar`. \usual \lazy
KILN_DETAIL_NAN_REDUCTION(std)
/// The least element that is not NaN, or NaN if all are. \nonempty \lazy
KILN_DETAIL_NAN_REDUCTION(min)
/// The greatest element that is not NaN, or NaN if all are. \nonempty \lazy
KILN_DETAIL_NAN_REDUCTION(max)

#undef KILN_DETAIL_NAN_REDUCTION

/// A new array of the middle element, or the mean of the middle two. It is NaN if any element is,
/// or if there are none, and a double for bools and integers. It sorts a copy of `x`.
/// \toolong \nowait
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto median(X&& x, Options... options) {
    return detail::make_median(std::forward<X>(x), detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes. \badaxes \likewise
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto median(X&& x, const axes& chosen, Options... options) {
    return detail::make_median(std::forward<X>(x), detail::options_from(&chosen, options...));
}

/// A new array of the value at the share `q` of the way from the least element to the greatest. It
/// lies on a straight line between the two nearest, which is the only method. Where `q` falls
/// exactly on an element, that is the result, even beside an infinity. Types and NaNs are as for
/// `median`.
/// \throws value_error unless `q` is from 0 to 1.
/// \toolong \nowait
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, double q, Options... options) {
    return detail::make_quantile("quantile", std::forward<X>(x), q, 1,
                                 detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes. \badaxes \likewise
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, double q, const axes& chosen, Options... options) {
    return detail::make_quantile("quantile", std::forward<X>(x), q, 1,
                                 detail::options_from(&chosen, options...));
}

/// `quantile` with `q` from 0 to 100.
/// \throws value_error if `q` is out of that range.
/// \toolong \nowait
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, double q, Options... options) {
    return detail::make_quantile("percentile", std::forward<X>(x), q, 100,
                                 detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes. \badaxes \likewise
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, double q, const axes& chosen, Options... options) {
    return detail::make_quantile("percentile", std::forward<X>(x), q, 100,
                                 detail::options_from(&chosen, options...));
}

/// `quantile` for each of `q`, from one sort. `q` is a braced list, a host range or an array, and
/// its axes come first in the result.
/// \throws value_error unless each is from 0 to 1.
/// \toolong \waitsif `q` is on the device.
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, const Q& q, Options... options) {
    return detail::make_quantiles("quantile", std::forward<X>(x), q, 1,
                                  detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes. \badaxes \likewise
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, const Q& q, const axes& chosen, Options... options) {
    return detail::make_quantiles("quantile", std::forward<X>(x), q, 1,
                                  detail::options_from(&chosen, options...));
}

/// `percentile` for each of `q`, from one sort. The axes of `q` come first in the result.
/// \throws value_error unless each is from 0 to 100.
/// \toolong \waitsif `q` is on the device.
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, const Q& q, Options... options) {
    return detail::make_quantiles("percentile", std::forward<X>(x), q, 100,
                                  detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes. \badaxes \likewise
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, const Q& q, const axes& chosen, Options... options) {
    return detail::make_quantiles("percentile", std::forward<X>(x), q, 100,
                                  detail::options_from(&chosen, options...));
}

/// The `mean`, since there are no weights. \usual \lazy
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(X&& x, Options... options) {
    return kiln::mean(std::forward<X>(x), options...);
}
/// The same along the `chosen` axes. \badaxes \likewise
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(X&& x, const axes& chosen, Options... options) {
    return kiln::mean(std::forward<X>(x), chosen, options...);
}

/// The sum of `x * weights` over the sum of `weights`. Weights that sum to 0 give NaN or infinity,
/// where NumPy raises an error. \badweights \lazy
template <expression X, expression Weights, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(const X& x, const Weights& weights, Options... options) {
    return detail::make_average(x, weights, detail::options_from(nullptr, options...));
}
/// The same along the `chosen` axes, as a lazy result.
/// \badaxes
/// \throws shape_error unless `weights` has the shape of `x`, or its extents along those axes.
/// \uploads
template <expression X, detail::listed Weights = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(const X& x, const axes& chosen, const Weights& weights,
                           Options... options) {
    return detail::make_average(x, weights, detail::options_from(&chosen, options...));
}

/// A new matrix with the covariance of each two rows of `x`, in double precision; for one row or a
/// vector, a single value. For variables in columns, pass `transpose(x)`. There are no weights.
/// \throws shape_error if there are more than two axes.
/// \nowait
template <expression X>
[[nodiscard]] auto cov(const X& x, correction lost = correction{1}) {
    constexpr detail::dtype type = detail::covariance_type<X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::covariance(detail::operand_of(x), nullptr, type, detail::access::data_of(lost)));
}

/// The same for the rows of `x` and then those of `y`, which must be as long.
/// \throws shape_error if they are not.
/// \likewise
template <expression X, expression Y>
[[nodiscard]] auto cov(const X& x, const Y& y, correction lost = correction{1}) {
    constexpr detail::dtype type = detail::covariance_type<X, Y>;
    const detail::operand more = detail::operand_of(y);
    return detail::access::make<array<detail::type_of<type>>>(
        detail::covariance(detail::operand_of(x), &more, type, detail::access::data_of(lost)));
}

/// Pearson's coefficient of correlation for each two rows, laid out as by cov(). It is NaN for a
/// row that is constant. \synonym
template <expression X>
[[nodiscard]] auto corrcoef(const X& x) {
    constexpr detail::dtype type = detail::covariance_type<X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::correlation_coefficients(detail::operand_of(x), nullptr, type));
}
/// The same for the rows of `x` and then those of `y`. \likewise
template <expression X, expression Y>
[[nodiscard]] auto corrcoef(const X& x, const Y& y) {
    constexpr detail::dtype type = detail::covariance_type<X, Y>;
    const detail::operand more = detail::operand_of(y);
    return detail::access::make<array<detail::type_of<type>>>(
        detail::correlation_coefficients(detail::operand_of(x), &more, type));
}

} // namespace kiln
