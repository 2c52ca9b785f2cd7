// A short reduction that runs inside the one that reads it, so that its results are never stored.
#include <algorithm>
#include <cstdlib>

#include "ir/layout.hpp"
#include "plan/reduction_planner.hpp"

namespace kiln::detail::plan {

namespace {

/// A work-item reads along the inner axis by itself, so a longer axis is quicker in a launch of its
/// own. The limit is higher if that launch would have to make its results in blocks.
constexpr std::int64_t longest_inner = 8;
constexpr std::int64_t longest_blocked_inner = 32;
constexpr std::int64_t most_outer_turns = 4;

/// The axes of more than one element, other than `known`.
ir::axis_set axes_beside(const shape& extents, ir::axis_set known) {
    return ir::kept_axes(ir::numbering(extents, ~known));
}

} // namespace

std::int64_t reduction_planner::group::turns() const {
    return turn_axis < 0 ? 1 : part.extents[turn_axis];
}

std::int64_t reduction_planner::group::turn_stride(const layout& where) const {
    return turn_axis < 0 ? 0 : ir::broadcast_stride(where, turn_axis, ndim_of(part.extents));
}

/// Where operand `slot` has the first element of each inner reduction, as a layout over the axes of
/// the outer reduction.
layout reduction_planner::seen_from_outside(int slot, const nest& plan) const {
    const layout& own = *originals_[slot];
    const int ndim = ndim_of(plan.inner.part.extents);
    layout seen{plan.outer.part.extents, {}, own.offset};
    for_each_member(plan.inner.kept, [&](int axis) {
        seen.strides[plan.outer_axes[axis]] = ir::broadcast_stride(own, axis, ndim);
    });
    if (plan.outer.turn_axis >= 0) {
        seen.strides[plan.outer.turn_axis] = plan.inner.turn_stride(own);
    }
    return seen;
}

/// Whether one pointer serves both reductions for an operand that both read.
bool reduction_planner::is_read_alike(int slot, const nest& plan) const {
    const shape& extents = plan.outer.part.extents;
    const layout seen = seen_from_outside(slot, plan);
    bool is_alike = plan.outer.turns() <= plan.inner.turns();
    for_each_member(axes_beside(extents, 0), [&](int axis) {
        is_alike = is_alike && seen.strides[axis] ==
                                   ir::broadcast_stride(*originals_[slot], axis, ndim_of(extents));
    });
    return is_alike;
}

std::optional<reduction_planner::nest> reduction_planner::find_nest() const {
    const ir::sink_set inner = sinks_.in_pass(sinks_.last_pass() - 2);
    const ir::sink_set outer = sinks_.in_pass(sinks_.last_pass() - 1);
    nest found{siblings_of(std::countr_zero(inner), inner),
               siblings_of(std::countr_zero(outer), outer)};
    const shape& inner_extents = found.inner.part.extents;
    const shape& outer_extents = found.outer.part.extents;
    const ir::operand_set results = sinks_.results_of(inner);
    const ir::axis_set reduced = axes_beside(inner_extents, found.inner.kept);
    const std::optional<alignment> axes = align(std::countr_zero(results), outer_extents);
    if (found.inner.members != inner || found.outer.members != outer || !axes ||
        !std::has_single_bit(reduced) || element_count(inner_extents) == 0 ||
        element_count(outer_extents) == 0 || (blocked_reads(inner | outer) & ~results) != 0) {
        return std::nullopt;
    }
    found.outer_axes = *axes;
    found.inner.turn_axis = std::countr_zero(reduced);
    bool fits =
        found.inner.turns() <= ((blocked_ & inner) != 0 ? longest_blocked_inner : longest_inner);

    // Along any axis that the results do not follow, they would be computed over and over.
    ir::axis_set followed = 0;
    for_each_member(found.inner.kept, [&](int axis) { followed |= 1U << found.outer_axes[axis]; });
    if (const ir::axis_set others = axes_beside(outer_extents, followed); others != 0) {
        found.outer.turn_axis = std::countr_zero(others);
        fits = fits && std::has_single_bit(others) && (others & found.outer.kept) != 0 &&
               found.outer.turns() <= most_outer_turns;
    }
    for_each_member(results, [&](int slot) { fits = fits && align(slot, outer_extents) == axes; });
    for_each_member(sinks_.reads_of(inner) & sinks_.reads_of(outer),
                    [&](int slot) { fits = fits && is_read_alike(slot, found); });
    // The kernel steps along the turns of an array with 32 bits.
    for (const group& walker : {found.inner, found.outer}) {
        for_each_member(sinks_.reads_of(walker.members), [&](int slot) {
            const std::int64_t stride = std::abs(walker.turn_stride(*originals_[slot]));
            fits = fits && (stride == 0 || stride <= INT32_MAX / walker.turns());
        });
    }
    return fits ? std::optional{found} : std::nullopt;
}

void reduction_planner::run_nest(const nest& plan) {
    const shape& extents = plan.outer.part.extents;
    const ir::operand_set read_inside = sinks_.reads_of(plan.inner.members);
    const ir::operand_set never_stored =
        sinks_.slots_of(plan.inner.members) | sinks_.results_of(plan.inner.members);
    const ir::operand_set used_outside =
        sinks_.slots_of(plan.outer.members) | (sinks_.reads_of(plan.outer.members) & ~never_stored);

    turn_strides_.assign(work_->operands.size(), 0);
    turn_strides_.push_back(plan.outer.turn_stride(ir::numbering(extents, plan.outer.kept)));
    for_each_member(used_outside, [&](int slot) {
        turn_strides_[slot] = plan.outer.turn_stride(*work_->operands[slot].where);
    });
    for_each_member(read_inside | never_stored, [&](int slot) {
        const bool is_read = ir::contains(read_inside, slot);
        turn_strides_[slot] = is_read ? plan.inner.turn_stride(*originals_[slot]) : 0;
        moved_[slot] = is_read ? seen_from_outside(slot, plan) : layout{extents};
        work_->operands[slot].where = &moved_[slot];
    });

    group both = plan.outer;
    both.members |= plan.inner.members;
    reduction_geometry planned = prepare(both, reduction_mode::nested, INT32_MAX);
    planned.settings.inner_length = plan.inner.turns();
    planned.settings.outer_turns = plan.outer.turns();
    for_each_member(read_inside, [&](int slot) { work_->operands[slot].where = originals_[slot]; });
    launch_and_combine(planned, plan.outer);
}

} // namespace kiln::detail::plan
