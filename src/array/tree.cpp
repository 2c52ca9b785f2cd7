#include "array/tree.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <kiln/detail/moves.hpp>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/operands.hpp"
#include "array/uncounted.hpp"
#include "array/view_state.hpp"
#include "ir/shape.hpp"
#include "support/counted.hpp"

namespace kiln::detail {

namespace {

using form = operand_ref::form;

std::span<tree_term> terms_below(const tree& expression) noexcept {
    return {expression.below, expression.form->size - 1};
}

/// The thread that has made all the leaves which are views.
constinit const void* thread_of_views = nullptr;

// These two need the graph lock.
[[gnu::always_inline]] inline void list_views(tree& holder) noexcept {
    if (!std::exchange(holder.has_views, true)) {
        holder.previous = nullptr;
        holder.next = trees_with_views.load(std::memory_order_relaxed);
        if (holder.next != nullptr) {
            holder.next->previous = &holder;
        }
        trees_with_views.store(&holder, std::memory_order_release);
    }
}

[[gnu::always_inline]] inline void unlist_views(tree& holder) noexcept {
    if (std::exchange(holder.has_views, false)) {
        if (holder.next != nullptr) {
            holder.next->previous = holder.previous;
        }
        if (holder.previous != nullptr) {
            holder.previous->next = holder.next;
        } else {
            trees_with_views.store(holder.next, std::memory_order_release);
        }
    }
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

/// Copies or moves the terms of `given`, which has no state, into `holder`.
[[gnu::always_inline]] inline void transfer(tree& given, bool moves, tree& holder, tree_term* below,
                                            tree_term& last) noexcept {
    const std::span terms =
        (given.root.bits & is_graph) == 0 ? terms_below(given) : std::span<tree_term>{};
    for (const tree_term& one : terms) {
        *below++ = {one.word, one.bits};
    }
    last = given.root;
    if (given.has_views) {
        list_views(holder);
    }
    if (moves) {
        unlist_views(given);
        given.root = {};
        given.sized = nullptr;
        return;
    }
    const auto share = [](const tree_term& one) {
        if (node* const held = node_in(one)) {
            retain(held);
        } else if (view_state* const viewed = view_in(one)) {
            retain(viewed);
        }
    };
    std::ranges::for_each(terms, share);
    share(last);
}

/// Gives `result` the shape of an operation on its operands so far, and one more of this `shape`.
void broadcast(tree& result, const view_data& next, context_state* context) {
    const char* const name = info_of(result.form->code).name;
    result.context = common_context(name, result.context, context);
    shape extents = result.sized->layout.shape;
    ir::broadcast_with(name, extents, next.layout.shape);
    if (extents == next.layout.shape) {
        result.sized = &next;
    } else if (extents != result.sized->layout.shape) {
        node_ptr made = make_position({extents});
        const node_ptr earlier = node_ptr::adopt(node_in(result.root));
        result.sized = &made->data;
        result.root = owning(std::move(made), result.root.bits);
    }
}

/// Makes `last` a leaf that refers to a plain view. It needs the graph lock, of a thread that is
/// alone.
[[gnu::always_inline]] inline void take_view(tree& result, view_state& state, dtype type,
                                             tree_term& last) noexcept {
    state.references.store(state.references.load(std::memory_order_relaxed) + 1,
                           std::memory_order_relaxed);
    last = {reinterpret_cast<std::uintptr_t>(&state) + 2,
            token_in(result.root) << 8 | static_cast<std::uint64_t>(type)};
    thread_of_views = this_thread_key();
    list_views(result);
}

/// The elements of a plain view or of an unnamed tree of this `part`, which give its shape; or
/// null.
[[gnu::always_inline]] inline const view_data* simple_input(const structure& part,
                                                            const operand_ref& source) noexcept {
    if (source.kind == form::tree) {
        const tree& given = *source.terms;
        return source.is_temporary && given.form == &part && !*given.name &&
                       (given.root.bits & is_graph) == 0
                   ? given.sized
                   : nullptr;
    }
    const view_state* const state = source.kind != form::other ? source.state->get() : nullptr;
    return part.size == 1 && is_plain(state) ? &state->data : nullptr;
}

/// The usual operator, in a straight line: numbers, plain views and unnamed trees, of one shape and
/// one context. False, with nothing taken, for any other.
template <std::size_t Arity>
[[gnu::always_inline]] inline bool combine_simply(tree& result, const operand_ref* inputs) {
    const structure& whole = *result.form;
    const graph_lock lock;
    const view_data* sized = nullptr;
    tree_term* first = result.below;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < Arity; first += whole.inputs[i++]->size) {
        if (inputs[i].kind == form::number) {
            *first = scalar_term(whole, whole.inputs[i]->result, inputs[i]);
            if (first->word == 0) {
                return false;
            }
            continue;
        }
        const view_data* const own = simple_input(*whole.inputs[i], inputs[i]);
        if (own == nullptr || !own->memory ||
            own->memory->usage.is_mapped_for_writing.load(std::memory_order_relaxed) ||
            (sized != nullptr && (own->memory->owner != sized->memory->owner ||
                                  own->layout.shape != sized->layout.shape))) {
            return false;
        }
        sized = own;
    }
    if (sized == nullptr || !lock.is_solo()) {
        return false;
    }
    result.sized = sized;
    result.context = owner_of(sized->memory.get());
    result.root.word = 2 * new_token() + 1;
    first = result.below;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < Arity; first += whole.inputs[i++]->size) {
        if (inputs[i].kind == form::tree) {
            result.root.bits |= inputs[i].terms->root.bits;
            transfer(*inputs[i].terms, true, result, first, first[whole.inputs[i]->size - 1]);
        } else if (inputs[i].kind != form::number) {
            take_view(result, **inputs[i].state, inputs[i].type, *first);
        }
    }
    return true;
}

/// Fills the terms of an input that `fits`.
void fill(tree& result, const operand_ref& source, tree_term* first, tree_term& last,
          bool may_hold_views) {
    view_state* const state = state_in(source);
    const view_data* sized = nullptr;
    context_state* context = nullptr;
    if (may_hold_views && is_plain(state) && state->data.memory) {
        check_readable(*state->data.memory);
        take_view(result, *state, source.type, last);
        sized = &state->data;
        context = owner_of(sized->memory.get());
    } else if (state == nullptr && source.kind == form::tree && source.terms->root.word != 0) {
        const tree& given = *source.terms;
        sized = given.sized;
        context = given.context;
        if ((given.root.bits & is_graph) == 0) {
            result.root.bits |= source.is_temporary ? given.root.bits : has_copies;
        }
        transfer(*source.terms, source.is_temporary, result, first, last);
    } else {
        last = owning(state == nullptr || is_plain(state) ? make_load(source.type, data_in(state))
                                                          : value_in(source));
        sized = &node_in(last)->data;
        context = node_in(last)->context;
    }
    if (result.sized == nullptr) {
        result.sized = sized;
        result.context = context;
    } else if (context != result.context || sized->layout.shape != result.sized->layout.shape) {
        broadcast(result, *sized, context);
    }
}

/// False, with nothing taken from the inputs, if the result has to be a run-time graph.
bool combine_terms(tree& result, std::initializer_list<operand_ref> inputs) {
    const structure& whole = *result.form;
    const graph_lock lock;
    tree_term* first = result.below;
    bool has_array = false;
    for (const structure* const* input = whole.inputs.data(); const operand_ref& one : inputs) {
        const structure& part = **input++;
        if (part.code == op::scalar) {
            *first = scalar_term(whole, part.result, one);
            if (node* const param = node_in(*first)) {
                retain(param);
            }
        }
        if (part.code == op::scalar ? first->word == 0 : !fits(part, one)) {
            return false;
        }
        has_array = has_array || part.code != op::scalar;
        first += part.size;
    }
    first = result.below;
    for (const structure* const* input = whole.inputs.data(); const operand_ref& one : inputs) {
        const structure& part = **input++;
        if (part.code != op::scalar) {
            fill(result, one, first, first[part.size - 1], lock.is_solo());
        }
        first += part.size;
    }
    return has_array;
}

[[gnu::noinline]] void combine(tree& result, const structure& whole,
                               std::initializer_list<operand_ref> inputs, bool is_typed) {
    const auto is_long_graph = [](const operand_ref& one) {
        const graph_lock lock;
        return one.kind == form::tree && (one.terms->root.bits & is_graph) != 0 &&
               node_in(one.terms->root)->code != op::load;
    };
    if (is_typed && std::ranges::none_of(inputs, is_long_graph)) {
        std::ranges::fill(terms_below(result), tree_term{});
        result.root.word = 2 * new_token() + 1;
        if (combine_terms(result, inputs)) {
            return;
        }
        clear(result);
    }
    const operand_ref* const given = inputs.begin();
    const auto apply_to = [&](const auto&... refs) {
        std::array operands{take_operand(refs)...};
        set_graph(result, apply_to_any(whole, operands));
    };
    if (inputs.size() == 1) {
        apply_to(given[0]);
    } else if (inputs.size() == 2) {
        apply_to(given[0], given[1]);
    } else {
        apply_to(given[0], given[1], given[2]);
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
            target.context = given.context;
            if (given.root.word != 0) {
                transfer(given, source.is_temporary, target, target.below, target.root);
                const bool is_copy = !source.is_temporary && (target.root.bits & is_graph) == 0;
                target.root.bits |= is_copy ? has_copies : 0;
            }
            return;
        }
    }
    operand value = take_operand(source);
    if (value.type.type != type) {
        count_if_needed(value);
    }
    set_graph(target, convert("expr", value, type));
}

} // namespace

