// The maps behind the functions that move, reverse, add, drop and cut axes.
#include <algorithm>

#include <kiln/broadcasting.hpp>
#include <kiln/error.hpp>
#include <kiln/joining.hpp>
#include <kiln/manipulation.hpp>

#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// More parts than this would take gigabytes of the host's memory, and are surely a mistake.
constexpr std::int64_t most_parts = std::int64_t{1} << 22;

/// An empty vector with room for `count` maps.
std::vector<axis_map> reserved_maps(const char* operation, std::int64_t count) {
    if (count > most_parts) {
        fail<value_error>(operation, ": ", count, " parts are more than the limit of ", most_parts);
    }
    std::vector<axis_map> maps;
    maps.reserve(static_cast<std::size_t>(count));
    return maps;
}

/// `source` with the entry `chosen` as its index on `axis`.
axis_map map_along(const shape& source, int axis, const subscript& chosen) {
    std::array<subscript, max_ndim> index;
    index[axis] = chosen;
    return index_map(source, std::span{index}.first(static_cast<std::size_t>(axis) + 1));
}

} // namespace

axis_map swapped_axes_map(const char* operation, const shape& source, std::int64_t first,
                          std::int64_t second) {
    const int one = ir::checked_axis(operation, first, source);
    const int other = ir::checked_axis(operation, second, source);
    axis_map map = identity_map(source);
    std::swap(map.source[one], map.source[other]);
    std::swap(map.shape[one], map.shape[other]);
    return map;
}

axis_map moved_axes_map(const shape& source, const axes& from, const axes& to) {
    const char* const name = "moveaxis";
    const ir::axis_set moved = ir::checked_axes(name, &from, source);
    const ir::axis_set taken = ir::checked_axes(name, &to, source);
    if (from.size() != to.size()) {
        fail<value_error>(name, ": axes ", from, " do not pair up with the places ", to);
    }
    axes order(source);
    for (std::size_t i = 0; i < from.size(); ++i) {
        order[to[i]] = from[i];
    }
    for (int place = 0, staying = 0; place < ndim_of(source); ++place) {
        if (!ir::contains(taken, place)) {
            while (ir::contains(moved, staying)) {
                ++staying;
            }
            order[place] = staying++;
        }
    }
    return permuted_axes_map(name, source, order);
}

axis_map expanded_map(const shape& source, const axes& added) {
    const auto ndim = static_cast<int>(source.size() + added.size());
    if (ndim > max_ndim) {
        fail<shape_error>("expand_dims: the result would have ", ndim, " axes, and the most is ",
                          max_ndim);
    }
    ir::axis_set is_new = 0;
    for (const std::int64_t given : added) {
        if (given < -ndim || given >= ndim) {
            fail<index_error>("expand_dims: axis ", given, " is out of range for the ", ndim,
                              " axes that shape ", source, " would get");
        }
        const auto axis = static_cast<int>(given < 0 ? given + ndim : given);
        if (ir::contains(is_new, axis)) {
            fail<value_error>("expand_dims: axes ", added, " name axis ", axis, " twice");
        }
        is_new |= 1U << axis;
    }
    axis_map map;
    for (int axis = 0, old = 0; axis < ndim; ++axis) {
        if (ir::contains(is_new, axis)) {
            add_axis(map, 1, 0, 0);
        } else {
            add_axis(map, source[old], old, 1);
            ++old;
        }
    }
    return map;
}

axis_map raised_rank_map(const shape& source, int least_ndim) {
    axes added;
    for (int axis = 0; axis < least_ndim - ndim_of(source); ++axis) {
        added.push_back(axis);
    }
    return expanded_map(source, added);
}

axis_map flipped_map(const char* operation, const shape& source, const axes* chosen) {
    const ir::axis_set flipped = ir::checked_axes(operation, chosen, source);
    axis_map map = identity_map(source);
    for (int axis = 0; axis < ndim_of(source); ++axis) {
        if (ir::contains(flipped, axis) && source[axis] > 0) {
            map.start[axis] = source[axis] - 1;
            map.step[axis] = -1;
        }
    }
    return map;
}

