#include "plan/plan_cache.hpp"

#include <algorithm>

#include "plan/binder.hpp"

namespace kiln::detail::plan {

namespace {

/// Gives `take` each number that a plan depends on, for as long as it returns true.
template <class Take>
bool list_layouts(const ir::statement& work, const ir::target& device, const Take& take) {
    const std::int64_t alignment = offset_period(device) - 1;
    for (const ir::strided_operand& operand : work.operands) {
        const layout& where = *operand.where;
        const int ndim = ndim_of(where.shape);
        // The offset of a reduction's result is fixed in the plan, since the result lies in a
        // temporary. Of any other offset, only the alignment matters.
        const std::int64_t offset = where.offset & (operand.role == op::result ? -1 : alignment);
        if (!take(128 * offset + 4 * std::int64_t{ndim} + static_cast<int>(operand.product))) {
            return false;
        }
        for (int axis = 0; axis < ndim; ++axis) {
            if (!take(where.shape.begin()[axis]) || !take(where.strides[axis])) {
                return false;
            }
        }
    }
    return take(static_cast<std::int64_t>(destinations_read(work)));
}

} // namespace

plan_cache::entry* plan_cache::find(const context_state& context,
                                    const ir::statement& work) noexcept {
    for (std::size_t left = std::min(added_, entries_.size()), count = left; left > 0; --left) {
        entry& one = entries_[latest_];
        const std::int64_t* known = one.layouts.data();
        if (one.context == &context &&
            list_layouts(work, context.device().target,
                         [&](std::int64_t value) { return *known++ == value; })) {
            return &one;
        }
        latest_ = latest_ + 1 == count ? 0 : latest_ + 1;
    }
    return nullptr;
}

plan_cache::entry& plan_cache::add(const context_state& context, const ir::statement& work) {
    constexpr std::size_t most_entries = 8;
    entries_.resize(most_entries);
    latest_ = added_++ % most_entries;
    entry& made = entries_[latest_];
    made.context = nullptr;
    made.programs.clear();
    made.layouts.clear();
    list_layouts(work, context.device().target, [&](std::int64_t value) {
        made.layouts.push_back(value);
        return true;
    });
    return made;
}

void plan_cache::make_room_like(const entry& first) {
    if (added_ != 1) {
        return;
    }
    const statement_plan& model = first.steps;
    for (entry& one : entries_) {
        one.layouts.reserve(3 * first.layouts.size());
        one.programs.reserve(first.programs.size());
        one.steps.steps.reserve(2 * model.steps.size() + 4);
        one.steps.arguments.reserve(2 * model.arguments.size() + 8);
        one.steps.patches.reserve(2 * model.patches.size() + 2);
        one.steps.slots.reserve(model.slots.size());
    }
}

} // namespace kiln::detail::plan
