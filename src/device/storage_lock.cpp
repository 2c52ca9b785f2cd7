#include "device/storage_lock.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "device/lifetime.hpp"

namespace kiln::detail::runtime {

namespace {

struct lock_table {
    std::mutex mutex;
    std::condition_variable released;
    std::vector<const storage_lock::use_list*> held;
};

/// Never destroyed, so that static objects can use kiln in any order.
lock_table& all_locks() {
    static auto* const only = new lock_table;
    return *only;
}

bool are_in_conflict(std::span<const argument> first, std::span<const argument> second) noexcept {
    return std::ranges::any_of(first, [&](const argument& one) {
        return std::ranges::any_of(second, [&](const argument& other) {
            return one.memory == other.memory && (one.writes() || other.writes());
        });
    });
}

} // namespace

void storage_lock::take(const std::function<void(use_list&)>& list_uses) {
    check_not_forked();
    const auto list_into = [&](use_list& uses) {
        uses.clear();
        list_uses(uses);
        std::erase_if(uses, [](const argument& one) { return one.memory == nullptr; });
    };
    uses_ = recycler<use_lists, 4>::borrow();
    try {
        list_into(uses_->locked);
        // Until the lock is held, a writer may turn an expression to other storage.
        while (outermost_ == nullptr) {
            const bool is_taken = try_to_take();
            list_into(uses_->latest);
            if (!is_taken || uses_->latest != uses_->locked) {
                release();
                std::swap(uses_->locked, uses_->latest);
            }
        }
        issue_conflicting_lists(uses_->locked);
    } catch (...) {
        if (outermost_ == this) {
            release(); // No destructor will run.
        }
        throw;
    }
}

/// Takes the lock and returns true, or else waits for a conflicting lock and returns false.
bool storage_lock::try_to_take() {
    lock_table& table = all_locks();
    std::unique_lock lock{table.mutex};
    if (is_solo_inside_.load(std::memory_order_acquire)) {
        table.released.wait_for(lock, std::chrono::microseconds{50}); // Nothing signals its end.
        return false;
    }
    if (std::ranges::any_of(table.held, [&](const use_list* one) {
            return are_in_conflict(uses_->locked, *one);
        })) {
        table.released.wait(lock);
        return false;
    }
    table.held.push_back(&uses_->locked);
    is_listed_ = true;
    outermost_ = this;
    return true;
}

void storage_lock::extend(const storage& written) {
    if (outermost_ != nullptr && outermost_->is_listed_) {
        const std::lock_guard lock{all_locks().mutex};
        outermost_->uses_->locked.push_back(argument::buffer(&written));
    }
}

void storage_lock::release() noexcept {
    storage_lock* const own = outermost_;
    if (own == nullptr) {
        return;
    }
    outermost_ = own->interrupted_;
    if (own->is_listed_) {
        lock_table& table = all_locks();
        const std::lock_guard lock{table.mutex};
        std::erase(table.held, &own->uses_->locked);
        table.released.notify_all();
    } else if (!own->is_issuing_) {
        is_solo_inside_.store(false, std::memory_order_release);
    }
}

} // namespace kiln::detail::runtime
