#include "io/print_edges.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "array/node.hpp"
#include "array/reuse.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"

namespace kiln::detail::io {

namespace {

/// The most elements that are printed in full.
constexpr std::int64_t threshold = 1000;
/// Elements this close share a read, since each read is a round trip to the device.
constexpr std::int64_t widest_gap = 256;

/// Evaluates an expression without the middle of its abridged axes. Each becomes two axes, "which
/// end" and "which entry", so one launch serves all the corners. Axes that `max_ndim` leaves no
/// room to split stay whole.
view_data evaluate_edges(const operand& value) {
    const shape& extents = shape_of(value);
    axis_map map;
    shape kept = extents;
    int spare_axes = max_ndim - ndim_of(extents);
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        if (is_abridged(extents, axis) && spare_axes > 0) {
            add_axis(map, 2, axis, extents[axis] - edge_items);
            add_axis(map, edge_items, axis, 1);
            kept[axis] = 2 * edge_items;
            --spare_axes;
        } else {
            add_axis(map, extents[axis], axis, 1);
        }
    }
    // A reduction reads all its input anyway, and slicing around it would make another shape.
    if (kept == extents || (value.expression != nullptr && value.expression->holds_reduction)) {
        view_data whole = evaluate(value, value.type.type);
        if (value.expression != nullptr) {
            keep_result(*value.expression, whole);
        }
        return whole;
    }
    const node_ptr edges = mapped(value, map);
    view_data result = evaluate({.type = value.type, .expression = edges.get()}, value.type.type);
    result.layout = ir::contiguous_layout(kept);
    return result;
}

/// Where the shown elements of an array of shape `printed` lie in `where`, in C order.
std::vector<std::int64_t> shown_positions(const layout& where, const shape& printed) {
    std::vector<std::int64_t> positions{where.offset};
    for (int axis = 0; axis < ndim_of(printed); ++axis) {
        const std::int64_t extent = where.shape[axis];
        const std::int64_t shown = is_abridged(printed, axis) ? 2 * edge_items : extent;
        std::vector<std::int64_t> refined;
        for (const std::int64_t start : positions) {
            for (std::int64_t i = 0; i < shown; ++i) {
                const std::int64_t index = i < edge_items ? i : extent - shown + i;
                refined.push_back(start + index * where.strides[axis]);
            }
        }
        positions = std::move(refined);
    }
    return positions;
}

std::vector<std::byte> read_elements(const storage& memory, std::size_t element_size,
                                     const std::vector<std::int64_t>& positions) {
    std::vector<std::size_t> order(positions.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
        return positions[left] < positions[right];
    });
    const auto position = [&](std::size_t rank) { return positions[order[rank]]; };

    std::vector<std::byte> elements(positions.size() * element_size);
    std::vector<std::byte> run;
    for (std::size_t begin = 0; begin < order.size();) {
        std::size_t end = begin + 1;
        while (end < order.size() && position(end) - position(end - 1) <= widest_gap) {
            ++end;
        }
        const std::int64_t first = position(begin);
        run.resize((position(end - 1) - first + 1) * element_size);
        memory.owner->stream().read(memory, first * element_size, run);
        for (; begin < end; ++begin) {
            std::memcpy(&elements[order[begin] * element_size],
                        &run[(position(begin) - first) * element_size], element_size);
        }
    }
    return elements;
}

} // namespace

bool is_abridged(const shape& extents, int axis) {
    return element_count(extents) > threshold && extents[axis] > 2 * edge_items;
}

std::vector<std::byte> download_edges(const operand& value) {
    const readable stored{value};
    const view_data source = value.data != nullptr ? *value.data : evaluate_edges(value);
    return read_elements(*source.memory, size_of(value.type.type),
                         shown_positions(source.layout, shape_of(value)));
}

} // namespace kiln::detail::io
