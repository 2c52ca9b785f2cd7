#include "plan/iteration.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ir/layout.hpp"

namespace kiln::detail::plan {

namespace {

void sort_by_stride(iteration& loops, const walk& leader) {
    for (int sorted = 1; sorted < loops.ndim; ++sorted) {
        for (int axis = sorted; axis > 0 && leader.strides[axis] < leader.strides[axis - 1];
             --axis) {
            loops.swap_axes(axis, axis - 1);
        }
    }
}

void merge_neighbours(iteration& loops) {
    int last = 0;
    for (int axis = 1; axis < loops.ndim; ++axis) {
        const bool continues =
            std::all_of(loops.walks.begin(), loops.walks.end(), [&](const walk& operand) {
                return operand.strides[axis] == operand.strides[last] * loops.extents[last];
            });
        if (continues) {
            loops.extents[last] *= loops.extents[axis];
        } else {
            loops.swap_axes(++last, axis);
        }
    }
    loops.ndim = std::min(loops.ndim, last + 1);
}

} // namespace

void iteration::swap_axes(int first, int second) noexcept {
    std::swap(extents[first], extents[second]);
    for (walk& operand : walks) {
        std::swap(operand.strides[first], operand.strides[second]);
    }
}

void merge_axes(iteration& loops, const shape& extents,
                std::span<const ir::strided_operand> operands, std::size_t leader) {
    loops.ndim = 0;
    loops.walks.resize(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
        loops.walks[i].offset = operands[i].where->offset;
    }
    const int ndim = ndim_of(extents);
    for (int source = ndim - 1; source >= 0; --source) {
        const std::int64_t extent = extents[source];
        if (extent == 1) {
            continue;
        }
        const int axis = loops.ndim++;
        loops.extents[axis] = extent;
        const bool turn = ir::broadcast_stride(*operands[leader].where, source, ndim) < 0;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const std::int64_t stride = ir::broadcast_stride(*operands[i].where, source, ndim);
            loops.walks[i].strides[axis] = turn ? -stride : stride;
            loops.walks[i].offset += turn ? (extent - 1) * stride : 0;
        }
    }
    // A scatter's position stands still along the axes of its index arrays, which is no reason to
    // make them the innermost.
    const walk& leading = loops.walks[leader];
    if (operands[leader].role != op::position ||
        std::count(leading.strides.begin(), leading.strides.begin() + loops.ndim, 0) == 0) {
        sort_by_stride(loops, leading);
    }
    merge_neighbours(loops);
    for (int axis = loops.ndim; axis < 3; ++axis) {
        loops.extents[axis] = 1;
        for (walk& operand : loops.walks) {
            operand.strides[axis] = 0;
        }
    }
}

int axis_to_halve(const iteration& loops) {
    // Half of the int range leaves room for a work-item to step past the end before it stops.
    constexpr std::int64_t limit = std::int64_t{1} << 30;
    if (loops.extents[0] * loops.extents[1] * plane_count(loops) > limit) {
        const auto* first = loops.extents.data();
        return static_cast<int>(std::max_element(first, first + loops.ndim) - first);
    }
    for (const walk& operand : loops.walks) {
        std::int64_t total = 0;
        std::int64_t longest = 0;
        int longest_axis = -1;
        for (int axis = 0; axis < loops.ndim; ++axis) {
            const std::int64_t reach = (loops.extents[axis] - 1) * std::abs(operand.strides[axis]);
            total += reach;
            if (reach > longest) {
                longest = reach;
                longest_axis = axis;
            }
        }
        if (total > limit) {
            return longest_axis;
        }
    }
    return -1;
}

std::int64_t plane_count(const iteration& loops) noexcept {
    std::int64_t planes = 1;
    for (int axis = 2; axis < loops.ndim; ++axis) {
        planes *= loops.extents[axis];
    }
    return planes;
}

void write_middle_axes(const iteration& loops, std::vector<std::int32_t>& table) {
    table.clear();
    for (int axis = 2; axis < loops.ndim - 1; ++axis) {
        table.push_back(static_cast<std::int32_t>(loops.extents[axis]));
        for (const walk& operand : loops.walks) {
            table.push_back(narrow_stride(loops, operand, axis));
        }
    }
}

} // namespace kiln::detail::plan
