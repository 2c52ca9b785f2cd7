#include "front/overwrites.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "cache/difference.hpp"
#include "plan/overlap.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The latest writes to each storage. Those to an earlier user of its address are harmless, since
/// they precede every expression that reads the present one.
class write_history {
public:
    void add(const view_data& target, dtype type) {
        constexpr std::size_t most_kept = 256;
        const std::lock_guard lock{mutex_};
        std::deque<write>& writes = writes_[target.memory.get()];
        std::erase_if(writes, [&](const write& old) {
            return old.type == type && old.where.shape == target.layout.shape &&
                   ir::same_elements(old.where, target.layout, old.where.shape);
        });
        if (writes.size() == most_kept) {
            writes.pop_front();
        }
        writes.push_back({++overwrite_clock, target.layout, type});
    }

    /// A gather may read any element of its buffer.
    bool has_changed(const node& leaf) {
        layout read = leaf.data.layout;
        if (leaf.code == op::buffer) {
            read = ir::contiguous_layout({leaf.reach.last - leaf.reach.first + 1});
            read.offset = leaf.reach.first;
        }
        const std::lock_guard lock{mutex_};
        const auto found = writes_.find(leaf.data.memory.get());
        return found != writes_.end() && element_count(read.shape) > 0 &&
               std::ranges::any_of(found->second, [&](const write& one) {
                   return one.time > leaf.made_at &&
                          plan::may_overlap(one.where, one.type, read, leaf.type);
               });
    }

private:
    struct write {
        std::uint64_t time;
        layout where;
        dtype type; ///< Views of a foreign buffer may differ in it.
    };

    std::mutex mutex_;
    std::unordered_map<const storage*, std::deque<write>> writes_;
};

/// Never destroyed, so that static objects can run statements in any order.
write_history& history() {
    static auto* const only = new write_history;
    return *only;
}

/// The instruction that reads `leaf`, preferably through the same layout.
std::size_t position_of(const node& leaf, const ir::statement& work) {
    const std::vector<ir::instruction>& all = work.code.instructions;
    std::size_t found = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (all[i].code != leaf.code) {
            continue;
        }
        const bool is_load = leaf.code == op::load;
        const int slot = all[i].slot;
        if ((is_load ? work.operands[slot].memory : work.buffers[slot].memory) ==
            leaf.data.memory.get()) {
            found = i;
            if (!is_load || work.operands[slot].where == &leaf.data.layout) {
                break;
            }
        }
    }
    return found;
}

} // namespace

void watch_overwrites_if_asked() {
    if (log_topics::from_environment().overwrites) {
        ++overwrite_clock;
    }
}

void note_write(const view_data& target, dtype type) {
    if (watches_overwrites() && element_count(target.layout.shape) > 0) {
        history().add(target, type);
    }
}

void warn_if_overwritten(node& root, const ir::statement& work) {
    if (!watches_overwrites()) {
        return;
    }
    // By address, because an old and a new use of one array have the same identity.
    std::unordered_set<const node*> seen;
    graph_walker{}.walk(
        root, [&](const node& next) { return seen.contains(&next); },
        [&](const node& next) {
            seen.insert(&next);
            if ((next.code == op::load || next.code == op::buffer) && history().has_changed(next)) {
                const codegen::value_names names = cache::readable_names(work.code);
                const std::string text = concat(
                    "a stored expression reads ", names[position_of(next, work)],
                    ", which was overwritten after the expression was made. It sees the new values,"
                    " where NumPy would have the old ones; eval() keeps those.\n  statement: ",
                    codegen::describe(work.code, names));
                warn_once(text, text);
            }
        });
}

} // namespace kiln::detail
