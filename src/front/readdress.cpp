#include "front/readdress.hpp"

#include <vector>

#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

namespace {

/// What was shared stays shared.
class readdresser {
public:
    node_ptr run(const char* operation, node& root, const shape& result, const address_rule& rule) {
        const on_exit let_go{[this] { copies_.clear(); }};
        positions_.clear();
        walker_.walk(
            root,
            [&](const node& next) {
                // A reduction has axes of its own. The gather applies to the reading of its result.
                return is_reduction(next.code) ||
                       positions_.find(next.identity()) != token_map::absent;
            },
            [&](node& next) {
                copies_.push_back(copy(operation, next, result, rule));
                positions_.insert(next.identity(), static_cast<int>(copies_.size()) - 1);
            });
        return copies_.back();
    }

    readdresser* next_spare = nullptr;

private:
    node_ptr copy(const char* operation, node& original, const shape& result,
                  const address_rule& rule) {
        switch (original.code) {
        case op::load: {
            const node_ptr buffer = make_buffer(original.type, original.data);
            return make_operation(operation, op::gather, original.type, buffer,
                                  rule(layout_in(*buffer, original.data)));
        }
        case op::position:
            return rule(original.data.layout);
        case op::scalar:
            return copy_scalar(original, result);
        case op::result: {
            node_ptr buffer = make_operation(operation, op::result_buffer, original.type,
                                             node_ptr::share(original.inputs[0]));
            buffer->data.layout.shape = {};
            return make_operation(operation, op::gather, original.type, std::move(buffer),
                                  rule(original.data.layout));
        }
        case op::buffer:
        case op::result_buffer:
            return node_ptr::share(&original);
        default:
            return copy_operation(operation, original);
        }
    }

    node_ptr copy_operation(const char* operation, const node& original) {
        std::array<node_ptr, max_arity> inputs;
        const std::size_t arity = original.used_inputs().size();
        for (std::size_t i = 0; i < arity; ++i) {
            inputs[i] = copies_[positions_.find(original.inputs[i]->identity())];
        }
        node_ptr made =
            make_operation(operation, original.code, original.type, std::span{inputs}.first(arity));
        made->tag = original.tag;
        return made;
    }

    graph_walker walker_;
    token_map positions_;
    std::vector<node_ptr> copies_;
};

} // namespace

node_ptr readdress(const char* operation, node& source, const shape& result,
                   const address_rule& rule) {
    return recycler<readdresser, 1>::borrow()->run(operation, source, result, rule);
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
