// Views of arrays, and the same maps applied to expressions.
#include "front/graph_copier.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"

namespace kiln::detail {

node_ptr mapped(const operand& value, const axis_map& map) {
    const node_ptr root = convert("index", value, value.type.type);
    return graph_copier::copy("index", *root, map.shape, [&](const node& leaf) {
        const layout where = ir::apply_map(leaf.data.layout, map, ndim_of(shape_of(*root)));
        if (leaf.code == op::load) {
            return make_load(leaf.type, {leaf.data.memory, where, new_token()});
        }
        return leaf.code == op::position ? make_position(where)
                                         : make_result(node_ptr::share(leaf.inputs[0]), where);
    });
}

view_data mapped(const view_data& data, const axis_map& map) {
    return {data.memory, ir::apply_map(data.layout, map, ndim_of(data.layout.shape)), new_token(),
            data.is_copy};
}

view_data whole_view(const view_data& data) {
    return {data.memory, data.layout, new_token(), data.is_copy};
}

view_data reshaped(const operand& value, const shape& target) {
    const shape fitted = ir::fit_shape("reshape", shape_of(value), target);
    if (value.data != nullptr) {
        if (const std::optional<layout> where = ir::reshape_layout(value.data->layout, fitted)) {
            return {value.data->memory, *where, new_token(), value.data->is_copy};
        }
    }
    view_data copy = evaluate(value, value.type.type);
    copy.layout = ir::contiguous_layout(fitted);
    copy.is_copy = true;
    return copy;
}

} // namespace kiln::detail
