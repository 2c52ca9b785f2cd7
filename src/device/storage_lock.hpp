// Makes a statement atomic among threads, however many launches it takes.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <span>
#include <vector>

#include "device/program.hpp"
#include "support/recycler.hpp"
#include "support/solo.hpp"

namespace kiln::detail::runtime {

/// While it lives, no other thread issues work that conflicts with its uses of storage. It first
/// issues the statements on that storage that wait in other threads' batches. Inside another lock
/// of the same thread it does only that, so that no thread waits while it holds a lock.
class storage_lock {
public:
    using use_list = std::vector<argument>;

    /// `list_uses` appends to a `use_list`. It may be called several times, and is not
    /// called while only one thread has used kiln.
    template <class ListUses>
        requires std::invocable<ListUses, use_list&>
    [[gnu::always_inline]] explicit storage_lock(const ListUses& list_uses) {
        if (solo::try_enter()) {
            if (outermost_ == nullptr) {
                outermost_ = this;
                is_solo_inside_.store(true, std::memory_order_relaxed);
            }
            solo::leave();
            return;
        }
        if (outermost_ != nullptr && outermost_->is_issuing_) {
            return;
        }
        take(std::cref(list_uses));
    }

    explicit storage_lock(std::span<const argument> uses)
        : storage_lock{[&](use_list& all) { all.assign(uses.begin(), uses.end()); }} {}
    storage_lock(std::initializer_list<argument> uses) : storage_lock{std::span{uses}} {}

    /// For issuing a pending list, whose statements took their locks as they were added. Until it
    /// dies, this thread's other locks do nothing.
    struct issuing {};
    explicit storage_lock(issuing /*tag*/) noexcept
        : is_issuing_{true}, interrupted_{std::exchange(outermost_, this)} {}

    storage_lock(const storage_lock&) = delete;
    storage_lock& operator=(const storage_lock&) = delete;
    ~storage_lock() {
        if (outermost_ == this) {
            release();
        }
    }

    /// Adds new storage, which no other thread has seen yet, to this thread's lock.
    static void extend(const storage& written);
    /// Ends this thread's lock, before it waits for something that another thread may have to do.
    static void release() noexcept;

private:
    /// They keep their memory from one statement to the next.
    struct use_lists {
        use_list locked;
        use_list latest;
        use_lists* next_spare = nullptr;
    };

    void take(const std::function<void(use_list&)>& list_uses);
    bool try_to_take();

    recycler<use_lists, 4>::lease uses_; ///< Null unless several threads have used kiln.
    bool is_listed_ = false;
    bool is_issuing_ = false;
    storage_lock* interrupted_ = nullptr;

    static inline constinit thread_local storage_lock* outermost_ = nullptr;
    /// Set while the only thread that has used kiln holds a lock, which then covers all storage.
    static inline constinit std::atomic<bool> is_solo_inside_{false};
};

/// Issues the pending lists of other threads that conflict with `uses`. schedule/ defines it.
void issue_conflicting_lists(std::span<const argument> uses);

} // namespace kiln::detail::runtime
