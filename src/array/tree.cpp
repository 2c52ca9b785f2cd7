#include "array/tree.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include <kiln/detail/moves.hpp>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/view_state.hpp"
#include "ir/shape.hpp"

namespace kiln::detail {

namespace {

using form = operand_ref::form;

tree_term owning(node_ptr value, std::uint64_t bits = 0) noexcept {
    return {reinterpret_cast<std::uintptr_t>(value.detach()), bits};
}

std::span<tree_term> terms_below(const tree& expression) noexcept {
    return {expression.below, expression.form->size - 1};
}

std::uint64_t token_in(const tree_term& operation) noexcept {
    const node* const sized = node_in(operation);
    return sized != nullptr ? sized->token : operation.word / 2;
}

void set_graph(tree& empty, node_ptr graph) noexcept {
    empty.sized = graph.get();
    empty.root = owning(std::move(graph), is_graph);
}

operand owned(node_ptr value) noexcept {
    return {.type = {value->type}, .expression = value.get(), .owner = std::move(value)};
}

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
            operands[i] = input.code == op::scalar
                              ? scalar_at(input, origin, *first)
                              : owned(node_at(input, origin, first, first[input.size - 1]));
        }
        made = detail::apply(part, std::span{operands}.first(arity));
    }
    made->token = made->born.token = token_in(last);
    return made;
}

/// The value of an expression that has no state.
node_ptr graph_in(const tree& expression) {
    if (expression.root.word == 0) {
        return make_load(expression.form->result, {});
    }
    if ((expression.root.bits & is_graph) != 0) {
        return node_ptr::share(node_in(expression.root));
    }
    return graph_of(*expression.form, expression.below, expression.root);
}

/// The state that has the value of `source`, or null. It needs the graph lock for a tree.
view_state* state_in(const operand_ref& source) noexcept {
    return noted((source.kind == form::tree ? source.terms->name : source.state)->get());
}

/// The value of a state that is not plain. A temporary element gives it up.
node_ptr value_in(const operand_ref& source) {
    node_ptr value = state_in(source)->value;
    enliven_temporary(source);
    return value;
}

/// Whether the terms of `source` can be copied where `input` goes, or one load can stand for it.
bool fits(const structure& input, const operand_ref& source) noexcept {
    if (source.kind == form::other) {
        return false;
    }
    if (const view_state* const state = state_in(source)) {
        return is_plain(state) || state->value->code == op::load;
    }
    if (source.kind != form::tree || source.terms->root.word == 0) {
        return true;
    }
    const tree& given = *source.terms;
    return (given.root.bits & is_graph) != 0 ? node_in(given.root)->code == op::load
                                             : given.form == &input;
}

/// Copies or moves the terms of `source`, which has no state, to empty ones.
void transfer(const operand_ref& source, tree_term* below, tree_term& last) noexcept {
    tree& given = *source.terms;
    const auto take = [&](tree_term& from, tree_term& to) {
        to = from;
        if (source.is_temporary) {
            from.word = 0;
        } else if (node* const held = node_in(from)) {
            retain(held);
        }
    };
    if ((given.root.bits & is_graph) == 0) {
        for (tree_term& one : terms_below(given)) {
            take(one, *below++);
        }
    }
    take(given.root, last);
    if (source.is_temporary) {
        given.root.bits = 0;
        given.sized = nullptr;
    }
}

/// Fills the terms of an input that `fits`, and gives the node that has its shape.
const node* fill(const operand_ref& source, tree_term* first, tree_term& last,
                 std::uint64_t& flags) {
    const view_state* const state = state_in(source);
    if (state == nullptr && source.kind == form::tree && source.terms->root.word != 0) {
        const tree& given = *source.terms;
        const node* const sized = given.sized;
        if ((given.root.bits & is_graph) == 0) {
            flags |= source.is_temporary ? given.root.bits : has_copies;
        }
        transfer(source, first, last);
        return sized;
    }
    last = owning(state == nullptr || is_plain(state) ? make_load(source.type, data_in(state))
                                                      : value_in(source));
    return node_in(last);
}

