#include "array/preserve.hpp"

#include <algorithm>
#include <vector>

#include <kiln/detail/moves.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/graph_lock.hpp"
#include "array/ownership.hpp"
#include "array/reuse.hpp"
#include "array/tree.hpp"
#include "array/view_state.hpp"
#include "plan/overlap.hpp"
#include "support/arithmetic.hpp"
#include "support/recycler.hpp"
#include "support/token_map.hpp"

namespace kiln::detail {

namespace {

/// A load or a buffer whose elements must be copied aside, as it was when it was found.
struct reader {
    node_ptr leaf;
    storage* memory;
    layout where;
    std::uint64_t identity;
    bool is_older; ///< Than the batch or the recording.

    /// Those of one group can share a copy.
    [[nodiscard]] auto group() const noexcept { return std::tuple{memory, leaf->type, is_older}; }
};

/// Keeps its memory from one write to the next.
struct reader_list {
    std::vector<reader> found;
    token_map positions;
    std::vector<std::uint64_t> new_tokens;
    reader_list* next_spare = nullptr;

    void add(node& leaf, const layout& where) {
        if (node_ptr alive = revive(leaf)) {
            found.push_back({std::move(alive), leaf.data.memory.get(), where, leaf.identity(),
                             leaf.born.precedes_deferral()});
        }
    }

    /// Gives `leaf` a new token, so that later uses of its view are other operands. Leaves that
    /// shared a token still do.
    void renumber(node& leaf) {
        if (std::exchange(leaf.is_renumbered, true) || leaf.data.token == 0) {
            return;
        }
        if (positions.find(leaf.data.token) == token_map::absent) {
            positions.insert(leaf.data.token, static_cast<int>(new_tokens.size()));
            new_tokens.push_back(new_token());
        }
        leaf.data.token = new_tokens[positions.find(leaf.data.token)];
    }
};

/// A `reader_list` that lets go of its nodes.
class borrowed_list {
public:
    borrowed_list() {
        list_->positions.clear();
        list_->new_tokens.clear();
    }
    borrowed_list(const borrowed_list&) = delete;
    borrowed_list& operator=(const borrowed_list&) = delete;
    ~borrowed_list() { list_->found.clear(); }

