// An array's distinct values, and membership. No NaN equals another, and -0.0 equals 0.0.
#pragma once

#include <cstdint>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/expr.hpp>

namespace kiln {

/// What `unique_counts` gives.
template <detail::element T>
struct unique_counts_result {
    array<T> values;            ///< Distinct and ascending.
    array<std::int64_t> counts; ///< How often each value occurs.
};

/// What `unique_inverse` gives.
template <detail::element T>
struct unique_inverse_result {
    array<T> values;                     ///< Distinct and ascending.
    array<std::int64_t> inverse_indices; ///< For each element, where it is in `values`.
};

/// What `unique_all` gives.
template <detail::element T>
struct unique_all_result {
    array<T> values;                     ///< Distinct and ascending.
    array<std::int64_t> indices;         ///< Where each value first occurs, in C order.
    array<std::int64_t> inverse_indices; ///< For each element, where it is in `values`.
    array<std::int64_t> counts;          ///< How often each value occurs.
};

namespace detail {

/// What is wanted beside the values.
struct unique_request {
    bool indices = false;
    bool inverse_indices = false;
    bool counts = false;
};

struct unique_parts {
    view_data values;
    view_data indices;
    view_data inverse_indices;
    view_data counts;
};

unique_parts find_unique(const char* operation, const operand& value, unique_request wanted);
view_data membership(const operand& values, const operand& candidates, bool invert);

template <class X>
unique_all_result<value_of<X>> unique(const char* operation, const X& x, unique_request wanted) {
    unique_parts parts = find_unique(operation, operand_of(x), wanted);
    return {access::make<array<value_of<X>>>(std::move(parts.values)),
            access::make<array<std::int64_t>>(std::move(parts.indices)),
            access::make<array<std::int64_t>>(std::move(parts.inverse_indices)),
            access::make<array<std::int64_t>>(std::move(parts.counts))};
}

} // namespace detail

/// The distinct values of `x`, ascending. \toolong \waitsfor their count.
template <expression X>
[[nodiscard]] array<detail::value_of<X>> unique_values(const X& x) {
    return detail::unique("unique_values", x, {}).values;
}

/// The distinct values of `x`, and how often each occurs. \toolong \waitsfor their count.
template <expression X>
[[nodiscard]] unique_counts_result<detail::value_of<X>> unique_counts(const X& x) {
    auto found = detail::unique("unique_counts", x, {.counts = true});
    return {std::move(found.values), std::move(found.counts)};
}

/// The distinct values of `x`, and the indices into them that rebuild `x`. Those have the shape of
/// `x`. \toolong \waitsfor their count.
template <expression X>
[[nodiscard]] unique_inverse_result<detail::value_of<X>> unique_inverse(const X& x) {
    auto found = detail::unique("unique_inverse", x, {.inverse_indices = true});
    return {std::move(found.values), std::move(found.inverse_indices)};
}

/// The distinct values of `x`, with their first places, the inverse indices and the counts.
/// \toolong \waitsfor their count.
template <expression X>
[[nodiscard]] unique_all_result<detail::value_of<X>> unique_all(const X& x) {
    return detail::unique("unique_all", x,
                          {.indices = true, .inverse_indices = true, .counts = true});
}

/// For each of `values`, whether it equals any element of `candidates`, or with `invert` none. One
/// of the two may be a scalar. Integers of any types compare exactly.
/// \throws value_error if there are 2^32 candidates or more, or an operand is a param inside a
/// recording.
/// \nowait
template <detail::operand_like Values, detail::operand_like Candidates>
    requires expression<Values> || expression<Candidates>
[[nodiscard]] array<bool> isin(const Values& values, const Candidates& candidates,
                               bool invert = false) {
    return detail::access::make<array<bool>>(
        detail::membership(detail::operand_of(values), detail::operand_of(candidates), invert));
}

} // namespace kiln
