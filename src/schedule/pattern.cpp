#include "schedule/pattern.hpp"

#include <algorithm>
#include <cstring>

namespace kiln::detail::schedule {

namespace {

std::int64_t length_of(const ir::buffer_operand& buffer) noexcept {
    return buffer.reach.last - buffer.reach.first;
}

std::size_t hash_of_layouts(const ir::statement& work, std::size_t hash) noexcept {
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

} // namespace

pattern::pattern(const recipe& its_formula, const ir::statement& work, const ir::target& device)
    : formula{its_formula}, extents{work.operands.back().where->shape},
      count{element_count(extents)}, cannot_fuse{formula.cannot_fuse},
      cannot_reside{formula.cannot_reside} {
    operands.reserve(work.operands.size());
    for (const ir::strided_operand& given : work.operands) {
        operand& kept =
            operands.emplace_back(operand{*given.where, given.type, given.role, given.product});
        kept.where.offset = 0;
        if (element_count(kept.where.shape) > 0) {
            kept.reach = ir::footprint_of(kept.where);
        }
        if (given.role == op::store && kept.where.shape != extents) {
            cannot_fuse = "its destinations have different shapes";
        }
    }
    for (const ir::buffer_operand& buffer : work.buffers) {
        buffers.push_back({nullptr, {0, length_of(buffer)}, buffer.type});
    }
    for (const ir::typed_value& value : work.scalars) {
        scalars.push_back(value.type);
    }
    for (operand& one : operands) {
        one.spread.shape = extents;
        for (int axis = 0; cannot_fuse == nullptr && axis < ndim_of(extents); ++axis) {
            one.spread.strides[axis] = ir::broadcast_stride(one.where, axis, ndim_of(extents));
        }
    }
    if (cannot_reside == nullptr) {
        steps = plan(device, false);
        cannot_reside = steps.obstacle;
    }
}

step_plan pattern::plan(const ir::target& device, bool is_staged) const {
    std::vector<ir::strided_operand> from_zero;
    from_zero.reserve(operands.size());
    for (const operand& one : operands) {
        from_zero.push_back({nullptr, &one.where, one.type, one.role});
    }
    return plan_steps(formula, from_zero, device, is_staged);
}

const step_plan& pattern::staged_steps(const ir::target& device) const {
    return staged_ ? *staged_ : staged_.emplace(plan(device, true));
}

bool pattern::matches(const ir::statement& work) const noexcept {
    if (work.formula_number == 0 || work.formula_number != formula.last_number) {
        const std::vector<ir::instruction>& own = formula.code.instructions;
        if (own.size() != work.code.instructions.size() ||
            std::memcmp(own.data(), work.code.instructions.data(), std::span{own}.size_bytes()) !=
                0 ||
            formula.code.tags != work.code.tags) {
            return false;
        }
        formula.last_number = work.formula_number;
    }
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
        const std::size_t code_hash = ir::hash_of(work.code);
        const std::size_t hash = hash_of_layouts(work, code_hash);
        const auto [first, end] = patterns_.equal_range(hash);
        auto place =
            std::find_if(first, end, [&](const auto& one) { return one.second.matches(work); });
        if (place == end) {
            place =
                patterns_.emplace(std::piecewise_construct, std::tuple{hash},
                                  std::forward_as_tuple(recipe_for(work, code_hash), work, device));
        }
        found = &place->second;
        if (last_ != nullptr) {
            last_->successor = found;
        }
    }
    last_ = found;
    return *found;
}

const recipe& pattern_table::recipe_for(const ir::statement& work, std::size_t hash) {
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
