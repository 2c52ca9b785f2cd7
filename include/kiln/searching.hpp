// Finding elements: the non-zero ones, or places in a sorted array.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <kiln/array.hpp>
#include <kiln/indexing.hpp>

namespace kiln {

/// Which end of a run of equal elements `searchsorted` gives.
enum class side : std::uint8_t { left, right };

namespace detail {
view_data sorted_places(const operand& sorted, const operand& values, side end);
node_ptr in_sorted_order(const operand& unsorted, const operand& sorter);
std::vector<view_data> nonzero_indices(const operand& value);
} // namespace detail

/// For each axis, the indices of the non-zero elements of `x`, in C order.
/// \throws value_error if `x` has no axis.
/// \waitsfor their count.
template <expression X>
[[nodiscard]] std::vector<array<std::int64_t>> nonzero(const X& x) {
    std::vector<array<std::int64_t>> indices;
    for (detail::view_data& along_axis : detail::nonzero_indices(detail::operand_of(x))) {
        indices.push_back(detail::access::make<array<std::int64_t>>(std::move(along_axis)));
    }
    return indices;
}

/// For each of `values`, the index at which it would go into the one-dimensional, ascending
/// `sorted`: before its equals, or with `side::right` after them. NaN goes after every number, and
/// integers of any types compare exactly. `values` may be a scalar, which keeps its own type as in
/// NumPy: `0.7` is above `0.7F`.
/// \throws shape_error unless `sorted` has one axis.
/// \throws value_error if `values` is a param inside a recording.
/// \nowait
template <expression Sorted, detail::operand_like Values>
[[nodiscard]] array<std::int64_t> searchsorted(const Sorted& sorted, const Values& values,
                                               side end = side::left) {
    return detail::access::make<array<std::int64_t>>(
        detail::sorted_places(detail::operand_of(sorted), detail::operand_of(values), end));
}

/// The same for an `x` that the indices `sorter` put in ascending order, as those of `argsort` do.
/// A negative one counts from the end.
/// \throws shape_error unless `sorter` has the shape of `x`.
/// \badindices \likewise
template <expression X, detail::operand_like Values, detail::integer_expression Sorter>
[[nodiscard]] auto searchsorted(const X& x, const Values& values, side end, const Sorter& sorter) {
    return kiln::searchsorted(detail::expr_like<X>(detail::in_sorted_order(
                                  detail::operand_of(x), detail::operand_of(sorter))),
                              values, end);
}

} // namespace kiln
