#include "front/graph_copier.hpp"

namespace kiln::detail {

node_ptr graph_copier::copy_node(const char* operation, node& original, const shape& extents) {
    if (original.code == op::scalar) {
        // It takes the shape too, in case the graph has no other kind of leaf.
        return copy_scalar(original, extents);
    }
    if (original.code == op::buffer || original.code == op::result_buffer) {
        return node_ptr::share(&original);
    }
    std::array<node_ptr, max_arity> inputs;
    const std::size_t arity = original.used_inputs().size();
    for (std::size_t i = 0; i < arity; ++i) {
        inputs[i] = copies_[positions_.find(original.inputs[i]->identity())];
    }
    node_ptr made =
        make_operation(operation, original.code, original.type, std::span{inputs}.first(arity));
    made->function = original.function;
    made->tag = original.tag;
    made->is_inherited = true;
    return made;
}

} // namespace kiln::detail