/// The node that has the shape and the context of an operation on two values that these have. If
/// neither will do, the operation's term gets a new one.
const node* sized_for(const char* operation, const node* first, const node* second,
                      tree_term& own) {
    if (first == nullptr) {
        return second;
    }
    context_state* const context = common_context(operation, first->context, second->context);
    if (first->context == context &&
        (shape_of(*second).empty() || shape_of(*first) == shape_of(*second))) {
        return first;
    }
    shape extents = shape_of(*first);
    ir::broadcast_with(operation, extents, shape_of(*second));
    for (const node* const one : {first, second}) {
        if (one->context == context && shape_of(*one) == extents) {
            return one;
        }
    }
    node_ptr made = make_position({extents});
    made->context = context;
    const node_ptr earlier = node_ptr::adopt(node_in(own));
    own = owning(std::move(made));
    return node_in(own);
}

/// False, with nothing taken from the inputs, if the result has to be a run-time graph.
bool combine_terms(tree& result, std::initializer_list<operand_ref> inputs) {
    const structure& whole = *result.form;
    const graph_lock lock;
    tree_term* first = result.below;
    bool has_array = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const structure& input = *whole.inputs[i];
        if (input.code == op::scalar) {
            *first = scalar_term(whole, input.result, inputs.begin()[i]);
            if (node* const param = node_in(*first)) {
                retain(param);
            }
        }
        if (input.code == op::scalar ? first->word == 0 : !fits(input, inputs.begin()[i])) {
            return false;
        }
        has_array = has_array || input.code != op::scalar;
        first += input.size;
    }
    if (!has_array) {
        return false;
    }
    first = result.below;
    std::uint64_t flags = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const structure& input = *whole.inputs[i];
        if (input.code != op::scalar) {
            const node* const sized = fill(inputs.begin()[i], first, first[input.size - 1], flags);
            result.sized = sized_for(info_of(whole.code).name, result.sized, sized, result.root);
        }
        first += input.size;
    }
    result.root.bits = flags;
    return true;
}

/// A graph replays its statements on arrays, so an older name that it reads becomes one first.
/// Later writes to that name then reach the replays.
void bind_for_recording(const operand_ref& source) {
    if (source.kind == form::tree && source.is_temporary) {
        return;
    }
    view_state* const state = state_of(source);
    std::optional<graph_lock> lock{std::in_place};
    if (state != nullptr && state->is_lazy && state->born.precedes_deferral() &&
        state->element == element_rule::none && !state->value->holds_param) {
        lock.reset();
        materialize(state);
    }
}

/// Gives the empty `target` the value of `source`.
void become(tree& target, const operand_ref& source) {
    const dtype type = target.form->result;
    if (source.kind == form::tree && source.type == type &&
        (source.is_temporary || !is_recording)) {
        const graph_lock lock;
        tree& given = *source.terms;
        if (*given.name && source.is_temporary) {
            *target.name = std::move(*given.name);
            return;
        }
        if (!*given.name && (given.form == target.form || (given.root.bits & is_graph) != 0 ||
                             given.root.word == 0)) {
            target.sized = given.sized;
            if (given.root.word != 0) {
                transfer(source, target.below, target.root);
            }
            return;
        }
    }
    set_graph(target, convert("expr", to_operand(source), type));
}

} // namespace

