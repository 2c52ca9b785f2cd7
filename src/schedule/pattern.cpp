#include "schedule/pattern.hpp"

#include <algorithm>

namespace kiln::detail::schedule {

namespace {

std::int64_t length_of(const ir::buffer_operand& buffer) noexcept {
    return buffer.reach.last - buffer.reach.first;
}

std::size_t hash_of(const recipe& formula, const ir::statement& work) noexcept {
    auto hash = reinterpret_cast<std::uintptr_t>(&formula);
    const auto mix = [&](std::int64_t value) {
        hash = (hash ^ static_cast<std::size_t>(value)) * 0x9e3779b97f4a7c15;
    };
    for (const ir::strided_operand& operand : work.operands) {
        for (int axis = 0; axis < ndim_of(operand.where->shape); ++axis) {
            mix(operand.where->shape[axis]);
            mix(operand.where->strides[axis]);
        }
    }
    for (const ir::buffer_operand& buffer : work.buffers) {
        mix(length_of(buffer));
    }
    return hash;
}

pattern::operand from_zero(const ir::strided_operand& given) {
    pattern::operand kept{*given.where, given.type, given.role, given.product};
    kept.where.offset = 0;
    if (element_count(kept.where.shape) > 0) {
        kept.reach = ir::footprint_of(kept.where);
    }
    return kept;
}

ir::buffer_operand without_memory(const ir::buffer_operand& given) noexcept {
    return {nullptr, {0, length_of(given)}, given.type};
}

} // namespace

pattern::pattern(const recipe& its_formula, const ir::statement& work, const ir::target& device,
                 arena& memory)
    : formula{its_formula}, operands{memory.list(work.operands, from_zero)},
      buffers{memory.list(work.buffers, without_memory)},
      scalars{memory.list(work.scalars, &ir::typed_value::type)},
      extents{operands.back().where.shape}, count{element_count(extents)},
      cannot_fuse{formula.cannot_fuse}, cannot_reside{formula.cannot_reside}, memory_{memory} {
    if (std::ranges::any_of(operands, [&](const operand& one) {
            return one.role == op::store && one.where.shape != extents;
        })) {
        cannot_fuse = "its destinations have different shapes";
    }
    if (cannot_reside == nullptr) {
        steps = plan(device, false);
        cannot_reside = steps.obstacle;
    }
}

step_plan pattern::plan(const ir::target& device, bool is_staged) const {
    const auto as_strided = [](const operand& one) {
        return ir::strided_operand{nullptr, &one.where, one.type, one.role};
    };
    return plan_steps(formula, memory_.list(operands, as_strided), device, is_staged, memory_);
}

const step_plan& pattern::staged_steps(const ir::target& device) const {
    return staged_ ? *staged_ : staged_.emplace(plan(device, true));
}

bool pattern::has_layouts_of(const ir::statement& work) const noexcept {
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const layout& known = operands[i].where;
        const layout& given = *work.operands[i].where;
        const int ndim = ndim_of(known.shape);
        if (ndim != ndim_of(given.shape) || operands[i].product != work.operands[i].product) {
            return false;
        }
        for (int axis = 0; axis < ndim; ++axis) {
            if (known.shape.begin()[axis] != given.shape.begin()[axis] ||
                known.strides[axis] != given.strides[axis]) {
                return false;
            }
        }
    }
    return std::ranges::equal(buffers, work.buffers, {}, length_of, length_of);
}

const pattern& pattern_table::intern(const ir::statement& work) {
    const pattern* found = last_ != nullptr ? last_->successor : nullptr;
    if (found == nullptr || !found->matches(work)) {
        const recipe& formula = recipe_for(work);
        const std::size_t hash = hash_of(formula, work);
        const auto [first, end] = patterns_.equal_range(hash);
        const auto place = std::find_if(first, end, [&](const auto& one) {
            return &one.second->formula == &formula && one.second->has_layouts_of(work);
        });
        found =
            place != end
                ? place->second
                : patterns_.emplace(hash, &memory_.make<pattern>(formula, work, device, memory_))
                      ->second;
        if (last_ != nullptr) {
            last_->successor = found;
            last_->formula.successor = &formula;
        }
    }
    last_ = found;
    return *found;
}

const recipe& pattern_table::recipe_for(const ir::statement& work) {
    const recipe* const likely = last_ != nullptr ? last_->formula.successor : nullptr;
    if (likely != nullptr && likely->matches(work)) {
        return *likely;
    }
    const std::size_t hash = ir::hash_of(work.code);
    for (auto [next, end] = recipes_.equal_range(hash); next != end; ++next) {
        if (next->second.code == work.code) {
            return next->second;
        }
    }
    return recipes_
        .emplace(std::piecewise_construct, std::tuple{hash}, std::forward_as_tuple(work, kinds_))
        ->second;
}

} // namespace kiln::detail::schedule
