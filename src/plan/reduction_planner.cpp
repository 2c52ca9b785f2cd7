#include "plan/reduction_planner.hpp"

#include <algorithm>

#include "ir/layout.hpp"

namespace kiln::detail::plan {

namespace {

/// A gather from a result needs all of it in memory. A pass also computes its idle sinks, from
/// stand-in values. Those must not become addresses or reach a user's function, so with such
/// operations each reduction needs a pass of its own.
bool can_gather_while_reducing(const ir::formula& code, std::ptrdiff_t sink_count) {
    if (ir::holds(code, op::result_buffer)) {
        return false;
    }
    if (sink_count <= 2 || (!ir::holds(code, op::gather) && !ir::holds(code, op::checked_index) &&
                            !ir::holds(code, op::call) && !ir::holds(code, op::sparse_row))) {
        return true;
    }
    ir::sink_list sinks;
    sinks.find(code);
    return sinks.last_pass() == sinks.size() - 1;
}

} // namespace

bool fits_one_reduction(const ir::statement& whole, const ir::target& device) {
    const auto& code = whole.code.instructions;
    const auto reductions = std::ranges::count_if(code, is_reduction, &ir::instruction::code);
    const auto stores = std::ranges::count(code, op::store, &ir::instruction::code);
    // In the GPU form, each reduction has a state in local memory for every work-item.
    const int state_bytes = device.has_little_local_memory ? 64 : 128;
    return stores > 0 && stores <= 16 &&
           reductions * ir::state_bytes_of(whole.code) <= state_bytes &&
           whole.operands.size() <= 62 && code.size() <= 512 &&
           ir::reduction_arguments_fit(whole.code, ir::entry::reduce, device) &&
           can_gather_while_reducing(whole.code, reductions + stores) &&
           !ir::has_side_effects(whole.code);
}

std::int64_t output_count(const shape& extents, ir::axis_set kept) {
    return ir::distinct_elements(ir::numbering(extents, kept));
}

void reduction_planner::run(ir::statement& work, const environment& setting) {
    work_ = &work;
    setting_ = setting;
    sinks_.find(work.code);
    originals_.clear();
    for (const ir::strided_operand& operand : work.operands) {
        originals_.push_back(operand.where);
    }
    moved_.resize(work.operands.size());
    if (try_tiles(true)) {
        return;
    }
    blocked_ = find_blocked();
    nest_ = setting.sizes->reduction.nests ? find_nest() : std::nullopt;
    blocked_ |= nest_ ? nest_->inner.members : 0;
    pending_ = sinks_.all() & ~blocked_;

    for_each_member(sinks_.stores(), [&](int store) { store_directly(store); });
    for_each_member(pending_ & ~sinks_.stores(), [&](int producer) {
        if (work.operands[sinks_[producer].slot].where == &original(producer)) {
            reserve_results(producer, {original(producer).shape});
        }
    });
    while (pending_ != 0) {
        run_next();
    }
}

/// Lets a reduction write straight into the destination of `store`, if nothing else reads the
/// results or that destination.
void reduction_planner::store_directly(int store) {
    const auto& code = work_->code.instructions;
    const ir::instruction& value = code[code[sinks_[store].instruction].inputs[0]];
    const ir::strided_operand& target = work_->operands[sinks_[store].slot];
    const ir::strided_operand& first = work_->operands[sinks_[0].slot];
    // A product can go to the destination even if arithmetic follows it, which then runs in place.
    const bool goes_on = value.code != op::result && sinks_.size() == 2 &&
                         first.product == ir::product_kind::matmul && first.type == target.type &&
                         std::has_single_bit(sinks_.results_of(1));
    if (value.code != op::result && !goes_on) {
        return;
    }
    const int result_slot = goes_on ? std::countr_zero(sinks_.results_of(1)) : value.slot;
    const int producer = sinks_.producer_of(result_slot);
    const std::optional<layout> direct =
        direct_layout(original(producer), *originals_[result_slot], *target.where);

    bool is_only_use = true;
    for_each_member(sinks_.reads_of(sinks_.all() & ~(1U << store)), [&](int slot) {
        is_only_use = is_only_use && sinks_.producer_of(slot) != producer;
    });
    const auto is_target = [&](const auto& other) { return is_same_memory(other, target); };
    const auto reads_target = [&](const ir::strided_operand& other) {
        return other.role == op::load && is_target(other);
    };
    if (!direct || !is_only_use || std::ranges::any_of(work_->operands, reads_target) ||
        std::ranges::any_of(work_->buffers, is_target)) {
        return;
    }
    const int slot = sinks_[producer].slot;
    work_->operands[slot].where = &(moved_[slot] = *direct);
    work_->operands[slot].memory = target.memory;
    work_->operands[slot].source = target.source;
    if (goes_on) {
        work_->operands[result_slot] = {target.memory, target.where, target.type, op::result};
        work_->operands[result_slot].source = target.source;
    } else {
        pending_ &= ~(1U << store);
    }
}

void reduction_planner::reserve_results(int producer, const window& part) {
    ir::strided_operand& own = work_->operands[sinks_[producer].slot];
    const std::int64_t count = output_count(part.extents, ir::kept_axes(original(producer)));
    own.source = setting_.backend->reserve(producer, count * size_of(own.type));
    for (int slot = 0; slot < std::ssize(work_->operands); ++slot) {
        if (sinks_.producer_of(slot) == producer) {
            work_->operands[slot].source = own.source;
        }
    }
}

/// The sinks of `among` that have the pass, the shape and the kept axes of `first`.
reduction_planner::group reduction_planner::siblings_of(int first, ir::sink_set among) const {
    const auto kept_by = [&](int number) {
        return sinks_[number].is_store ? 0 : ir::kept_axes(original(number));
    };
    group found{0, {original(first).shape}, kept_by(first)};
    for_each_member(among & sinks_.in_pass(sinks_[first].pass), [&](int other) {
        if (original(other).shape == found.part.extents && kept_by(other) == found.kept) {
            found.members |= 1U << other;
        }
    });
    return found;
}

bool reduction_planner::can_follow(int number, const group& leaders, ir::sink_set running) const {
    const ir::sink& follower = sinks_[number];
    bool can = original(number).shape == leaders.part.extents && blocked_reads(1U << number) == 0 &&
               (follower.is_store || ir::kept_axes(original(number)) == leaders.kept);
    for_each_member(follower.reads, [&](int slot) {
        const int producer = sinks_.producer_of(slot);
        if (!can || producer < 0 || !ir::contains(pending_, producer)) {
            return;
        }
        const std::optional<alignment> axes = align(slot, leaders.part.extents);
        can = ir::contains(running, producer) && axes.has_value();
        for_each_member(leaders.kept, [&](int axis) { can = can && (*axes)[axis] == axis; });
    });
    return can;
}

/// The pending sinks that can run in the launch of `leaders`, after them.
ir::sink_set reduction_planner::followers_of(const group& leaders) const {
    ir::sink_set running = leaders.members;
    for_each_member(pending_ & ~running & ~(nest_ ? nest_->outer.members : 0), [&](int number) {
        running |= can_follow(number, leaders, running) ? 1U << number : 0U;
    });
    // Nothing may be written while something else has yet to be read.
    return (running == pending_ ? running : running & ~sinks_.stores()) & ~leaders.members;
}

/// Loads that no pending sink needs cannot be at risk from a store.
void reduction_planner::retire_loads() {
    const ir::operand_set needed = sinks_.reads_of(pending_);
    for (int slot = 0; slot < std::ssize(work_->operands); ++slot) {
        if (work_->operands[slot].role == op::load && !ir::contains(needed, slot)) {
            work_->operands[slot].role = op::position;
        }
    }
}

void reduction_planner::run_next() {
    const int first = std::countr_zero(pending_);
    if (nest_ && ir::contains(nest_->outer.members, first)) {
        run_nest(*nest_);
        pending_ &= ~nest_->outer.members;
        return;
    }
    if (blocked_reads(1U << first) == 0 &&
        ((first == 0 && try_tiles(false)) ||
         setting_.backend->try_product(*work_, sinks_[first].instruction))) {
        pending_ &= ~(1U << first);
        return;
    }
    group next = siblings_of(first, pending_);
    if (blocked_reads(next.members) != 0) {
        run_in_blocks(next);
        pending_ &= ~next.members;
        return;
    }
    if (try_single_task(next)) {
        pending_ = 0;
        return;
    }
    // A launch of several passes cannot be cut into parts. That is worth some idle compute units,
    // but not nearly all of them.
    constexpr std::int64_t most_parts_forgone = 8;
    group fused = next;
    fused.members |= is_store(next.members) ? 0 : followers_of(next);
    const bool fuses = fused.members != next.members && element_count(next.part.extents) > 0 &&
                       prepare(fused, reduction_mode::plain, INT32_MAX).parts <= most_parts_forgone;
    next = fuses ? fused : next;
    if (is_store(next.members)) {
        retire_loads();
        setting_.backend->protect(*work_, next.members == pending_);
    }
    if (fuses) {
        reduction_geometry planned = prepare(next, reduction_mode::plain, 1);
        launch(planned, {}, -1);
    } else {
        run_whole(next);
    }
    pending_ &= ~next.members;
}

} // namespace kiln::detail::plan
