// The maps behind indexing, transposing and broadcasting.
#include "ir/axis_map.hpp"

#include <algorithm>

#include <kiln/error.hpp>

#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

void add_range(axis_map& map, const subscript& range, int axis, std::int64_t extent) {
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
    const std::int64_t count = empty ? 0 : (distance + (forwards ? -1 : 1)) / range.step + 1;
    map.start[axis] = empty ? 0 : start;
    // A step that is never taken could overflow the stride.
    add_axis(map, count, axis, count > 1 ? range.step : 1);
}

/// The number of source axes that the ellipsis, or else the end of the index, stands for.
int unindexed_axes(const shape& source, std::span<const subscript> index) {
    const auto count = [&](subscript::form kind) {
        return static_cast<int>(std::count_if(index.begin(), index.end(),
                                              [&](const auto& one) { return one.kind == kind; }));
    };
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
    const int unindexed = unindexed_axes(source, index);
    axis_map map;
    int axis = 0;
    const auto keep_axes_until = [&](int end) {
        for (; axis < end; ++axis) {
            add_axis(map, source[axis], axis, 1);
        }
    };
    for (const subscript& entry : index) {
        switch (entry.kind) {
        case subscript::form::range:
            add_range(map, entry, axis, source[axis]);
            ++axis;
            break;
        case subscript::form::position:
            if (entry.start < -source[axis] || entry.start >= source[axis]) {
                fail<index_error>("index: ", entry.start, " is out of range for axis ", axis,
                                  " of shape ", source);
            }
            map.start[axis] = entry.start < 0 ? entry.start + source[axis] : entry.start;
            ++axis;
            break;
        case subscript::form::new_axis:
            add_axis(map, 1, 0, 0);
            break;
        case subscript::form::ellipsis:
            keep_axes_until(axis + unindexed);
            break;
        }
    }
    keep_axes_until(ndim_of(source));
    return map;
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
