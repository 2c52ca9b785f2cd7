// From a group of sinks to the operands and the geometry of a launch.
#include <algorithm>

#include "ir/layout.hpp"
#include "plan/reduction_planner.hpp"

namespace kiln::detail::plan {

reduction_geometry reduction_planner::prepare(const group& work, reduction_mode mode,
                                              std::int64_t parts) {
    const bool combines = mode == reduction_mode::combining;
    shape extents = work.part.extents;
    const int ndim = ndim_of(extents);
    layout place = ir::numbering(extents, work.kept);
    const layout marker = place;
    if (combines) {
        place = place_among_parts(place, work.kept, parts);
        extents = place.shape;
    }
    const bool is_nested = mode == reduction_mode::nested;
    if (is_nested && work.turn_axis >= 0) {
        extents[work.turn_axis] = 1;
    }

    const ir::operand_set used =
        sinks_.slots_of(work.members) | (combines ? 0 : sinks_.reads_of(work.members));
    ir::operand_set in_passes = 0;
    for_each_member(work.members, [&](int member) {
        in_passes |= sinks_.reads_of(sinks_.in_pass(sinks_[member].pass));
    });
    const std::size_t count = work_->operands.size();
    launch_operands_ = work_->operands;
    launch_layouts_.resize(count + 2);
    launch_layouts_[count] = place;
    launch_layouts_[count + 1] = marker;
    for (const std::size_t extra : {count, count + 1}) {
        launch_operands_.push_back({nullptr, &launch_layouts_[extra], dtype::int64, op::position});
        launch_operands_.back().source = no_source;
    }

    int stand_in = 0;
    for (std::size_t slot = 0; slot < count; ++slot) {
        ir::strided_operand& operand = launch_operands_[slot];
        const layout& whole = *operand.where;
        layout& own = launch_layouts_[slot] = {extents, {}, whole.offset};
        operand.where = &own;
        if (ir::contains(used, static_cast<int>(slot))) {
            for (int axis = 0; axis < ndim; ++axis) {
                own.strides[axis] = ir::broadcast_stride(whole, axis, ndim);
                own.offset += work.part.start[axis] * own.strides[axis];
            }
        } else if (!ir::contains(in_passes, static_cast<int>(slot))) {
            operand.source = no_source;
        } else if (operand.role != op::position &&
                   (!has_memory(operand) || element_count(whole.shape) == 0 ||
                    &whole == &moved_[slot])) {
            // A pass computes its idle sinks too, and so reads one element of their operands.
            if (stand_in == 0) {
                stand_in = setting_.backend->reserve(reduction_backend::stand_in_purpose,
                                                     size_of(dtype::complex128));
            }
            operand.memory = nullptr;
            operand.source = stand_in;
            own.offset = 0;
        }
    }
    const std::size_t leader = leader_of(launch_operands_, count, combines ? 0 : used);
    merge_axes(loops_, extents, launch_operands_, leader);
    if (is_nested && loops_.walks[leader].strides[0] == 0) {
        // No array is large enough to set the order, and teams cost less along the kept axes.
        const per_axis& marks = loops_.walks.back().strides;
        const auto* const kept = std::find_if(marks.data(), marks.data() + loops_.ndim,
                                              [](std::int64_t stride) { return stride != 0; });
        loops_.swap_axes(0, static_cast<int>((kept - marks.data()) % std::max(loops_.ndim, 1)));
    }

    const auto reductions = std::popcount(sinks_.all() & ~sinks_.stores());
    const bool may_hold = work.members == sinks_.all() && setting_.sizes->reduction.held_unroll > 0;
    reduction_geometry planned = plan_reduction(
        {loops_, *setting_.device, *setting_.sizes, setting_.group_limit,
         ir::reduction_blocking::slots_each * reductions, combines ? 1 : parts, mode, may_hold});
    planned.settings.active = work.members;
    planned.settings.combining = combines ? 1 : 0;
    return planned;
}

void reduction_planner::launch(reduction_geometry& planned, const partial_results& partials,
                               std::int64_t first_partial) {
    planned.settings.first_partial = first_partial;
    planned.settings.partial_bytes = partials.bytes_each;
    setting_.backend->launch({planned, loops_, launch_operands_, partials.source, turn_strides_});
}

reduction_planner::partial_results reduction_planner::reserve_partials(const group& work,
                                                                       std::int64_t parts) const {
    const std::int64_t outputs = output_count(work.part.extents, work.kept);
    const std::int64_t bytes_each = parts * outputs * setting_.sizes->reduction.state_bytes;
    const int purpose = reduction_backend::partials_purpose + std::countr_zero(work.members);
    return {setting_.backend->reserve(purpose, bytes_each * std::bit_width(work.members)),
            bytes_each};
}

void reduction_planner::combine(const group& work, const partial_results& partials,
                                std::int64_t parts) {
    reduction_geometry planned = prepare(work, reduction_mode::combining, parts);
    launch(planned, partials, -1);
}

void reduction_planner::launch_and_combine(reduction_geometry& planned, const group& work) {
    if (planned.parts == 1 || is_store(work.members)) {
        launch(planned, {}, -1);
        return;
    }
    const partial_results partials = reserve_partials(work, planned.parts);
    launch(planned, partials, 0);
    combine(work, partials, planned.parts);
}

void reduction_planner::run_whole(const group& work) {
    const bool stores = is_store(work.members);
    if (stores ? element_count(work.part.extents) == 0
               : output_count(work.part.extents, work.kept) == 0) {
        return;
    }
    reduction_geometry planned = prepare(work, reduction_mode::plain, INT32_MAX);
    launch_and_combine(planned, work);
}

bool reduction_planner::try_single_task(const group& reduction) {
    // The stores may take their elements one at a time. With more, a second launch is quicker.
    constexpr std::int64_t most_outputs = 1024;
    const shape& extents = reduction.part.extents;
    const bool is_small = setting_.device->cpu_form && pending_ == sinks_.all() &&
                          pending_ == (sinks_.stores() | 1) &&
                          work_->operands[sinks_[0].slot].where == &original(0) &&
                          element_count(extents) > 0 &&
                          output_count(extents, reduction.kept) <= most_outputs;
    const std::optional<alignment> axes = is_small ? align_stores() : std::nullopt;
    if (!axes) {
        return false;
    }
    const int store_ndim = ndim_of(original(sinks_.size() - 1).shape);
    const ir::operand_set later =
        sinks_.reads_of(sinks_.stores()) | sinks_.slots_of(sinks_.stores());
    saved_operands_ = work_->operands;
    for_each_member(later, [&](int slot) {
        const layout& own = *std::exchange(work_->operands[slot].where, &moved_[slot]);
        moved_[slot] = {extents, {}, own.offset};
        for_each_member(reduction.kept, [&](int axis) {
            moved_[slot].strides[axis] = ir::broadcast_stride(own, (*axes)[axis], store_ndim);
        });
    });
    reduction_geometry planned =
        prepare({pending_, reduction.part, reduction.kept}, reduction_mode::plain, INT32_MAX);
    work_->operands = saved_operands_;
    if (planned.settings.tasks != 1) {
        return false;
    }
    // One task has finished its reduction before it stores anything.
    pending_ = sinks_.stores();
    retire_loads();
    setting_.backend->protect(*work_, true);
    planned.settings.stores_once = 1;
    launch(planned, {}, -1);
    return true;
}

} // namespace kiln::detail::plan
