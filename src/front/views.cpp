// Views of arrays, and the same maps applied to expressions.
#include "front/node.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

namespace {

/// Copies a graph with a map applied to its leaves. What was shared stays shared.
class remapper {
public:
    node_ptr remap(node& root, const axis_map& map) {
        const on_exit let_go{[this] { copies_.clear(); }};
        positions_.clear();
        const int source_ndim = ndim_of(shape_of(root));
        walker_.walk(
            root,
            [&](const node& next) {
                // A reduction has axes of its own. The map applies to the reading of its result.
                return is_reduction(next.code) ||
                       positions_.find(next.identity()) != token_map::absent;
            },
            [&](node& next) {
                copies_.push_back(copy(next, map, source_ndim));
                positions_.insert(next.identity(), static_cast<int>(copies_.size()) - 1);
            });
        return copies_.back();
    }

    remapper* next_spare = nullptr;

private:
    node_ptr copy(node& original, const axis_map& map, int source_ndim) {
        if (original.code == op::load) {
            return make_load(original.type,
                             {original.data.memory,
                              ir::apply_map(original.data.layout, map, source_ndim), new_token()});
        }
        if (original.code == op::position) {
            return make_position(ir::apply_map(original.data.layout, map, source_ndim));
        }
        if (original.code == op::result) {
            return make_result(node_ptr::share(original.inputs[0]),
                               ir::apply_map(original.data.layout, map, source_ndim));
        }
        if (original.code == op::scalar) {
            // It takes the shape too, in case the graph has no other kind of leaf.
            return copy_scalar(original, map.shape);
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
            make_operation("index", original.code, original.type, std::span{inputs}.first(arity));
        made->tag = original.tag;
        return made;
    }

    graph_walker walker_;
    token_map positions_;
    std::vector<node_ptr> copies_;
};

} // namespace

node_ptr mapped(const operand& value, const axis_map& map) {
    return recycler<remapper, 1>::borrow()->remap(*convert("index", value, value.type.type), map);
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
