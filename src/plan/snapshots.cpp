#include "plan/snapshots.hpp"

#include <algorithm>

#include "ir/layout.hpp"
#include "plan/overlap.hpp"

namespace kiln::detail::plan {

namespace {

bool is_at_risk(const ir::strided_operand& load, const ir::statement& work, bool is_one_kernel) {
    if (const int target = work.code.scattered_buffer(); target >= 0) {
        return work.buffers[target].memory == load.memory &&
               plan::may_overlap(*load.where, load.type, ir::layout_of(work.buffers[target].reach),
                                 work.buffers[target].type);
    }
    for (auto store = work.operands.rbegin();
         store != work.operands.rend() && store->role == op::store; ++store) {
        if (store->memory != load.memory) {
            continue;
        }
        const bool is_in_place =
            is_one_kernel && load.type == store->type &&
            (load.where == store->where ||
             ir::same_elements(*load.where, *store->where, store->where->shape));
        if (!is_in_place && plan::may_overlap(*load.where, load.type, *store->where, store->type)) {
            return true;
        }
    }
    return false;
}

} // namespace

void snapshots::copy::move(context_state& context, const runs& part, bool is_back) const {
    const auto bytes = [&](std::int64_t count) {
        return static_cast<std::uint64_t>(count * size_of(type));
    };
    const std::int64_t own = part.first - origin;
    context.stream().copy(is_back ? *memory : *original, is_back ? *original : *memory,
                          {bytes(is_back ? own : part.first), bytes(is_back ? part.first : own),
                           bytes(part.length), static_cast<std::uint64_t>(part.count),
                           bytes(part.pitch)});
}

void snapshots::protect(context_state& context, ir::statement& work, std::span<const int> needed,
                        bool is_one_kernel) {
    for (const int slot : needed) {
        if (slot >= 0) {
            if (is_at_risk(work.operands[slot], work, is_one_kernel)) {
                at_risk_.push_back(&work.operands[slot]);
            }
            continue;
        }
        ir::buffer_operand& buffer = work.buffers[~slot];
        const layout where = ir::layout_of(buffer.reach);
        if (is_at_risk({buffer.memory, &where, buffer.type, op::load}, work, false) &&
            !try_store_aside(context, work, where.shape[0])) {
            const copy& made = add_copy(context, buffer.memory, buffer.type, buffer.reach);
            made.move(context, covering_runs(where));
            buffer.memory = made.memory.get();
            buffer.reach = {buffer.reach.first - made.origin, buffer.reach.last - made.origin};
        }
    }
    while (!at_risk_.empty()) {
        copy_loads(context, work);
    }
}

void snapshots::write_back(context_state& context) {
    if (aside_) {
        copies_[aside_->first].move(context, aside_->second, true);
    }
}

void snapshots::clear() noexcept {
    aside_.reset();
    at_risk_.clear();
    copies_.clear();
    layouts_.clear();
}

snapshots::copy& snapshots::add_copy(context_state& context, storage* original, dtype type,
                                     const ir::footprint& hull) {
    // Starting on a round element keeps each operand as aligned as it was.
    const std::int64_t origin = round_down(hull.first, 128);
    const auto bytes = static_cast<std::uint64_t>((hull.last + 1 - origin) * size_of(type));
    return copies_.emplace_back(copy{context.allocate("assign", bytes), original, origin, type});
}

void snapshots::point_at(const copy& made, ir::strided_operand& operand) {
    layout& moved = layouts_.emplace_back(*operand.where);
    moved.offset -= made.origin;
    operand.memory = made.memory.get();
    operand.where = &moved;
}

bool snapshots::try_store_aside(context_state& context, ir::statement& work,
                                std::int64_t gathered) {
    if (std::ranges::count(work.operands, op::store, &ir::strided_operand::role) != 1) {
        return false;
    }
    ir::strided_operand& store = work.operands.back();
    const runs covered = covering_runs(*store.where);
    if (2 * covered.count * covered.length >= gathered) {
        return false;
    }
    const copy& made = add_copy(context, store.memory, store.type, ir::footprint_of(*store.where));
    if (covered.count * covered.length != element_count(store.where->shape)) {
        made.move(context, covered); // The gaps go back with the result.
    }
    aside_ = {copies_.size() - 1, covered};
    layouts_.reserve(work.operands.size());
    point_at(made, store);
    store.use = ir::storage_use::write_part;
    return true;
}

void snapshots::copy_loads(context_state& context, ir::statement& work) {
    // Views of a foreign buffer may differ in type, and each type then gets a copy of its own.
    storage* const original = at_risk_.front()->memory;
    const dtype type = at_risk_.front()->type;
    const auto reads_it = [&](const ir::strided_operand* load) {
        return load->role == op::load && load->memory == original && load->type == type;
    };
    const auto others = std::partition(at_risk_.begin(), at_risk_.end(), reads_it);
    const std::span loads{at_risk_.begin(), others};

    ir::footprint hull = ir::footprint_of(*loads.front()->where);
    std::int64_t covered = 0;
    for (const ir::strided_operand* load : loads) {
        const ir::footprint own = ir::footprint_of(*load->where);
        const runs part = covering_runs(*load->where);
        hull = {std::min(hull.first, own.first), std::max(hull.last, own.last)};
        covered += part.count * part.length;
    }
    const copy& made = add_copy(context, original, type, hull);
    const bool is_whole_hull = 2 * covered > hull.last - hull.first;
    if (is_whole_hull) {
        made.move(context, covering_runs(ir::layout_of(hull)));
    }
    layouts_.reserve(work.operands.size()); // Operands point into it.
    for (ir::strided_operand& operand : work.operands) {
        // A safe load also reads the copy if it can, which saves a stream of memory.
        const ir::footprint own = ir::footprint_of(*operand.where);
        if (is_whole_hull ? reads_it(&operand) && own.first >= hull.first && own.last <= hull.last
                          : std::ranges::count(loads, &operand) != 0) {
            if (!is_whole_hull) {
                made.move(context, covering_runs(*operand.where));
            }
            point_at(made, operand);
        }
    }
    at_risk_.erase(at_risk_.begin(), others);
}

} // namespace kiln::detail::plan
