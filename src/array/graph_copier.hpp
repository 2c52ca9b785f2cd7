// Copies an expression with other leaves, as slicing and gathering do.
#pragma once

#include <array>
#include <vector>

#include "array/graph_lock.hpp"
#include "array/node.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

/// Wherever `old` is used, `fresh` is to be.
struct substitution {
    node_ptr old;
    node_ptr fresh;
};

class graph_copier {
public:
    /// A copy of `root` of shape `extents`, in which what was shared stays shared. `replace` gives
    /// the new form of each load, position and result; a reduction has axes of its own, and stays.
    template <class Replace>
    static node_ptr copy(const char* operation, node& root, const shape& extents,
                         const Replace& replace) {
        const auto has_layout = [](const node& one) {
            return one.code == op::load || one.code == op::position || one.code == op::result;
        };
        if (graph_lock lock; has_layout(root)) {
            const std::array only{&root};
            const reading pinned{only};
            lock.unlock();
            return replace(root);
        }
        return transform(root, false, [&](node& next, std::span<node_ptr> inputs) {
            return has_layout(next) ? replace(next) : copy_node(operation, next, inputs, extents);
        });
    }

    /// `root` with these changes. Whatever they do not reach is shared with it.
    static node_ptr substitute(node& root, std::span<const substitution> changes);

    graph_copier* next_spare = nullptr;

private:
    /// Calls `make` on each node and the results for its inputs, which are null for a reduction
    /// unless it `enters_reductions`.
    template <class Make>
    static node_ptr transform(node& root, bool enters_reductions, const Make& make) {
        const auto self = recycler<graph_copier, 1>::borrow();
        const on_exit let_go{[&] { self->copies_.clear(); }};
        graph_lock lock;
        self->list(root, enters_reductions);
        const reading pinned{self->order_};
        lock.unlock();
        for (std::size_t i = 0; i < self->order_.size(); ++i) {
            node& next = *self->order_[i];
            std::array<node_ptr, max_arity> inputs;
            const std::size_t arity = next.used_inputs().size();
            for (std::size_t j = 0; j < arity; ++j) {
                const int position = self->inputs_[i][j];
                inputs[j] = position != token_map::absent ? self->copies_[position] : node_ptr{};
            }
            self->copies_.push_back(make(next, std::span{inputs}.first(arity)));
        }
        return self->copies_.back();
    }

    void list(node& root, bool enters_reductions);
    static node_ptr copy_node(const char* operation, node& original, std::span<node_ptr> inputs,
                              const shape& extents);

    graph_walker walker_;
    token_map positions_;
    std::vector<node*> order_;
    std::vector<std::array<int, max_arity>> inputs_;
    std::vector<node_ptr> copies_;
};

} // namespace kiln::detail
