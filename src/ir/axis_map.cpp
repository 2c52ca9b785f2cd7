// The maps behind indexing, transposing and broadcasting.
#include "ir/axis_map.hpp"

#include <algorithm>
#include <array>

#include <kiln/error.hpp>

#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The indices that a slice takes along an axis.
struct selected_range {
    std::int64_t start;
    std::int64_t count;
    std::int64_t step;
};

[[gnu::always_inline]] inline selected_range select_range(const subscript& range, int axis,
                                                          std::int64_t extent) {
    if (range.step == 0) {
        fail<value_error>("index: the slice on axis ", axis, " has a step of zero");
    }
    const bool forwards = range.step > 0;
    const std::int64_t lowest = forwards ? 0 : -1;
    const std::int64_t highest = forwards ? extent : extent - 1;
    const auto bound = [&](bool given, std::int64_t value, bool default_is_lowest) {
        if (!given) {
            return default_is_lowest ? lowest : highest;
        }
        return std::clamp(value < 0 ? value + extent : value, lowest, highest);
    };
    const std::int64_t start = bound(range.has_start, range.start, forwards);
    const std::int64_t distance = bound(range.has_stop, range.stop, !forwards) - start;
    const bool empty = forwards ? distance <= 0 : distance >= 0;
    const std::int64_t count = empty ? 0
                               : range.step == 1
                                   ? distance
                                   : (distance + (forwards ? -1 : 1)) / range.step + 1;
    // A step that is never taken could overflow the stride.
    return {empty ? 0 : start, count, count > 1 ? range.step : 1};
}

/// The number of source axes that the ellipsis, or else the end of the index, stands for.
[[gnu::always_inline]] inline int unindexed_axes(const shape& source,
                                                 std::span<const subscript> index) {
    std::array<int, 4> counts{};
    for (const subscript& one : index) {
        ++counts[static_cast<std::size_t>(one.kind)];
    }
    const auto count = [&](subscript::form kind) { return counts[static_cast<std::size_t>(kind)]; };
    const int positions = count(subscript::form::position);
    const int indexed = positions + count(subscript::form::range);
    if (indexed > ndim_of(source)) {
        fail<index_error>("index: ", indexed, " indices are too many for shape ", source);
    }
    if (count(subscript::form::ellipsis) > 1) {
        fail<index_error>("index: there can be only one ellipsis");
    }
    const int result_ndim = ndim_of(source) - positions + count(subscript::form::new_axis);
    if (result_ndim > max_ndim) {
        fail<index_error>("index: the result would have ", result_ndim, " axes, and the most is ",
                          max_ndim);
    }
    return ndim_of(source) - indexed;
}

/// Calls `start(source_axis, first_index)` for each axis that a slice or an integer indexes, and
/// `add(extent, source_axis, step)` for each axis of the result.
template <class Start, class Add>
void walk_index(const shape& source, std::span<const subscript> index, const Start& start,
                const Add& add) {
    const int unindexed = unindexed_axes(source, index);
    const std::int64_t* const extents = source.begin();
    int axis = 0;
    const auto keep_axes_until = [&](int end) {
        for (; axis < end; ++axis) {
            add(extents[axis], axis, 1);
        }
    };
    for (const subscript& entry : index) {
        switch (entry.kind) {
        case subscript::form::range: {
            const selected_range range = select_range(entry, axis, extents[axis]);
            start(axis, range.start);
            add(range.count, axis++, range.step);
            break;
        }
        case subscript::form::position:
            if (entry.start < -extents[axis] || entry.start >= extents[axis]) {
                fail<index_error>("index: ", entry.start, " is out of range for axis ", axis,
                                  " of shape ", source);
            }
            start(axis, entry.start < 0 ? entry.start + extents[axis] : entry.start);
            ++axis;
            break;
        case subscript::form::new_axis:
            add(1, 0, 0);
            break;
        case subscript::form::ellipsis:
            keep_axes_until(axis + unindexed);
            break;
        }
    }
    keep_axes_until(ndim_of(source));
}

} // namespace

void add_axis(axis_map& map, std::int64_t extent, int source, std::int64_t step) {
    const int axis = ndim_of(map.shape);
    map.shape.push_back(extent);
    map.source[axis] = source;
    map.step[axis] = step;
}

axis_map identity_map(const shape& extents) {
    axis_map map;
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        add_axis(map, extents[axis], axis, 1);
    }
    return map;
}

axis_map index_map(const shape& source, std::span<const subscript> index) {
    axis_map map;
    walk_index(
        source, index, [&](int axis, std::int64_t first) { map.start[axis] = first; },
        [&](std::int64_t extent, int axis, std::int64_t step) {
            add_axis(map, extent, axis, step);
        });
    return map;
}

void apply_index(const layout& source, std::span<const subscript> index, layout& result) {
    // A slice of a vector is by far the most common index.
    if (source.shape.size() == 1 && index.size() == 1 && index[0].kind == subscript::form::range) {
        const std::int64_t extent = *source.shape.begin();
        const selected_range range = select_range(index[0], 0, extent);
        const std::int64_t stride = extent == 1 ? 0 : source.strides[0];
        result.offset = source.offset + range.start * stride;
        result.strides[0] = range.step * stride;
        result.shape.push_back(range.count);
        return;
    }
    const auto stride = [&](int axis) {
        return source.shape.begin()[axis] == 1 ? 0 : source.strides[axis];
    };
    result.offset = source.offset;
    walk_index(
        source.shape, index,
        [&](int axis, std::int64_t first) { result.offset += first * stride(axis); },
        [&](std::int64_t extent, int axis, std::int64_t step) {
            result.strides[result.shape.size()] = step != 0 ? step * stride(axis) : 0;
            result.shape.push_back(extent);
        });
}

axis_map reversed_axes_map(const shape& source) {
    axis_map map;
    for (int axis = ndim_of(source) - 1; axis >= 0; --axis) {
        add_axis(map, source[axis], axis, 1);
    }
    return map;
}

axis_map permuted_axes_map(const char* operation, const shape& source, const axes& order) {
    axis_map map;
    unsigned seen = 0;
    for (const std::int64_t given : order) {
        const int axis = ir::checked_axis(operation, given, source);
        seen |= 1U << axis;
        add_axis(map, source[axis], axis, 1);
    }
    if (order.size() != source.size() || seen + 1 != 1U << source.size()) {
        fail<value_error>(operation, ": axes ", order, " must name each axis of shape ", source,
                          " once");
    }
    return map;
}

axis_map broadcast_map(const shape& source, const shape& target) {
    if (ir::checked_count("broadcast_to", target) < 0) {
        fail<shape_error>("broadcast_to: shape ", target, " has too many elements");
    }
    if (!ir::broadcasts_to(source, target)) {
        fail<shape_error>("broadcast_to: shape ", source, " does not broadcast to ", target);
    }
    axis_map map;
    const int new_axes = ndim_of(target) - ndim_of(source);
    for (int axis = 0; axis < ndim_of(target); ++axis) {
        add_axis(map, target[axis], axis - new_axes, axis < new_axes ? 0 : 1);
    }
    return map;
}

} // namespace kiln::detail