tree_term scalar_term(const structure& whole, dtype type, const operand_ref& given) {
    scalar value;
    if (given.kind == form::number) {
        value.type = given.type;
        value.bits = given.bits;
    } else if (given.resolved->tag != nullptr) {
        return {};
    } else if (given.resolved->expression != nullptr) {
        // An integer param could leave the range of `type`.
        return {is_inexact(type) && !is_complex(given.type)
                    ? reinterpret_cast<std::uintptr_t>(given.resolved->expression)
                    : 0,
                0};
    } else {
        value = given.resolved->value;
    }
    if (is_integer(type)) {
        if (is_inexact(value.type) || ir::integer_of(value) > ir::highest_of(type) ||
            ir::integer_of(value) < (whole.code == op::pow ? 0 : ir::lowest_of(type))) {
            return {};
        }
    } else if (type == dtype::complex128) {
        return {};
    }
    tree_term made{plain_scalar, 0};
    std::memcpy(&made.bits, ir::encode(info_of(whole.code).name, value, type).data(),
                sizeof made.bits);
    return made;
}

node_ptr graph_of(const structure& form, const tree_term* first, const tree_term& last) {
    return node_at(form, first, first, last);
}

view_state* give_state(tree& expression) {
    const graph_lock lock;
    if (!*expression.name && expression.root.word != 0) {
        node_ptr value = graph_in(expression);
        // A load that stands for a whole expression is as old as that, and a slice may be older.
        const birth born{value->token, value->born.thread};
        *expression.name = hold_lazily(std::move(value), born);
        clear(expression);
    }
    return expression.name->get();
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

void clear(tree& expression) noexcept {
    std::optional<graph_lock> lock; // One for all the loads.
    const auto let_go = [&](tree_term& one) {
        if (node* const held = node_in(std::exchange(one, {}))) {
            if (!lock) {
                lock.emplace();
            }
            release(held);
        }
    };
    std::ranges::for_each(terms_below(expression), let_go);
    let_go(expression.root);
    expression.sized = nullptr;
}

tree::tree(room own, view_ref& array) noexcept : form{own.form}, below{own.below}, name{&array} {
    std::ranges::fill(terms_below(*this), tree_term{});
}

tree::tree(room own, view_ref& array, node_ptr graph) noexcept : tree{own, array} {
    set_graph(*this, std::move(graph));
}

tree::tree(room own, view_ref& array, operand_ref source) : tree{own, array} {
    become(*this, source);
}

tree::tree(room own, view_ref& array, const structure& whole,
           std::initializer_list<operand_ref> inputs)
    : tree{own, array} {
    if (&whole == form && !is_recording) {
        root.word = 2 * new_token() + 1;
        if (combine_terms(*this, inputs)) {
            return;
        }
        clear(*this);
    }
    std::array<operand, max_arity> operands;
    std::ranges::transform(inputs, operands.begin(), to_operand);
    set_graph(*this, detail::apply(whole, std::span{operands}.first(inputs.size())));
}

tree::~tree() {
    // An expression that another has taken holds nothing.
    if (root.word != 0) {
        clear(*this);
    }
}

shape shape_of(const tree& expression) noexcept {
    const graph_lock lock;
    return expression.sized != nullptr ? shape_of(*expression.sized) : shape_of(*expression.name);
}

void rebind(tree& target, operand_ref value) {
    view_ref name;
    const structure leaf{op::load, value.type, value.type, 1, 0, {}};
    tree fresh{{&leaf, nullptr}, name, value};
    clear(target);
    target.root = std::exchange(fresh.root, {});
    target.sized = fresh.sized;
    std::swap(*target.name, name);
}

operand to_operand(operand_ref source) {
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
    if (is_recording) {
        bind_for_recording(source);
    }
    const graph_lock lock;
    const view_state* const state = state_in(source);
    if (is_plain(state)) {
        return {.type = {source.type}, .data = &state->data};
    }
    const bool is_element = state != nullptr && state->element != element_rule::none;
    operand value = owned(state != nullptr ? value_in(source) : graph_in(*source.terms));
    node& root = *value.expression;
    if (state == nullptr && source.is_temporary) {
        clear(*source.terms);
    }
    root.is_named = root.is_named || !source.is_temporary;
    if (root.code == op::load && (root.is_evaluated || (is_element && !is_recording))) {
        value.data = &root.data; // Reading it needs no program.
    }
    return value;
}

} // namespace kiln::detail
