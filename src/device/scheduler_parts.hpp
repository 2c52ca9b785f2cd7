// The scheduler's private types.
#pragma once

#include <algorithm>
#include <bit>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <vector>

#include "device/lifetime.hpp"
#include "device/scheduler.hpp"

namespace kiln::detail::runtime {

/// What takes one position on a queue. A gate is an event that must resolve before the entry, and
/// all behind it, go to OpenCL. With no work, copy or gate, an entry only orders others.
struct scheduler::entry {
    std::span<const argument> touched{};
    const command* work = nullptr;
    const host_copy* copy = nullptr;
    event_ptr gate{};
    /// Once the entry's needs are enqueued, `gate` is resolved with no help from the user.
    bool is_brief = false;
    /// The failure that the queue gets if `gate` fails. If this is null, the queue goes on.
    failure_ptr if_gate_fails{};
    /// Resolved when the entry is enqueued or cancelled.
    event_ptr done{};
    bool needs_device_event = true;
    /// Entries on other queues whose failure is this one's too.
    std::vector<event_ptr> parts{};
};

/// An entry that owns what it refers to.
struct scheduler::held_entry {
    entry plan;
    std::vector<argument> touched;
    std::vector<storage_ptr> memory;
    std::optional<stored_command> work;
    host_copy copy{};
    std::vector<stamp> needs;
    std::uint64_t issued_at = 0;
};

/// Keeps the latest stamp of each queue.
[[gnu::always_inline]] inline void merge(std::vector<stamp>& stamps, const stamp& next) {
    const auto same = std::ranges::find(stamps, next.where, &stamp::where);
    if (same == stamps.end()) {
        stamps.push_back(next);
    } else {
        same->position = std::max(same->position, next.position);
    }
}

inline bool is_enqueued(const stamp& at) noexcept { return at.position <= at.where->enqueued(); }

/// A transfer that may still be using host memory.
struct scheduler::pending_transfer {
    host_copy copy;
    stamp at;
    event_ptr done;
    std::shared_ptr<const void> keep;

    [[nodiscard]] transfer_key key() const noexcept {
        return {copy.is_upload, std::bit_width(copy.size),
                reinterpret_cast<std::uintptr_t>(copy.host), this};
    }
};

struct scheduler::backlog {
    std::deque<std::shared_ptr<held_entry>> held;
    std::deque<pending_transfer> transfers; ///< The oldest first.
    failure_ptr failed; ///< It cancels what is issued until it has been reported.
    std::uint64_t last_chosen = 0;
    bool is_open = false;
};

/// Holds the scheduler's lock. It runs `due` and destroys `garbage` only after unlocking, since
/// either may call the scheduler or destroy its context.
class scheduler::section {
public:
    explicit section(scheduler& owner) : lock{owner.mutex_, std::defer_lock} {
        check_not_forked();
        lock.lock();
    }
    /// For cleaning up, which a forked child does too.
    section(scheduler& owner, std::nothrow_t /*tag*/) : lock{owner.mutex_} {}
    section(const section&) = delete;
    section& operator=(const section&) = delete;

    ~section() {
        if (lock.owns_lock()) {
            lock.unlock();
        }
        for (const continuation& next : due) {
            next();
        }
    }

    std::unique_lock<std::mutex> lock;
    std::vector<continuation> due;
    std::vector<std::shared_ptr<const void>> garbage;
};

} // namespace kiln::detail::runtime
