// From expression graphs to a statement in which every shared value appears once.
#pragma once

#include <vector>

#include "array/node.hpp"
#include "ir/statement.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

/// Keeps its working memory from one statement to the next.
class flattener {
public:
    /// Starts a new statement.
    void clear() noexcept;

    /// Adds what `root` needs, and returns the position of its value. It needs the graph lock, and
    /// the statement borrows from `nodes()`.
    int add(node& root);

    ir::statement& statement() noexcept { return statement_; }
    [[nodiscard]] std::span<const node* const> nodes() const noexcept { return nodes_; }

private:
    int add(node& next, int depth_left);
    bool is_placed(node& next);
    /// An earlier tag of this name that can be the same argument. Throws if its value differs.
    [[nodiscard]] const node* find_twin(const node& tagged) const;
    template <class PositionOf>
    int place(node& next, const PositionOf& position_of);

    ir::statement statement_;
    token_map positions_;
    std::vector<const node*> nodes_;
    std::vector<const node*> tags_;
    graph_walker walker_;
};

} // namespace kiln::detail
