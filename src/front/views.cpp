// Views of arrays, and the same maps applied to expressions.
#include <kiln/matrices.hpp>

#include "front/graph_copier.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"

namespace kiln::detail {

namespace {

/// A copy of `value` of shape `extents`, with the layout that `change` makes of each leaf's.
template <class Change>
node_ptr with_layouts(const operand& value, const shape& extents, const Change& change) {
    const node_ptr root = convert("index", value, value.type.type);
    return graph_copier::copy("index", *root, extents, [&](const node& leaf) {
        const layout where = change(leaf.data.layout);
        if (leaf.code == op::load) {
            node_ptr part = make_load(leaf.type, {leaf.data.memory, where, new_token()});
            part->made_at = leaf.made_at;
            return part;
        }
        return leaf.code == op::position ? make_position(where)
                                         : make_result(node_ptr::share(leaf.inputs[0]), where);
    });
}

shape without_last_axis(const shape& extents) {
    return std::span{extents.begin(), extents.size() - 1};
}

/// Walks the last two axes of `square` at once.
layout along_diagonal(layout square) {
    const int last = ndim_of(square.shape) - 1;
    square.strides[last - 1] += square.strides[last];
    square.shape = without_last_axis(square.shape);
    return square;
}

} // namespace

node_ptr mapped(const operand& value, const axis_map& map) {
    return with_layouts(value, map.shape, [&](const layout& where) {
        return ir::apply_map(where, map, ndim_of(shape_of(value)));
    });
}

node_ptr diagonal_of(const operand& value, const axis_map& square) {
    return with_layouts(value, without_last_axis(square.shape), [&](const layout& where) {
        return along_diagonal(ir::apply_map(where, square, ndim_of(shape_of(value))));
    });
}

view_data diagonal_of(const view_data& data, const axis_map& square) {
    view_data part = mapped(data, square);
    part.layout = along_diagonal(part.layout);
    return part;
}

view_data mapped(const view_data& data, const axis_map& map) {
    return {data.memory, ir::apply_map(data.layout, map, ndim_of(data.layout.shape)), new_token(),
            data.is_copy};
}

view_data indexed(const view_data& data, std::span<const subscript> index) {
    static constexpr layout one_element{};
    view_data part{data.memory, one_element, new_token(), data.is_copy};
    apply_index(data.layout, index, part.layout);
    return part;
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
