// Which context works on each queue that kiln shares with other code.
#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include <kiln/detail/foreign.hpp>
#include <kiln/error.hpp>

#include "array/current.hpp"
#include "array/node.hpp"
#include "device/foreign.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using context_ptr = std::shared_ptr<context_state>;

/// A user's function may view a vector, compute and return, keeping none of kiln's objects. Its
/// next call must not compile again, so a context is kept for as long as its queue seems to be in
/// use.
class shared_queues {
public:
    /// Never destroyed, so that static objects can use it in any order.
    static shared_queues& all() {
        static auto* const only = new shared_queues;
        return *only;
    }

    context context_on(_cl_command_queue* queue) {
        std::vector<context_ptr> dropped; // They die after the lock is gone, since that waits.
        const std::lock_guard lock{mutex_};
        const auto found = std::ranges::find(entries_, queue, &entry::queue);
        // A live context retains its queue, so no other queue can have taken that address.
        if (const context_ptr known = found != entries_.end() ? found->context.lock() : nullptr) {
            found->kept = found->own_references > 0 ? known : nullptr;
            found->last_used = ++clock_;
            return context_access::handle_of(*known);
        }
        make_room(dropped);
        const unsigned before = runtime::reference_count(queue);
        const context made = context_access::on_queue(queue, {});
        const context_ptr state = context_access::state_of(made).shared();
        const unsigned added = std::max(runtime::reference_count(queue), before + 1) - before;
        entries_.push_back({queue, state, state, added, ++clock_});
        return made;
    }

    _cl_command_queue* queue_of(context_state& state) {
        _cl_command_queue* const queue = state.shared_queue();
        const std::lock_guard lock{mutex_};
        forget_dead();
        if (std::ranges::count(entries_, queue, &entry::queue) == 0) {
            entries_.push_back({queue, state.shared(), nullptr, 0, 0});
        }
        return queue;
    }

private:
    struct entry {
        _cl_command_queue* queue;
        std::weak_ptr<context_state> context;
        context_ptr kept;
        unsigned own_references; ///< On the queue; 0 if kiln made the queue.
        std::uint64_t last_used;
    };

    /// Some drivers count more owners than a queue has, so there is also a plain bound.
    static constexpr std::size_t most_kept = 32;

    void forget_dead() {
        std::erase_if(entries_, [](const entry& one) { return one.context.expired(); });
    }

    void make_room(std::vector<context_ptr>& dropped) {
        forget_dead();
        std::ranges::sort(entries_, std::greater{}, &entry::last_used);
        std::size_t count = 0;
        for (entry& one : entries_) {
            if (!one.kept) {
                continue;
            }
            if (runtime::reference_count(one.queue) <= one.own_references || ++count >= most_kept) {
                dropped.push_back(std::move(one.kept));
            } else if (one.kept.use_count() == 1) {
                one.kept->pool().clear(); // It has no arrays, and may never have any again.
            }
        }
    }

    std::mutex mutex_;
    std::vector<entry> entries_;
    std::uint64_t clock_ = 0;
};

} // namespace

context context_on_queue(_cl_command_queue* queue) {
    if (queue == nullptr) {
        fail<value_error>("context_of: the queue is null");
    }
    return shared_queues::all().context_on(queue);
}

_cl_command_queue* shared_queue_of(const context& shared) {
    return shared_queues::all().queue_of(context_access::state_of(shared));
}

_cl_command_queue* shared_queue_of(const operand& value) {
    return shared_queues::all().queue_of(context_or_current(context_of(value)));
}

} // namespace kiln::detail
