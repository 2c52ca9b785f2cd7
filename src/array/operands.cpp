#include "array/operands.hpp"

#include <kiln/detail/moves.hpp>

#include "array/graph_lock.hpp"
#include "array/uncounted.hpp"

namespace kiln::detail {

namespace {

using form = operand_ref::form;

/// The value of `expression` if that is an uncounted selection, or else null.
node_ptr uncounted_in(const tree& expression) {
    const graph_lock lock;
    node* const root = (expression.root.bits & is_graph) != 0 ? node_in(expression.root) : nullptr;
    return node_ptr::share(root != nullptr && root->code == op::uncounted ? root : nullptr);
}

/// A graph replays its statements on arrays, so an older name that it reads becomes one first.
/// Later writes to that name then reach the replays.
void bind_for_recording(const operand_ref& source) {
    if (source.kind == form::tree) {
        // A selection that was made in the recording must not be counted.
        const node_ptr uncounted = uncounted_in(*source.terms);
        if (source.is_temporary || (uncounted && !uncounted->born.precedes_deferral())) {
            return;
        }
    }
    view_state* const state = state_of(source);
    graph_lock lock;
    if (state != nullptr && state->is_lazy && state->born.precedes_deferral() &&
        state->element == element_rule::none && !state->value->holds_param) {
        lock.unlock();
        materialize(state);
    }
}

} // namespace

node_ptr value_in(const operand_ref& source) {
    node_ptr value = state_in(source)->value;
    enliven_temporary(source);
    return value;
}

void count_selection(tree& expression) {
    if (const node_ptr uncounted = uncounted_in(expression)) {
        node_ptr chosen = counted(*uncounted);
        const graph_lock lock;
        if (uncounted_in(expression)) {
            clear(expression);
            set_graph(expression, std::move(chosen));
        }
    }
}

operand take_operand(operand_ref source) {
    if (source.kind == form::number) {
        operand given{.type = {source.type, true}};
        given.value.type = source.type;
        given.value.bits = source.bits;
        return given;
    }
    if (source.kind == form::other) {
        return std::move(*source.resolved);
    }
    if (source.kind != form::tree && (!*source.state || is_plain(source.state->get()))) {
        return {.type = {source.type}, .data = &data_in(noted(source.state->get()))};
    }
    if (is_recording && !is_inspecting) {
        bind_for_recording(source);
    }
    const graph_lock lock;
    const view_state* const state = state_in(source);
    if (is_plain(state)) {
        return {.type = {source.type}, .data = &state->data};
    }
    const bool is_element = state != nullptr && state->element != element_rule::none;
    tree* const given = state == nullptr ? source.terms : nullptr;
    const bool gives_graph =
        given != nullptr && source.is_temporary && (given->root.bits & is_graph) != 0;
    operand value =
        operand_owning(given == nullptr ? value_in(source)
                       : gives_graph    ? node_ptr::adopt(node_in(std::exchange(given->root, {})))
                                        : graph_in(*given));
    node& root = *value.expression;
    if (given != nullptr && source.is_temporary) {
        clear(*given);
        given->sized = nullptr;
    }
    root.is_named = root.is_named || !source.is_temporary;
    if (root.code == op::load && (root.is_evaluated || (is_element && !is_recording))) {
        value.data = &root.data; // Reading it needs no program.
    }
    return value;
}

} // namespace kiln::detail
