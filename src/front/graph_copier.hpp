// Copies an expression with other leaves, as slicing and gathering do.
#pragma once

#include <vector>

#include "front/node.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

class graph_copier {
public:
    /// A copy of `root` of shape `extents`, in which what was shared stays shared. `replace` gives
    /// the new form of each load, position and result; a reduction has axes of its own, and stays.
    template <class Replace>
    static node_ptr copy(const char* operation, node& root, const shape& extents,
                         const Replace& replace) {
        const auto self = recycler<graph_copier, 1>::borrow();
        const on_exit let_go{[&] { self->copies_.clear(); }};
        self->positions_.clear();
        self->walker_.walk(
            root,
            [&](const node& next) {
                return is_reduction(next.code) ||
                       self->positions_.find(next.identity()) != token_map::absent;
            },
            [&](node& next) {
                const bool has_layout =
                    next.code == op::load || next.code == op::position || next.code == op::result;
                self->copies_.push_back(has_layout ? replace(next)
                                                   : self->copy_node(operation, next, extents));
                self->positions_.insert(next.identity(),
                                        static_cast<int>(self->copies_.size()) - 1);
            });
        return self->copies_.back();
    }

    graph_copier* next_spare = nullptr;

private:
    node_ptr copy_node(const char* operation, node& original, const shape& extents);

    graph_walker walker_;
    token_map positions_;
    std::vector<node_ptr> copies_;
};

} // namespace kiln::detail
