#include "plan/reduction_axes.hpp"

#include "ir/layout.hpp"

namespace kiln::detail::plan {

std::size_t leader_of(std::span<const ir::strided_operand> operands, std::size_t otherwise,
                      ir::operand_set among) {
    std::size_t leader = otherwise;
    std::int64_t largest = 0;
    for (std::size_t slot = 0; slot < operands.size(); ++slot, among = std::rotr(among, 1)) {
        const std::int64_t count = ir::distinct_elements(*operands[slot].where);
        if (ir::contains(among, 0) && operands[slot].role != op::position && count >= largest) {
            largest = count;
            leader = slot;
        }
    }
    return leader;
}

ir::axis_set free_axes::of_kind(bool kept) const {
    ir::axis_set found = 0;
    for (int axis = 0; axis < loops_.ndim; ++axis) {
        found |= ir::contains(left_, axis) && is_kept(axis) == kept ? 1U << axis : 0U;
    }
    return found;
}

int free_axes::first_long(ir::axis_set among, std::int64_t enough) const {
    int best = innermost(among);
    for (int axis = 0; axis < loops_.ndim && extent(best) < enough; ++axis) {
        best = ir::contains(among, axis) && extent(axis) > extent(best) ? axis : best;
    }
    return best;
}

std::optional<alignment> align(const layout& produced, const layout& access, const shape& reader) {
    alignment walked_by;
    walked_by.fill(-1);
    ir::axis_set unmatched = ir::kept_axes(produced);
    for (int axis = 0; axis < ndim_of(reader); ++axis) {
        const std::int64_t stride = ir::broadcast_stride(access, axis, ndim_of(reader));
        bool found = stride == 0;
        for_each_member(unmatched, [&](int own) {
            if (produced.strides[own] == stride && produced.shape[own] == reader[axis]) {
                walked_by[own] = axis;
                unmatched &= ~(1U << own);
                found = true;
            }
        });
        if (!found) {
            return std::nullopt;
        }
    }
    return unmatched == 0 && access.offset == 0 ? std::optional{walked_by} : std::nullopt;
}

std::optional<layout> direct_layout(const layout& produced, const layout& access,
                                    const layout& target) {
    const std::optional<alignment> axes = align(produced, access, target.shape);
    if (!axes || element_count(access.shape) == 0 ||
        ir::distinct_elements(access) != element_count(target.shape)) {
        return std::nullopt;
    }
    layout direct{produced.shape, {}, target.offset};
    for (int axis = 0; axis < ndim_of(direct.shape); ++axis) {
        direct.strides[axis] = (*axes)[axis] < 0 ? 0 : target.strides[(*axes)[axis]];
    }
    return direct;
}

layout place_among_parts(layout place, ir::axis_set kept, std::int64_t parts) {
    const int parts_axis = std::countr_one(kept);
    place.strides[parts_axis] = ir::distinct_elements(place);
    for (int axis = 0; axis < ndim_of(place.shape); ++axis) {
        if (!ir::contains(kept, axis)) {
            place.shape[axis] = axis == parts_axis ? parts : 1;
        }
    }
    return place;
}

} // namespace kiln::detail::plan
