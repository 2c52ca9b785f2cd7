#include "array/threads.hpp"

#include <algorithm>
#include <vector>

#include "array/graph_lock.hpp"
#include "array/ownership.hpp"
#include "array/view_state.hpp"

namespace kiln::detail {

namespace {

const storage* array_of(const node& leaf) noexcept {
    return (leaf.origin ? leaf.origin->data : leaf.data).memory.get();
}

/// Equal for the loads of one array that one write has preserved, and 0 for those that are live.
std::uint64_t version_of(const node& leaf) noexcept { return leaf.origin ? leaf.version : 0; }

} // namespace

bool list_reads(std::span<node* const> roots, runtime::storage_lock::use_list& uses) {
    bool is_outdated = false;
    const graph_lock lock;
    recycler<graph_walker, 2>::borrow()->search(roots, [&](const node& next) {
        if (next.reads_memory()) {
            uses.push_back(runtime::argument::input(array_of(next)));
            is_outdated = is_outdated || next.origin;
        }
        return true;
    });
    return is_outdated;
}

void catch_up(std::span<node* const> own, std::span<const runtime::argument> written) {
    std::vector<view_data> copies; // They are released after the lock.
    std::vector<view_ref> origins;
    const graph_lock lock;
    const ownership owned{own};
    std::vector<node*> leaves;
    graph_walker{}.search(own, [&](node& next) {
        if (next.reads_memory() && owned.includes(next)) {
            leaves.push_back(&next);
        }
        return owned.includes(next);
    });
    std::vector<node*> outdated;
    std::ranges::copy_if(leaves, std::back_inserter(outdated), [&](const node* one) {
        const auto is_other_version = [&](const node* other) {
            return array_of(*other) == array_of(*one) && version_of(*other) != version_of(*one);
        };
        return one->origin && one->born.is_here() &&
               (std::ranges::count(written, array_of(*one), &runtime::argument::memory) != 0 ||
                std::ranges::any_of(leaves, is_other_version));
    });
    for (node* const leaf : outdated) {
        const view_data& live = origins.emplace_back(std::move(leaf->origin))->data;
        unlist(*leaf);
        copies.push_back(leaf->data);
        leaf->point_at(live.memory, live.layout);
        leaf->data.token = live.token;
        leaf->is_renumbered = false;
        enlist(*leaf, live.memory->readers);
    }
}

} // namespace kiln::detail