    reader_list* operator->() const noexcept { return list_.get(); }

private:
    recycler<reader_list, 2>::lease list_ = recycler<reader_list, 2>::borrow();
};

layout elements_of(const node& leaf) {
    return leaf.code == op::buffer ? ir::layout_of(leaf.reach) : leaf.data.layout;
}

std::int64_t length_of(const ir::footprint& reach) noexcept { return reach.last - reach.first + 1; }

/// The distinct elements that `readers` read, or somewhat more.
std::int64_t elements_read(std::span<const reader> readers) {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < readers.size(); ++i) {
        if (i == 0 || readers[i].identity != readers[i - 1].identity) {
            total += std::min(element_count(readers[i].where.shape),
                              length_of(ir::footprint_of(readers[i].where)));
        }
    }
    return total;
}

/// Makes `one` read `copy`, unless another thread has preserved it meanwhile.
void redirect(const reader& one, const storage_ptr& copy, const layout& where) {
    storage_ptr original;
    const graph_lock lock;
    node& leaf = *one.leaf;
    graph_lock::wait_for_readings(leaf);
    if (leaf.link == nullptr) {
        return;
    }
    unlist(leaf);
    original = leaf.data.memory;
    leaf.point_at(copy, where);
}

/// As a statement, which joins the run of a batch where a buffer copy would end it.
view_data copy_by_statement(storage& memory, dtype type, const layout& where) {
    return evaluate_in("assign", *owner_of(&memory),
                       *make_load(type, {share(memory), where, new_token()}));
}

/// The runs side by side, after `gap` unused elements. Outside a batch it needs no program.
storage_ptr copy_runs(storage& memory, dtype type, const plan::runs& runs, std::int64_t gap) {
    const auto bytes = [&](std::int64_t count) {
        return static_cast<std::uint64_t>(count * size_of(type));
    };
    if (runtime::active_deferral != nullptr) {
        return copy_by_statement(memory, type,
                                 ir::layout_of({runs.first - gap, runs.first + runs.length - 1}))
            .memory;
    }
    storage_ptr copy = memory.owner->allocate("assign", bytes(gap + runs.count * runs.length));
    memory.owner->stream().copy(memory, *copy,
                                {bytes(runs.first), bytes(gap), bytes(runs.length),
                                 static_cast<std::uint64_t>(runs.count), bytes(runs.pitch), true});
    return copy;
}

/// One copy of all from the first to the last element that `readers` read.
void copy_hull(std::span<const reader> readers, const ir::footprint& hull) {
    // Starting on a round element keeps each operand as aligned as it was.
    const std::int64_t origin = length_of(hull) < 128 ? hull.first : round_down(hull.first, 128);
    const storage_ptr copy =
        copy_runs(*readers[0].memory, readers[0].leaf->type,
                  {hull.first, length_of(hull), 1, length_of(hull)}, hull.first - origin);
    for (const reader& one : readers) {
        layout moved = one.where;
        moved.offset -= origin;
        redirect(one, copy, moved);
    }
}

/// A copy with few gaps, for readers of the very same elements.
void copy_packed(std::span<const reader> twins) {
    const reader& first = twins[0];
    const dtype type = first.leaf->type;
    const ir::footprint reach = ir::footprint_of(first.where);
    const plan::runs runs = plan::covering_runs(first.where);
    view_data copy;
    if (runtime::active_deferral != nullptr &&
        element_count(first.where.shape) <= length_of(reach)) {
        copy = copy_by_statement(*first.memory, type, first.where);
    } else if (runtime::active_deferral != nullptr || runs.count == 1) {
        copy_hull(twins, reach);
        return;
    } else {
        copy = {copy_runs(*first.memory, type, runs, 0), first.where};
        const std::int64_t start = first.where.offset - runs.first;
        copy.layout.offset = start / runs.pitch * runs.length + start % runs.pitch;
        for (std::int64_t& stride : copy.layout.strides) {
            stride = std::abs(stride) == runs.pitch ? stride / runs.pitch * runs.length : stride;
        }
    }
    for (const reader& one : twins) {
        redirect(one, copy.memory, copy.layout);
    }
}

/// Calls `visit` on each longest span of `all` whose items have one `key`.
template <class Key, class Visit>
void for_each_span(std::span<const reader> all, const Key& key, const Visit& visit) {
    while (!all.empty()) {
        const auto end = std::ranges::find_if(all, [&](const reader& one) {
            return std::invoke(key, one) != std::invoke(key, all.front());
        });
        visit(std::span{all.begin(), end});
        all = {end, all.end()};
    }
}

void sort_into_groups(std::vector<reader>& readers) {
    std::ranges::sort(readers, {}, [](const reader& one) {
        return std::pair{one.group(), one.identity};
    });
}

/// `readers` must be sorted into groups.
void copy_aside(std::span<const reader> readers) {
    for_each_span(readers, &reader::group, [](std::span<const reader> group) {
        const auto bypass = bypass_for(group[0].leaf->born);
        ir::footprint hull = ir::footprint_of(group[0].where);
        for (const reader& one : group) {
            const ir::footprint own = ir::footprint_of(one.where);
            hull = {std::min(hull.first, own.first), std::max(hull.last, own.last)};
        }
        if (group.front().identity != group.back().identity &&
            2 * elements_read(group) >= length_of(hull)) {
            copy_hull(group, hull);
        } else {
            for_each_span(group, &reader::identity, copy_packed);
        }
    });
}

bool has_other_readers(const storage& memory, std::span<node* const> own) {
    const graph_lock lock;
    const ownership owned{own};
    for (const node* one = memory.readers; one != nullptr; one = one->next_listed) {
        if (!owned.includes(*one)) {
            return true;
        }
    }
    return false;
}

/// Lists the readers that writing `target` would change. All of this thread's are renumbered, so
/// that no program depends on what overlaps.
void find_readers(const view_data& target, dtype type, std::span<node* const> own,
                  const borrowed_list& list) {
    // Past this many, all get copies, or each write would have to look at them again.
    constexpr int most_left = 64;
    const graph_lock lock;
    const ownership owned{own};
    storage& memory = *target.memory;
    const std::uint64_t version = new_token();
    const bool is_crowded = memory.reader_count > most_left;
    for (node* next = memory.readers; next != nullptr;) {
        node& leaf = *std::exchange(next, next->next_listed);
        const layout where = elements_of(leaf);
        const bool is_empty = element_count(where.shape) == 0;
        const bool is_changed =
            !is_empty && (is_crowded || plan::may_overlap(where, leaf.type, target.layout, type));
        if (is_changed && !leaf.born.is_here() && !leaf.origin && memory.views != nullptr) {
            leaf.origin = view_in_ring(*memory.views, where);
            leaf.origin->data.token = leaf.data.token;
            leaf.version = version;
        }
        if (is_changed || leaf.born.is_here()) {
            list->renumber(leaf);
        }
        if (is_empty) {
            unlist(leaf);
        } else if (is_changed && !owned.includes(leaf)) {
            list->add(leaf, where);
        }
    }
}

} // namespace

bool preserve(const view_data& target, dtype type, std::span<node* const> own, bool may_move) {
    make_loads();
    if (!has_readers(target.memory.get()) || !has_other_readers(*target.memory, own)) {
        return false;
    }
    evaluate_condensed_readers(*target.memory, own);
    // Another thread may slice an expression while its elements are copied, and so add a reader.
    for (const borrowed_list list;; list->found.clear()) {
        find_readers(target, type, own, list);
        if (list->found.empty()) {
            return false;
        }
        // Readers that are older than a batch or a recording get their copies first, and have no
        // say in a move, which would change the batch's program and cost every replay.
        if (std::ranges::any_of(list->found, &reader::is_older)) {
            std::erase_if(list->found, [](const reader& one) { return !one.is_older; });
        }
        sort_into_groups(list->found);
        // Another thread's reader may belong to a statement that is using the array right now.
        const auto lets_it_move = [](const reader& one) {
            return one.leaf->born.is_here() && !one.is_older;
        };
        if (may_move && is_most_of(*target.memory, elements_read(list->found), type) &&
            std::ranges::all_of(list->found, lets_it_move)) {
            return true;
        }
        copy_aside(list->found);
    }
}

void preserve_all(const storage_ptr& memory) {
    make_loads();
    if (has_readers(memory.get())) {
        preserve({memory, ir::contiguous_layout({memory->size})}, dtype::uint8);
    }
}

void freeze_older_loads(std::span<node* const> roots) {
    const borrowed_list list;
    {
        const graph_lock lock;
        graph_walker{}.search(roots, [&](node& next) {
            if (next.is_reader() && next.born.precedes_deferral()) {
                list->renumber(next);
                if (const layout where = elements_of(next); element_count(where.shape) > 0) {
                    list->add(next, where);
                }
            }
            return true;
        });
    }
    sort_into_groups(list->found);
    copy_aside(list->found);
}

} // namespace kiln::detail