tree_term scalar_term(const structure& whole, dtype type, const operand_ref& given) {
    scalar value;
    if (given.kind == form::number) {
        value.type = given.type;
        value.bits = given.bits;
        // The usual case is spelled out, since `encode` costs more than the rest of an operator.
        if (type == dtype::float32) {
            return {plain_scalar,
                    std::bit_cast<std::uint32_t>(static_cast<float>(ir::real_of(value)))};
        }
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

node_ptr load_for(const tree_term& leaf) {
    node_ptr made = make_load(static_cast<dtype>(leaf.bits % 256), view_in(leaf)->data);
    made->born = {leaf.bits >> 8, thread_of_views};
    return made;
}

void make_loads_now(const tree* spared) {
    const graph_lock lock;
    for (tree* next = trees_with_views; next != nullptr;) {
        tree& holder = *std::exchange(next, next->next);
        if (&holder == spared) {
            continue;
        }
        for (tree_term& one : terms_below(holder)) {
            if (view_in(one) != nullptr) {
                node_ptr load = load_for(one);
                const view_ref viewed = view_ref::adopt(view_in(one));
                holder.sized = holder.sized == &viewed->data ? &load->data : holder.sized;
                one = owning(std::move(load));
            }
        }
        unlist_views(holder);
    }
}

view_state* give_state(tree& expression) {
    count_selection(expression);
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

void clear(tree& expression) noexcept {
    if (expression.root.word == 0) {
        return;
    }
    if ((expression.root.bits & is_graph) != 0) {
        expression.sized = nullptr;
        release(node_in(std::exchange(expression.root, {})));
        return;
    }
    // A view may be the last to hold its storage, which must not be released under the lock.
    std::array<view_state*, longest_tree> views; // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::size_t view_count = 0;
    {
        const graph_lock lock;
        unlist_views(expression);
        for (const tree_term& one : terms_below(expression)) {
            if (one.word % 2 != 0 || one.word == 0) {
                continue;
            }
            if (view_state* const viewed = view_in(one)) {
                views[view_count++] = viewed;
            } else {
                release(node_in(one));
            }
        }
        if (node* const held = node_in(std::exchange(expression.root, {}))) {
            release(held);
        }
        expression.sized = nullptr;
    }
    for (view_state* const viewed : std::span{views}.first(view_count)) {
        release(viewed);
    }
}

tree::tree(room own, view_ref& array) noexcept : form{own.form}, below{own.below}, name{&array} {}

tree::tree(room own, view_ref& array, node_ptr graph) noexcept : tree{own, array} {
    set_graph(*this, std::move(graph));
}

tree::tree(room own, view_ref& array, operand_ref source) : tree{own, array} {
    become(*this, source);
}

tree::tree(room own, view_ref& array, const structure& whole,
           std::initializer_list<operand_ref> inputs)
    : tree{own, array} {
    const bool is_typed = &whole == form && !is_recording;
    if (!is_typed || inputs.size() > 2 ||
        !(inputs.size() == 2 ? combine_simply<2>(*this, inputs.begin())
                             : combine_simply<1>(*this, inputs.begin()))) {
        combine(*this, whole, inputs, is_typed);
    }
}

tree::~tree() {
    // An expression that another has taken holds nothing.
    if (root.word != 0) {
        clear(*this);
    }
}

shape shape_of(tree& expression) {
    count_selection(expression);
    const graph_lock lock;
    return expression.sized != nullptr ? expression.sized->layout.shape
                                       : shape_of(*expression.name);
}

void rebind(tree& target, operand_ref value) {
    view_ref name;
    const structure leaf{op::load, value.type, value.type, 1, 0, {}};
    tree fresh{{&leaf, nullptr}, name, value};
    clear(target);
    target.root = std::exchange(fresh.root, {});
    target.sized = fresh.sized;
    target.context = fresh.context;
    std::swap(*target.name, name);
}

} // namespace kiln::detail