axis_map squeezed_map(const shape& source, const axes* chosen) {
    const ir::axis_set dropped = ir::checked_axes("squeeze", chosen, source);
    axis_map map;
    for (int axis = 0; axis < ndim_of(source); ++axis) {
        if (chosen != nullptr && ir::contains(dropped, axis) && source[axis] != 1) {
            fail<shape_error>("squeeze: axis ", axis, " of shape ", source, " has extent ",
                              source[axis], ", not 1");
        }
        if (!ir::contains(dropped, axis) || source[axis] != 1) {
            add_axis(map, source[axis], axis, 1);
        }
    }
    return map;
}

view_data flattened(const operand& value) {
    view_data copy = evaluate(value, value.type.type);
    copy.layout = ir::contiguous_layout({element_count(copy.layout.shape)});
    return copy;
}

shape common_shape(const char* operation, std::span<const shape> shapes) {
    shape common;
    for (const shape& one : shapes) {
        ir::checked_count(operation, one);
        ir::broadcast_with(operation, common, one);
    }
    return common;
}

axis_map grid_map(std::span<const shape> shapes, std::size_t number, indexing order) {
    if (shapes.size() > max_ndim) {
        fail<shape_error>("meshgrid: ", shapes.size(), " vectors would give more than ", max_ndim,
                          " axes");
    }
    const bool swaps = order == indexing::xy && shapes.size() > 1;
    axis_map map;
    for (std::size_t axis = 0; axis < shapes.size(); ++axis) {
        const std::size_t along = swaps && axis < 2 ? 1 - axis : axis;
        if (shapes[along].size() > 1) {
            fail<shape_error>("meshgrid: argument ", along, " must be a vector, and has shape ",
                              shapes[along]);
        }
        const bool walks = along == number && !shapes[along].empty();
        add_axis(map, element_count(shapes[along]), 0, walks ? 1 : 0);
    }
    if (ir::checked_count("meshgrid", map.shape) < 0) {
        fail<shape_error>("meshgrid: shape ", map.shape, " has too many elements");
    }
    return map;
}

std::vector<axis_map> layer_maps(const shape& source, std::int64_t axis) {
    const int along = ir::checked_axis("unstack", axis, source);
    std::vector<axis_map> maps = reserved_maps("unstack", source[along]);
    for (std::int64_t layer = 0; layer < source[along]; ++layer) {
        maps.push_back(map_along(source, along, layer));
    }
    return maps;
}

std::vector<axis_map> section_maps(const char* operation, const shape& source, std::int64_t count,
                                   std::int64_t axis, bool must_be_equal) {
    const int along = ir::checked_axis(operation, axis, source);
    const std::int64_t extent = source[along];
    if (count <= 0 || (must_be_equal && extent % count != 0)) {
        fail<value_error>(operation, ": axis ", along, " of shape ", source, " cannot be cut into ",
                          count, must_be_equal ? " equal parts" : " parts");
    }
    const auto start_of = [&](std::int64_t part) {
        return part * (extent / count) + std::min(part, extent % count);
    };
    std::vector<axis_map> maps = reserved_maps(operation, count);
    for (std::int64_t part = 0; part < count; ++part) {
        maps.push_back(map_along(source, along, slice(start_of(part), start_of(part + 1))));
    }
    return maps;
}

std::vector<axis_map> cut_maps(const shape& source, std::span<const std::int64_t> cuts,
                               std::int64_t axis) {
    const int along = ir::checked_axis("split", axis, source);
    std::vector<axis_map> maps = reserved_maps("split", std::ssize(cuts) + 1);
    std::int64_t start = 0;
    for (const std::int64_t cut : cuts) {
        maps.push_back(map_along(source, along, slice(std::exchange(start, cut), cut)));
    }
    maps.push_back(map_along(source, along, slice(start, _)));
    return maps;
}

} // namespace kiln::detail
