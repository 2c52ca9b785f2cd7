// Reductions that pass over NaNs, weigh their elements or need them in order, which take their axes
// and `keepdims` as the functions of reductions.hpp do; and covariances.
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
    template <detail::result_of<detail::reduction::name> T = void, expression X,                   \
              detail::option_of<detail::reduction::name>... Options>                               \
    [[nodiscard]] auto nan##name(X&& x, const axes& chosen, Options... options) {                  \
        return detail::make_nan_reduction<detail::reduction::name, T>(                             \
            "nan" #name, std::forward<X>(x), detail::options_from(&chosen, options...));           \
    }

/// `nansum`: the `sum` of the elements that are not NaN, or 0 if there are none. Lazy.
KILN_DETAIL_NAN_REDUCTION(sum)
/// `nanprod`: their `prod`, or 1 if there are none.
KILN_DETAIL_NAN_REDUCTION(prod)
/// `nanmean`: their `mean`, or NaN if there are none.
KILN_DETAIL_NAN_REDUCTION(mean)
/// `nanvar`: their `var`, or NaN unless there are more than the `correction`.
KILN_DETAIL_NAN_REDUCTION(var)
/// `nanstd`: the square root of `nanvar`.
KILN_DETAIL_NAN_REDUCTION(std)
/// `nanmin`: their `min`, or NaN if all are NaN. A `value_error` if there are no elements.
KILN_DETAIL_NAN_REDUCTION(min)
/// `nanmax`: their `max`, or NaN if all are NaN. A `value_error` if there are no elements.
KILN_DETAIL_NAN_REDUCTION(max)

#undef KILN_DETAIL_NAN_REDUCTION

/// A new array of the middle element, or the mean of the middle two. It is NaN if any element is,
/// or if there are none, and a double for bools and integers.
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto median(X&& x, Options... options) {
    return detail::make_median(std::forward<X>(x), detail::options_from(nullptr, options...));
}
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto median(X&& x, const axes& chosen, Options... options) {
    return detail::make_median(std::forward<X>(x), detail::options_from(&chosen, options...));
}

/// As `median`, the share `q` (0 to 1) of the way from the least element to the greatest, on a
/// straight line between the two nearest.
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, double q, Options... options) {
    return detail::make_quantile("quantile", std::forward<X>(x), q, 1,
                                 detail::options_from(nullptr, options...));
}
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, double q, const axes& chosen, Options... options) {
    return detail::make_quantile("quantile", std::forward<X>(x), q, 1,
                                 detail::options_from(&chosen, options...));
}

/// `quantile` with `q` from 0 to 100.
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, double q, Options... options) {
    return detail::make_quantile("percentile", std::forward<X>(x), q, 100,
                                 detail::options_from(nullptr, options...));
}
template <detail::real_expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, double q, const axes& chosen, Options... options) {
    return detail::make_quantile("percentile", std::forward<X>(x), q, 100,
                                 detail::options_from(&chosen, options...));
}

/// `quantile` for each of `q`, from one sort. The axes of `q` come first in the result. `q` is a
/// braced list, a host range, or an array, which is read on the host and so waits.
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, const Q& q, Options... options) {
    return detail::make_quantiles("quantile", std::forward<X>(x), q, 1,
                                  detail::options_from(nullptr, options...));
}
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto quantile(X&& x, const Q& q, const axes& chosen, Options... options) {
    return detail::make_quantiles("quantile", std::forward<X>(x), q, 1,
                                  detail::options_from(&chosen, options...));
}

/// The same with `q` from 0 to 100.
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, const Q& q, Options... options) {
    return detail::make_quantiles("percentile", std::forward<X>(x), q, 100,
                                  detail::options_from(nullptr, options...));
}
template <detail::real_expression X, detail::real_listed Q = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto percentile(X&& x, const Q& q, const axes& chosen, Options... options) {
    return detail::make_quantiles("percentile", std::forward<X>(x), q, 100,
                                  detail::options_from(&chosen, options...));
}

/// `mean`.
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(X&& x, Options... options) {
    return kiln::mean(std::forward<X>(x), options...);
}
template <expression X, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(X&& x, const axes& chosen, Options... options) {
    return kiln::mean(std::forward<X>(x), chosen, options...);
}

/// The sum of `x * weights` over the sum of `weights`. These have the shape of `x`, or its extents
/// along the `chosen` axes; any other is a `shape_error`. Lazy.
template <expression X, expression Weights, detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(const X& x, const Weights& weights, Options... options) {
    return detail::make_average(x, weights, detail::options_from(nullptr, options...));
}
template <expression X, detail::listed Weights = detail::braced,
          detail::option_of<detail::reduction::mean>... Options>
[[nodiscard]] auto average(const X& x, const axes& chosen, const Weights& weights,
                           Options... options) {
    return detail::make_average(x, weights, detail::options_from(&chosen, options...));
}

/// A new matrix with the covariance of each two rows of `x`, in double precision; for one row or a
/// vector, a single value. More than two axes are a `shape_error`.
template <expression X>
[[nodiscard]] auto cov(const X& x, correction lost = correction{1}) {
    constexpr detail::dtype type = detail::covariance_type<X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::covariance(detail::operand_of(x), nullptr, type, detail::access::data_of(lost)));
}

/// The same for the rows of `x` and then those of `y`, which must be as long.
template <expression X, expression Y>
[[nodiscard]] auto cov(const X& x, const Y& y, correction lost = correction{1}) {
    constexpr detail::dtype type = detail::covariance_type<X, Y>;
    const detail::operand more = detail::operand_of(y);
    return detail::access::make<array<detail::type_of<type>>>(
        detail::covariance(detail::operand_of(x), &more, type, detail::access::data_of(lost)));
}

/// As `cov`, Pearson's coefficient of correlation. It is NaN for a row that is constant.
template <expression X>
[[nodiscard]] auto corrcoef(const X& x) {
    constexpr detail::dtype type = detail::covariance_type<X>;
    return detail::access::make<array<detail::type_of<type>>>(
        detail::correlation_coefficients(detail::operand_of(x), nullptr, type));
}
template <expression X, expression Y>
[[nodiscard]] auto corrcoef(const X& x, const Y& y) {
    constexpr detail::dtype type = detail::covariance_type<X, Y>;
    const detail::operand more = detail::operand_of(y);
    return detail::access::make<array<detail::type_of<type>>>(
        detail::correlation_coefficients(detail::operand_of(x), &more, type));
}

} // namespace kiln
