#include "array/uncounted.hpp"

#include <algorithm>

#include <kiln/detail/moves.hpp>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/tree.hpp"
#include "ir/shape.hpp"

namespace kiln::detail {

node_ptr hold_mask(const node_ptr& mask) {
    // A param could change before the count.
    if (shape_of(*mask).empty() || (mask->holds_param && !is_recording)) {
        return {};
    }
    node_ptr holder = make_operation("index", op::mask, dtype::boolean, mask);
    holder->data.layout.shape.clear();
    return holder;
}

node_ptr make_uncounted(node_ptr whole, node_ptr holder) {
    const dtype type = whole->type;
    return make_operation("index", op::uncounted, type, std::move(whole), std::move(holder));
}

bool is_uncounted(const operand& value) noexcept {
    if (value.expression == nullptr) {
        return false;
    }
    const graph_lock lock;
    return value.expression->code == op::uncounted;
}

bool has_same_mask(const operand& value, const node& holder, const shape& extents) noexcept {
    const graph_lock lock;
    return is_uncounted(value) && shape_of(*value.expression) == extents &&
           value.expression->inputs[1]->inputs[0]->identity() == holder.inputs[0]->identity();
}

operand whole_of(const operand& value) {
    return operand_owning(node_ptr::share(value.expression->inputs[0]));
}

node_ptr mask_to_reduce_under(const operand& value) {
    const graph_lock lock;
    if (!is_uncounted(value)) {
        return {};
    }
    node& holder = *value.expression->inputs[1];
    const bool suits = shape_of(*holder.inputs[0]) == shape_of(*value.expression) &&
                       !holder.source && holder.uses++ < 2;
    return suits ? node_ptr::share(holder.inputs[0]) : node_ptr{};
}

void count_if_needed(operand& value) {
    if (is_uncounted(value)) {
        value = operand_owning(counted(*value.expression));
    }
}

node_ptr apply_to_any(const structure& whole, std::span<operand> operands) {
    const auto first = std::ranges::find_if(operands, is_uncounted);
    if (first == operands.end()) {
        return detail::apply(whole, operands);
    }
    node_ptr holder = node_ptr::share(first->expression->inputs[1]);
    const shape extents = shape_of(*first->expression);
    const std::size_t other_axes = extents.size() - shape_of(*holder->inputs[0]).size();
    const auto fits = [&](const operand& one) {
        return is_uncounted(one) ? has_same_mask(one, *holder, extents)
                                 : shape_of(one).size() <= other_axes &&
                                       ir::broadcasts_to(shape_of(one), extents);
    };
    if (!std::ranges::all_of(operands, fits)) {
        std::ranges::for_each(operands, count_if_needed);
        return detail::apply(whole, operands);
    }
    for (operand& one : operands) {
        if (is_uncounted(one)) {
            one = whole_of(one);
        }
    }
    return make_uncounted(detail::apply(whole, operands), std::move(holder));
}

operand to_operand(operand_ref source) {
    operand value = take_operand(source);
    count_if_needed(value);
    return value;
}

} // namespace kiln::detail
