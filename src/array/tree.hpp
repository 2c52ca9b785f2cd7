// The terms of a typed expression, which lie in the order of its instructions: inputs first.
//
//     A leaf          `word` is its load; or its view, with its type and its age in `bits`
//     A scalar        `word` is `plain_scalar`, and `bits` its bytes; or `word` is its param
//     An operation    `word` is a token, which copies share; or a node, if it has a new shape
//
// A load may also stand for an operation whose value is in memory, and the terms before it are then
// empty. Where an operand is a run-time graph, so is the whole: the last term has it, as
// `is_graph`.
//
// The tree owns its leaves. Most trees die with their statement, so a leaf starts as a reference to
// its view, which is far cheaper than a load. Before any write, `make_loads` turns the views of all
// other trees into loads, whose values can be preserved.
#pragma once

#include <atomic>
#include <cstdint>

#include <kiln/detail/tree.hpp>

#include "array/node.hpp"

namespace kiln::detail {

inline constexpr std::uintptr_t plain_scalar = 1;

// The `bits` of a tree's last term.
inline constexpr std::uint64_t is_graph = 1;
inline constexpr std::uint64_t has_copies = 2; ///< An operation may be in it twice.

inline node* node_in(const tree_term& one) noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a word is a pointer or a token.
    return one.word % 4 == 0 ? reinterpret_cast<node*>(one.word) : nullptr;
}

inline view_state* view_in(const tree_term& one) noexcept {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as above.
    return one.word % 4 == 2 ? reinterpret_cast<view_state*>(one.word - 2) : nullptr;
}

inline std::uint64_t token_in(const tree_term& operation) noexcept {
    const node* const sized = node_in(operation);
    return sized != nullptr ? sized->token : operation.word / 2;
}

inline operand operand_owning(node_ptr value) noexcept {
    return {.type = {value->type}, .expression = value.get(), .owner = std::move(value)};
}

inline tree_term owning(node_ptr value, std::uint64_t bits = 0) noexcept {
    return {reinterpret_cast<std::uintptr_t>(value.detach()), bits};
}

inline void set_graph(tree& empty, node_ptr graph) noexcept {
    empty.sized = &graph->data;
    empty.context = graph->context;
    empty.root = owning(std::move(graph), is_graph);
}

/// The load for a leaf that is a view. It needs the graph lock.
node_ptr load_for(const tree_term& leaf);

/// The first of the trees that hold views. Only a thread that is alone adds any to the process.
inline constinit std::atomic<tree*> trees_with_views{nullptr};

void make_loads_now(const tree* spared);
/// Turns the views of all trees but `spared` into loads.
inline void make_loads(const tree* spared = nullptr) {
    const tree* const first = trees_with_views.load(std::memory_order_acquire);
    if (first != nullptr) {
        make_loads_now(spared);
    }
}

/// The term for a scalar input of `whole`, or an empty one if only a graph can hold or refuse it.
tree_term scalar_term(const structure& whole, dtype type, const operand_ref& given);

/// The graph of the terms from `first` on, which end in `last`. It needs the graph lock. Each
/// scalar remembers its distance from `first`.
node_ptr graph_of(const structure& form, const tree_term* first, const tree_term& last);

/// The value of an expression that has no state. It needs the graph lock.
node_ptr graph_in(const tree& expression);

/// The state of an expression that is sliced or written, which takes over its terms.
view_state* give_state(tree& expression);

/// Whether `value` is computed from `expression`, which has no state.
bool mentions(node& value, tree& expression);

/// Lets go of the terms.
void clear(tree& expression) noexcept;

} // namespace kiln::detail
