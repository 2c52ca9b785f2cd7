#include "array/graph_copier.hpp"

#include <algorithm>

namespace kiln::detail {

void graph_copier::list(node& root, bool enters_reductions) {
    positions_.clear();
    order_.clear();
    inputs_.clear();
    walker_.walk(
        root,
        [&](const node& next) {
            return (is_reduction(next.code) && !enters_reductions) ||
                   positions_.find(next.identity()) != token_map::absent;
        },
        [&](node& next) {
            std::ranges::transform(
                next.used_inputs(), inputs_.emplace_back().begin(),
                [&](const node* one) { return positions_.find(one->identity()); });
            positions_.insert(next.identity(), static_cast<int>(order_.size()));
            order_.push_back(&next);
        });
}

node_ptr graph_copier::copy_node(const char* operation, node& original, std::span<node_ptr> inputs,
                                 const shape& extents) {
    if (original.code == op::scalar) {
        // It takes the shape too, in case the graph has no other kind of leaf.
        return copy_scalar(original, extents);
    }
    if (original.code == op::buffer || original.code == op::result_buffer) {
        return node_ptr::share(&original);
    }
    node_ptr made = make_operation(operation, original.code, original.type, inputs);
    made->function = original.function;
    made->tag = original.tag;
    made->is_inherited = true;
    return made;
}

node_ptr graph_copier::substitute(node& root, std::span<const substitution> changes) {
    if (changes.empty()) {
        return node_ptr::share(&root);
    }
    // An input that has no result is unchanged.
    node_ptr changed = transform(root, true, [&](node& next, std::span<node_ptr> inputs) {
        const graph_lock lock;
        for (const substitution& one : changes) {
            if (one.old->identity() == next.identity()) {
                return one.fresh;
            }
        }
        if (std::ranges::all_of(inputs, [](const node_ptr& one) { return !one; })) {
            return node_ptr{};
        }
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            inputs[i] = inputs[i] ? inputs[i] : node_ptr::share(next.inputs[i]);
        }
        return copy_operation(next, inputs);
    });
    return changed ? changed : node_ptr::share(&root);
}

} // namespace kiln::detail
