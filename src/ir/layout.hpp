// Operations on layouts.
#pragma once

#include <cstdint>
#include <optional>

#include <kiln/detail/layout.hpp>

namespace kiln::detail::ir {

/// `copy_shape` and `copy_layout` copy only the axes that are used, where an assignment would copy
/// all `max_ndim`.
inline void copy_shape(const shape& source, shape& target) {
    target.clear();
    for (const std::int64_t extent : source) {
        target.push_back(extent);
    }
}

inline void copy_layout(const layout& source, layout& target) {
    target.shape.clear();
    for (const std::int64_t extent : source.shape) {
        target.strides[target.shape.size()] = source.strides[target.shape.size()];
        target.shape.push_back(extent);
    }
    target.offset = source.offset;
}

/// C order from offset 0.
layout contiguous_layout(const shape& extents);

/// Whether the elements lie side by side in C order.
bool is_contiguous(const layout& where);

/// The number of different elements that a layout reaches.
std::int64_t distinct_elements(const layout& where) noexcept;

/// The stride along `axis` of an `ndim`-axis shape that `where` is broadcast to.
inline std::int64_t broadcast_stride(const layout& where, int axis, int ndim) noexcept {
    const int own_axis = axis - (ndim - ndim_of(where.shape));
    return own_axis < 0 || where.shape.begin()[own_axis] == 1 ? 0 : where.strides[own_axis];
}

/// Whether both reach the same element at every index, once broadcast to `extents`.
bool same_elements(const layout& first, const layout& second, const shape& extents);

/// Applies `map` to `where`, which is first broadcast to the map's source of `source_ndim` axes.
layout apply_map(const layout& where, const axis_map& map, int source_ndim);

/// The same elements in C order under the shape `target`, if strides can express that.
std::optional<layout> reshape_layout(const layout& where, const shape& target);

/// The lowest and the highest position of any element of a non-empty layout.
struct footprint {
    std::int64_t first;
    std::int64_t last;
};
footprint footprint_of(const layout& where);

/// Every element from the first of `reach` to its last.
inline layout layout_of(const footprint& reach) {
    return {{reach.last - reach.first + 1}, {1}, reach.first};
}

} // namespace kiln::detail::ir
