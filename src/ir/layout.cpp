#include "ir/layout.hpp"

#include <algorithm>

namespace kiln::detail::ir {

layout contiguous_layout(const shape& extents) {
    layout result{extents};
    std::int64_t stride = 1;
    for (int axis = ndim_of(extents) - 1; axis >= 0; --axis) {
        result.strides[axis] = stride;
        stride *= std::max<std::int64_t>(extents[axis], 1);
    }
    return result;
}

std::int64_t distinct_elements(const layout& where) noexcept {
    std::int64_t count = 1;
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        count *= where.strides[axis] != 0 ? where.shape.begin()[axis] : 1;
    }
    return count;
}

bool is_contiguous(const layout& where) {
    layout packed = contiguous_layout(where.shape);
    packed.offset = where.offset;
    return element_count(where.shape) == 0 || same_elements(where, packed, where.shape);
}

bool same_elements(const layout& first, const layout& second, const shape& extents) {
    const int ndim = ndim_of(extents);
    bool same = first.offset == second.offset;
    for (int axis = 0; same && axis < ndim; ++axis) {
        same = broadcast_stride(first, axis, ndim) == broadcast_stride(second, axis, ndim);
    }
    return same;
}

layout apply_map(const layout& where, const axis_map& map, int source_ndim) {
    layout result{map.shape, {}, where.offset};
    for (int axis = 0; axis < source_ndim; ++axis) {
        result.offset += map.start[axis] * broadcast_stride(where, axis, source_ndim);
    }
    for (int axis = 0; axis < ndim_of(map.shape); ++axis) {
        if (map.step[axis] != 0) {
            const auto source = static_cast<int>(map.source[axis]);
            result.strides[axis] = map.step[axis] * broadcast_stride(where, source, source_ndim);
        }
    }
    return result;
}

std::optional<layout> reshape_layout(const layout& where, const shape& target) {
    layout result = contiguous_layout(target);
    result.offset = where.offset;
    if (element_count(target) <= 1) {
        return result;
    }
    // From the innermost axis out, each target axis is cut from a run of evenly spaced elements.
    // A run takes in the next source axis only if that continues the spacing.
    int source = ndim_of(where.shape) - 1;
    std::int64_t run_length = 1;
    std::int64_t run_stride = 1;
    for (int axis = ndim_of(target) - 1; axis >= 0; --axis) {
        for (; run_length % target[axis] != 0; --source) {
            if (run_length == 1) {
                run_stride = where.strides[source];
            } else if (where.shape[source] != 1 &&
                       where.strides[source] != run_stride * run_length) {
                return std::nullopt;
            }
            run_length *= where.shape[source];
        }
        result.strides[axis] = run_stride;
        run_stride *= target[axis];
        run_length /= target[axis];
    }
    return result;
}

footprint footprint_of(const layout& where) {
    footprint result{where.offset, where.offset};
    for (int axis = 0; axis < ndim_of(where.shape); ++axis) {
        const std::int64_t reach = (where.shape[axis] - 1) * where.strides[axis];
        (reach < 0 ? result.first : result.last) += reach;
    }
    return result;
}

} // namespace kiln::detail::ir
