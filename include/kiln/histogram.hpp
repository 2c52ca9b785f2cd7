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
    array<Count> counts;
    array<Edge> edges;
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

/// How often each of 0, 1, ... occurs in the one-dimensional `x`, in at least `minlength` bins.
/// Waits for the largest value. A negative one is a `value_error`.
template <detail::index_array X>
[[nodiscard]] array<std::int64_t> bincount(const X& x, detail::any_integer minlength = 0) {
    return detail::access::make<array<std::int64_t>>(
        detail::bincount(detail::operand_of(x), nullptr, minlength.value));
}

/// The same with the sum of the `weights` in each bin, which have the shape of `x`.
template <detail::index_array X, detail::real_expression Weights>
[[nodiscard]] array<double> bincount(const X& x, const Weights& weights,
                                     detail::any_integer minlength = 0) {
    const detail::operand each = detail::operand_of(weights);
    return detail::access::make<array<double>>(
        detail::bincount(detail::operand_of(x), &each, minlength.value));
}

/// Counts all of `x` into equal bins between its least and its greatest value, and waits for those.
template <detail::real_expression X>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins = 10) {
    return detail::typed<std::int64_t, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), nullptr, bins.value, std::nullopt));
}

/// The same over `range`, as in `{0, 1}`, without waiting. NaNs and values outside are left out.
template <detail::real_expression X>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins,
                             const detail::value_range& range) {
    return detail::typed<std::int64_t, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), nullptr, bins.value, range));
}

/// Counts into the bins between the ascending `edges`, and waits to check their order.
template <detail::real_expression X, detail::real_expression Edges>
[[nodiscard]] auto histogram(const X& x, const Edges& edges) {
    return detail::typed<std::int64_t, detail::value_of<Edges>>(
        detail::histogram(detail::operand_of(x), nullptr, detail::operand_of(edges)));
}

/// Each form takes `weights` of the shape of `x` last, and then sums those, in their own type.
template <detail::real_expression X, detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins, const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), &each, bins.value, std::nullopt));
}

template <detail::real_expression X, detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, detail::any_integer bins, const detail::value_range& range,
                             const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::edge_of<X>>(
        detail::histogram(detail::operand_of(x), &each, bins.value, range));
}

template <detail::real_expression X, detail::real_expression Edges,
          detail::weight_expression Weights>
[[nodiscard]] auto histogram(const X& x, const Edges& edges, const Weights& weights) {
    const detail::operand each = detail::operand_of(weights);
    return detail::typed<detail::value_of<Weights>, detail::value_of<Edges>>(
        detail::histogram(detail::operand_of(x), &each, detail::operand_of(edges)));
}

} // namespace kiln
