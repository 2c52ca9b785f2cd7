// Counting values into bins. Counts and integer weights repeat exactly; floating weights add up as
// in `add_at`, so on a GPU their last bits can differ from run to run.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <kiln/array.hpp>
#include <kiln/indexing.hpp>

namespace kiln {

/// `counts[i]` is for values from `edges[i]` up to `edges[i + 1]`, which only the last bin
/// includes.
template <detail::element Count, detail::element Edge>
struct histogram_result {
    array<Count> counts; ///< One for each bin.
    array<Edge> edges;   ///< One more than there are bins.
};

namespace detail {

using value_range = std::pair<double, double>;

struct binned {
    view_data counts;
    view_data edges;
};

/// In each, `weights` is null for plain counts.
view_data bincount(const operand& values, const operand* weights, std::int64_t least_bins);
binned histogram(const operand& values, const operand* weights, std::int64_t bins,
                 const std::optional<value_range>& range);
binned histogram(const operand& values, const operand* weights, const operand& edges);

template <class T>
concept weight_expression = expression<T> && !std::is_same_v<value_of<T>, bool>;

template <class X>
using edge_of =
    std::conditional_t<working_type(dtype_of<value_of<X>>) == dtype::float32, float, double>;

template <class Count, class Edge>
histogram_result<Count, Edge> typed(binned result) {
    return {access::make<array<Count>>(std::move(result.counts)),
            access::make<array<Edge>>(std::move(result.edges))};
}

} // namespace detail

/// How often each of 0, 1, ... occurs in the vector `x`, in at least `minlength` bins.
/// \throws shape_error unless `x` has one axis.
/// \throws value_error if a value or `minlength` is negative.
/// \waitsfor the largest value.
template <detail::index_array X>
[[nodiscard]] array<std::int64_t> bincount(const X& x, detail::any_integer minlength = 0) {
    return detail::access::make<array<std::int64_t>>(
        detail::bincount(detail::operand_of(x), nullptr, minlength.value));
}

/// The same with the sum of the `weights` in each bin, which have the shape of `x`. On a device
/// without `double`, use `add_at`. \badweights \likewise
template <detail::index_array X, detail::real_expression Weights>
[[nodiscard]] array<double> bincount(const X& x, const Weights& weights,
                                     detail::any_integer minlength = 0) {
    const detail::operand each = detail::operand_of(weights);
    return detail::access::make<array<double>>(
        detail::bincount(detail::operand_of(x), &each, minlength.value));
}

/// Counts all of `x` into equal bins between its least and its greatest value. The edges are float
/// for half and float, and otherwise double. There is no `density`.
/// \throws value_error if `bins` is less than 1, or the range is not finite or too narrow for so
/// many.
/// \waitsfor the least and the greatest value.
template <detail::real_expression X>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins = 10) {
    return detail::typed<std::int64_t, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), nullptr, bins.value, std::nullopt));
}

/// The same over `range`, as in `{0, 1}`. NaNs and values outside it are left out.
/// \throws value_error if `bins` is less than 1, or `range` descends, is not finite or is too
/// narrow.
/// \waitsif the edges take more than 64 KiB.
template <detail::real_expression X>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins,
                             const detail::value_range& range) {
    return detail::typed<std::int64_t, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), nullptr, bins.value, range));
}

/// Counts into the bins between `edges`.
/// \throws shape_error unless `edges` is a vector with some elements.
/// \throws value_error if they descend.
/// \waitsfor the edges, to check their order.
template <detail::real_expression X, detail::real_expression Edges>
[[nodiscard]] auto histogram(const X& x, const Edges& edges) {
    return detail::typed<std::int64_t, detail::value_of<Edges>>(
        detail::histogram(detail::operand_of(x), nullptr, detail::operand_of(edges)));
}

/// Sums `weights`, in their own type, into equal bins that span `x`.
/// \badweights \badbins \waitsfor the least and the greatest value.
template <detail::real_expression X, detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins, const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), &each, bins.value, std::nullopt));
}

/// Sums `weights` into equal bins over `range`.
/// \badweights \badbins \waitsif the edges take more than 64 KiB.
template <detail::real_expression X, detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins, const detail::value_range& range,
                             const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), &each, bins.value, range));
}

/// Sums `weights` into the bins between `edges`.
/// \badweights \badbins \waitsfor the edges, to check their order.
template <detail::real_expression X, detail::real_expression Edges,
          detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, const Edges& edges, const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::value_of<Edges>>(
        detail::histogram(detail::operand_of(x), &each, detail::operand_of(edges)));
}

} // namespace kiln
