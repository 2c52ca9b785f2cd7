// Views of arrays, and the same maps applied to expressions.
#include <kiln/matrices.hpp>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/graph_copier.hpp"
#include "array/reuse.hpp"
#include "array/view_state.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

shape without_last_axis(const shape& extents) {
    return std::span{extents.begin(), extents.size() - 1};
}

/// With `as_diagonal`, it walks the last two axes of the map at once.
layout moved_by(const axis_map& map, bool as_diagonal, const layout& where, int source_ndim) {
    layout result = ir::apply_map(where, map, source_ndim);
    if (as_diagonal) {
        const int last = ndim_of(result.shape) - 1;
        result.strides[last - 1] += result.strides[last];
        result.shape = without_last_axis(result.shape);
    }
    return result;
}

node_ptr mapped_graph(node& root, const axis_map& map, bool as_diagonal) {
    return graph_copier::copy("index", root, as_diagonal ? without_last_axis(map.shape) : map.shape,
                              [&](const node& leaf) {
                                  const layout where = moved_by(map, as_diagonal, leaf.data.layout,
                                                                ndim_of(shape_of(root)));
                                  if (leaf.code == op::load) {
                                      return make_load(leaf, where);
                                  }
                                  return leaf.code == op::position
                                             ? make_position(where)
                                             : make_result(node_ptr::share(leaf.inputs[0]), where);
                              });
}

/// The state that a view of `source` joins, and its graph if it is lazy or an element.
struct view_source {
    explicit view_source(const operand_ref& source) {
        enliven_temporary(source);
        state = state_of(source);
        if (state != nullptr && !is_plain(state)) {
            operand_ref named = source;
            named.is_temporary = false;
            graph = to_operand(named).owner;
            // A `view<T>` parameter may be bound to an element that has no name.
            is_named_element =
                state->element != element_rule::none &&
                (state->element != element_rule::by_type || source.kind != operand_ref::form::view);
        }
    }

    [[nodiscard]] view_ref add(const layout& part, node_ptr value) const {
        view_ref made = add_view(state, part, std::move(value));
        if (is_named_element) {
            made->element = element_rule::never;
        }
        return made;
    }

    [[nodiscard]] const layout& where() const noexcept { return data_in(state).layout; }

    view_state* state;
    node_ptr graph;
    bool is_named_element = false;
};

} // namespace

node_ptr mapped(const operand& value, const axis_map& map) {
    return mapped_graph(*convert("index", value, value.type.type), map, false);
}

node_ptr sliced(const operand& value, const axis_map& map, bool as_diagonal) {
    const node_ptr source = ready_to_shift(*convert("index", value, value.type.type));
    node_ptr part = mapped_graph(*source, map, as_diagonal);
    count_shift(*part, *source);
    return part;
}

view_data mapped(const view_data& data, const axis_map& map) {
    return {data.memory, ir::apply_map(data.layout, map, ndim_of(data.layout.shape)), new_token(),
            data.is_copy};
}

view_data diagonal_of(const view_data& data, const axis_map& square) {
    return {data.memory, moved_by(square, true, data.layout, ndim_of(data.layout.shape)),
            new_token(), data.is_copy};
}

view_data whole_view(const view_data& data) {
    return {data.memory, data.layout, new_token(), data.is_copy};
}

view_ref viewed(operand_ref source, const axis_map& map, bool as_diagonal) {
    const view_source from{source};
    return from.add(moved_by(map, as_diagonal, from.where(), ndim_of(from.where().shape)),
                    from.graph ? sliced(operand_of(from.graph), map, as_diagonal) : node_ptr{});
}

view_ref indexed(operand_ref source, std::span<const subscript> index, bool is_literal) {
    // One for each thread, since clearing a new layout would cost more than the indexing.
    static constinit thread_local layout where;
    view_ref made;
    if (source.kind != operand_ref::form::tree && is_plain(source.state->get())) {
        view_state& array = *noted(source.state->get());
        where.shape.clear();
        apply_index(array.data.layout, index, where);
        made = view_in_ring(array, where);
    } else {
        const view_source from{source};
        node_ptr value;
        if (from.graph) {
            value = sliced(operand_of(from.graph), index_map(from.where().shape, index));
        }
        where.shape.clear();
        apply_index(from.where(), index, where);
        made = from.add(where, std::move(value));
    }
    if (where.shape.empty() && are_positions(index)) {
        make_element(*made, source.type,
                     is_literal ? element_rule::needs_no_name : element_rule::by_type);
    }
    return made;
}

view_ref whole_view(operand_ref source) {
    if (source.kind == operand_ref::form::other) {
        return hold_lazily(to_operand(source).owner, birth::now());
    }
    const view_source from{source};
    view_ref made = from.add(from.where(), from.graph);
    if (source.kind == operand_ref::form::view || source.kind == operand_ref::form::indexed) {
        made->data.token = data_in(from.state).token; // A copy of a view is the same operand.
    }
    return made;
}

view_data reshaped(const operand& value, const shape& target) {
    const shape fitted = ir::fit_shape("reshape", shape_of(value), target);
    if (value.expression == nullptr && value.data != nullptr) {
        if (const std::optional<layout> where = ir::reshape_layout(value.data->layout, fitted)) {
            return {value.data->memory, *where, new_token(), value.data->is_copy};
        }
    }
    view_data copy = evaluate(value, value.type.type);
    copy.layout = ir::contiguous_layout(fitted);
    copy.is_copy = true;
    return copy;
}

view_ref reshaped(operand_ref source, const shape& target, bool may_copy) {
    if (source.kind == operand_ref::form::other ||
        (source.kind == operand_ref::form::tree && source.is_temporary)) {
        const operand value = to_operand(source);
        const shape fitted = ir::fit_shape("reshape", shape_of(value), target);
        view_data result = evaluate(value, source.type);
        result.layout = ir::contiguous_layout(fitted);
        return hold(std::move(result));
    }
    const view_source from{source};
    const shape fitted = ir::fit_shape("reshape", from.where().shape, target);
    const std::optional<layout> where = ir::reshape_layout(from.where(), fitted);
    // Evaluating an expression for good would fix the value of a param in it.
    if (where && (!from.graph || (from.state->element == element_rule::none &&
                                  !(may_copy && from.graph->holds_param)))) {
        materialize(from.state);
        return add_view(from.state, *where, {});
    }
    if (!may_copy) {
        fail<value_error>("reshape: the strides of this view of shape ", from.where().shape,
                          " cannot give shape ", fitted, " without a copy");
    }
    return hold(reshaped(to_operand(source), fitted));
}

} // namespace kiln::detail
