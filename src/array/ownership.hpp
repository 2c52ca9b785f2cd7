// Tells a statement's own temporaries from the nodes that some name still needs afterwards.
#pragma once

#include <span>
#include <vector>

#include "array/node.hpp"
#include "support/recycler.hpp"

namespace kiln::detail {

/// A node is the statement's own if each of its references comes from the statement, or from a
/// node that is its own. The answers hold while the graph lock does, and until the next
/// `ownership`.
class ownership {
public:
    /// `references` has an entry for each reference that the statement holds.
    explicit ownership(std::span<node* const> references) {
        const auto stack = recycler<pending, 1>::borrow();
        std::vector<node*>& reached = stack->nodes;
        reached.assign(references.begin(), references.end());
        while (!reached.empty()) {
            node& next = *reached.back();
            reached.pop_back();
            next.own_references =
                std::exchange(next.marking, now_) == now_ ? next.own_references + 1 : 1;
            if (includes(next)) {
                for (node* const input : next.used_inputs()) {
                    reached.push_back(input);
                }
            }
        }
    }

    [[nodiscard]] bool includes(const node& one) const noexcept {
        return one.marking == now_ &&
               one.own_references == one.references.load(std::memory_order_relaxed);
    }

private:
    struct pending {
        std::vector<node*> nodes;
        pending* next_spare = nullptr;
    };

    std::uint64_t now_ = new_token();
};

} // namespace kiln::detail
