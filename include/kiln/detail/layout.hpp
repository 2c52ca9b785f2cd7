// Where an array's elements lie in its storage, and the maps that views apply to that.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <kiln/detail/subscript.hpp>
#include <kiln/shape.hpp>

namespace kiln::detail {

using per_axis = std::array<std::int64_t, max_ndim>;

/// Element `(i, j, ...)` lies at `offset + i * strides[0] + j * strides[1] + ...` elements.
struct layout {
    kiln::shape shape;
    per_axis strides{};
    std::int64_t offset = 0;
};

inline int ndim_of(const shape& extents) noexcept { return static_cast<int>(extents.size()); }

/// The product of the extents. Shapes are checked for overflow where they are made.
inline std::int64_t element_count(const shape& extents) noexcept {
    std::int64_t count = 1;
    for (const std::int64_t extent : extents) {
        count *= extent;
    }
    return count;
}

/// A view as a function of indices. It applies to any layout of the source's shape, so one map
/// serves an array and all the leaves of an expression.
struct axis_map {
    kiln::shape shape; ///< Of the result.
    per_axis source{}; ///< For each axis of the result, the source axis that it walks...
    per_axis step{};   ///< ...and how far it moves along it; 0 for a new or a broadcast axis.
    per_axis start{};  ///< For each axis of the source, the index of the result's first element.
};

axis_map index_map(const shape& source, std::span<const subscript> index);
axis_map reversed_axes_map(const shape& source);
axis_map permuted_axes_map(const char* operation, const shape& source, const axes& order);
axis_map broadcast_map(const shape& source, const shape& target);

} // namespace kiln::detail
