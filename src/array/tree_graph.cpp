// From the terms of a typed expression to the run-time graph with the same value.
#include <algorithm>
#include <cstring>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/tree.hpp"

namespace kiln::detail {

namespace {

operand scalar_at(const structure& part, const tree_term* origin, const tree_term& own) {
    node* const param = node_in(own);
    ir::element_bytes bytes{};
    std::memcpy(bytes.data(), &own.bits, sizeof own.bits);
    return {.type = {part.result, true},
            .expression = param,
            .value = param != nullptr ? param->given : ir::decode(bytes, part.result),
            .term = static_cast<int>(&own - origin)};
}

/// The graph of `part`, whose terms run from `first` to `last`.
node_ptr node_at(const structure& part, const tree_term* origin, const tree_term* first,
                 const tree_term& last) {
    if (view_in(last) != nullptr) {
        return load_for(last);
    }
    if (node* const held = node_in(last); held != nullptr && held->code == op::load) {
        return node_ptr::share(held);
    }
    if (part.code == op::scalar) {
        return convert("expr", scalar_at(part, origin, last), part.result);
    }
    const op_info& info = info_of(part.code);
    const auto arity = static_cast<std::size_t>(info.arity);
    // With nothing to convert and no rule for integers, the inputs are the operation's own.
    const bool is_direct =
        is_inexact(part.computed) && part.code != op::astype && info.rule != type_rule::select &&
        std::ranges::all_of(std::span{part.inputs}.first(arity),
                            [&](const structure* one) { return one->result == part.computed; });
    std::array<node_ptr, max_arity> inputs;
    node_ptr made;
    if (is_direct) {
        for (std::size_t i = 0; i < arity; first += part.inputs[i++]->size) {
            inputs[i] = node_at(*part.inputs[i], origin, first, first[part.inputs[i]->size - 1]);
        }
        made = make_operation(info.name, part.code, part.result, std::span{inputs}.first(arity));
    } else {
        std::array<operand, max_arity> operands;
        for (std::size_t i = 0; i < arity; first += part.inputs[i++]->size) {
            const structure& input = *part.inputs[i];
            operands[i] =
                input.code == op::scalar
                    ? scalar_at(input, origin, *first)
                    : operand_owning(node_at(input, origin, first, first[input.size - 1]));
        }
        made = detail::apply(part, std::span{operands}.first(arity));
    }
    made->token = made->born.token = token_in(last);
    return made;
}

} // namespace

node_ptr graph_of(const structure& form, const tree_term* first, const tree_term& last) {
    return node_at(form, first, first, last);
}

node_ptr graph_in(const tree& expression) {
    if (expression.root.word == 0) {
        return make_load(expression.form->result, {});
    }
    if ((expression.root.bits & is_graph) != 0) {
        return node_ptr::share(node_in(expression.root));
    }
    return graph_of(*expression.form, expression.below, expression.root);
}

bool mentions(node& value, tree& expression) {
    const graph_lock lock;
    const std::uint64_t identity = graph_in(expression)->identity();
    bool is_found = false;
    graph_walker{}.search(std::array{&value}, [&](const node& next) {
        is_found = is_found || next.identity() == identity;
        return !is_found;
    });
    return is_found;
}

} // namespace kiln::detail
