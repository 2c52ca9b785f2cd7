#include "ops/indexing/readdress.hpp"

#include "array/graph_copier.hpp"
#include "array/reuse.hpp"

namespace kiln::detail {

node_ptr readdress(const char* operation, node& source, const shape& result,
                   const address_rule& rule) {
    const node_ptr ready = ready_to_shift(source);
    node_ptr copy = graph_copier::copy(operation, *ready, result, [&](const node& leaf) {
        if (leaf.code == op::position) {
            return rule(leaf.data.layout);
        }
        if (leaf.code == op::load) {
            const node_ptr buffer = make_buffer(leaf);
            return make_operation(operation, op::gather, leaf.type, buffer,
                                  rule(layout_in(*buffer, leaf.data)));
        }
        node_ptr buffer = make_operation(operation, op::result_buffer, leaf.type,
                                         node_ptr::share(leaf.inputs[0]));
        buffer->data.layout.shape = {};
        return make_operation(operation, op::gather, leaf.type, std::move(buffer),
                              rule(leaf.data.layout));
    });
    count_shift(*copy, *ready);
    return copy;
}

node_ptr add_if_negative(const char* operation, node_ptr address, node_ptr test,
                         std::int64_t distance) {
    return make_operation(operation, op::wrap_around, dtype::int64, std::move(address),
                          std::move(test), make_scalar(operation, scalar{distance}, dtype::int64));
}

layout layout_in(const node& buffer, const view_data& data) {
    layout where = data.layout;
    where.offset -= buffer.reach.first;
    return where;
}

} // namespace kiln::detail
