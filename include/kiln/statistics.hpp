// Reductions that pass over NaNs, and those that need the elements in order. All take their axes
// and `keepdims` as the functions of reductions.hpp do.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kiln/array.hpp>
#include <kiln/reductions.hpp>

namespace kiln {

namespace detail {

node_ptr reduce_numbers(const char* operation, reduction what, const operand& value, dtype result,
                        const reduce_options& options);
view_data median_of(const operand& value, dtype result, const reduce_options& options);
/// `rank` counts from 0 to `highest_rank`.
view_data quantile_of(const char* operation, const operand& value, dtype result, double rank,
                      double highest_rank, const reduce_options& options);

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

} // namespace kiln
