#include "plan/snapshots.hpp"

#include <algorithm>

#include "ir/layout.hpp"
#include "plan/overlap.hpp"

namespace kiln::detail::plan {

namespace {

bool is_at_risk(const ir::strided_operand& load, const ir::statement& work, bool one_kernel) {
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
        const bool is_in_place = one_kernel && load.type == store->type &&
                                 ir::same_elements(*load.where, *store->where, store->where->shape);
        if (!is_in_place && plan::may_overlap(*load.where, load.type, *store->where, store->type)) {
            return true;
        }
    }
    return false;
}

} // namespace

void snapshots::protect(context_state& context, ir::statement& work, bool one_kernel) {
    for (int slot = 0; slot < std::ssize(work.buffers); ++slot) {
        ir::buffer_operand& buffer = work.buffers[slot];
        const layout where = ir::layout_of(buffer.reach);
        if (slot != work.code.scattered_buffer() &&
            is_at_risk({buffer.memory, &where, buffer.type, op::load}, work, false) &&
            !try_store_aside(context, work, buffer)) {
            copy_buffer(context, buffer);
        }
    }
    for (const ir::strided_operand& operand : work.operands) {
        if (operand.role == op::load && is_at_risk(operand, work, one_kernel)) {
            at_risk_.push_back(&operand);
        }
    }
    layouts_.reserve(at_risk_.empty() ? 0 : work.operands.size()); // Operands will point into it.
    while (!at_risk_.empty()) {
        copy_storage(context, work, at_risk_.front()->memory);
    }
}

void snapshots::write_back(context_state& context) {
    if (aside_) {
        context.stream().copy(*aside_->memory, *aside_->destination, aside_->way_back);
    }
}

void snapshots::clear() noexcept {
    aside_.reset();
    at_risk_.clear();
    copies_.clear();
    layouts_.clear();
}

bool snapshots::try_store_aside(context_state& context, ir::statement& work,
                                const ir::buffer_operand& buffer) {
    if (std::ranges::count(work.operands, op::store, &ir::strided_operand::role) != 1) {
        return false;
    }
    ir::strided_operand& store = work.operands.back();
    const std::int64_t count = element_count(store.where->shape);
    const plan::runs runs = plan::covering_runs(*store.where);
    if (runs.count * runs.length != count || 2 * count > buffer.reach.last - buffer.reach.first) {
        return false;
    }
    const auto bytes = [&](std::int64_t elements) {
        return static_cast<std::uint64_t>(elements * size_of(store.type));
    };
    const std::int64_t span = (runs.count - 1) * runs.pitch + runs.length;
    aside_ = {context.allocate("assign", bytes(span)),
              *store.where,
              store.memory,
              {0, bytes(runs.first), bytes(runs.length), static_cast<std::uint64_t>(runs.count),
               bytes(runs.pitch)}};
    aside_->where.offset -= runs.first;
    store.memory = aside_->memory.get();
    store.where = &aside_->where;
    return true;
}

void snapshots::copy_buffer(context_state& context, ir::buffer_operand& buffer) {
    const auto [first, last] = buffer.reach;
    const auto size = static_cast<std::uint64_t>(size_of(buffer.type));
    const auto bytes = static_cast<std::uint64_t>(last - first + 1) * size;
    storage& copy = *copies_.emplace_back(context.allocate("assign", bytes));
    context.stream().copy(*buffer.memory, copy,
                         {static_cast<std::uint64_t>(first) * size, 0, bytes});
    buffer.memory = &copy;
    buffer.reach = {0, last - first};
}

void snapshots::copy_storage(context_state& context, ir::statement& work, const storage* original) {
    // Views of a foreign buffer may differ in type, and each type then gets a copy of its own.
    const auto reads_it = [original, type = at_risk_.front()->type](const auto* load) {
        return load->memory == original && load->type == type;
    };
    const auto others = std::partition(at_risk_.begin(), at_risk_.end(), reads_it);
    const std::span loads{at_risk_.begin(), others};

    ir::footprint hull = ir::footprint_of(*loads.front()->where);
    std::int64_t covered = 0;
    for (const ir::strided_operand* load : loads) {
        const ir::footprint own = ir::footprint_of(*load->where);
        const plan::runs runs = plan::covering_runs(*load->where);
        hull = {std::min(hull.first, own.first), std::max(hull.last, own.last)};
        covered += runs.count * runs.length;
    }
    const std::int64_t span = hull.last - hull.first + 1;
    // Starting on a round element keeps each operand as aligned as it was.
    const std::int64_t origin = round_down(hull.first, 128);
    const auto bytes = [size = size_of(loads.front()->type)](std::int64_t count) {
        return static_cast<std::uint64_t>(count * size);
    };
    storage& copy =
        *copies_.emplace_back(context.allocate("assign", bytes(hull.last + 1 - origin)));
    const auto copy_runs = [&](const plan::runs& runs) {
        context.stream().copy(*original, copy,
                             {bytes(runs.first), bytes(runs.first - origin), bytes(runs.length),
                              static_cast<std::uint64_t>(runs.count), bytes(runs.pitch)});
    };

    const bool whole_hull = 2 * covered >= span;
    if (whole_hull) {
        copy_runs({hull.first, span, 1, span});
    }
    for (ir::strided_operand& operand : work.operands) {
        if (operand.role != op::load || !reads_it(&operand)) {
            continue;
        }
        // A safe load also reads the copy if it can, which saves a stream of memory.
        const ir::footprint own = ir::footprint_of(*operand.where);
        if (whole_hull ? own.first < hull.first || own.last > hull.last
                       : std::ranges::count(loads, &operand) == 0) {
            continue;
        }
        if (!whole_hull) {
            copy_runs(plan::covering_runs(*operand.where));
        }
        layout& moved = layouts_.emplace_back(*operand.where);
        moved.offset -= origin;
        operand.memory = &copy;
        operand.where = &moved;
    }
    at_risk_.erase(at_risk_.begin(), others);
}

} // namespace kiln::detail::plan
