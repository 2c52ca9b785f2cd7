// Finding elements: the non-zero ones, or places in a sorted array.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <kiln/array.hpp>

namespace kiln {

namespace detail {
std::vector<view_data> nonzero_indices(const operand& value);
} // namespace detail

/// For each axis, the indices of the non-zero elements of `x`, in C order. Waits for their count.
template <expression X>
[[nodiscard]] std::vector<array<std::int64_t>> nonzero(const X& x) {
    std::vector<array<std::int64_t>> indices;
    for (detail::view_data& along_axis : detail::nonzero_indices(detail::operand_of(x))) {
        indices.push_back(detail::access::make<array<std::int64_t>>(std::move(along_axis)));
    }
    return indices;
}

} // namespace kiln
