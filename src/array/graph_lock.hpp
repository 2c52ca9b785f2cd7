// One thread may use an expression while another overwrites its operand, and so changes its nodes.
#pragma once

#include <mutex>
#include <span>

#include <kiln/detail/operand.hpp>

#include "support/solo.hpp"

namespace kiln::detail {

/// Guards what can change in nodes, views and named expressions. It is recursive, and is never held
/// while the driver works. Nor is storage released under it, since that may end a context.
class graph_lock {
public:
    graph_lock() noexcept {
        if (state_.depth++ == 0 && !solo::try_enter()) {
            state_.has_mutex = true;
            mutex_.lock();
        }
    }
    graph_lock(const graph_lock&) = delete;
    graph_lock& operator=(const graph_lock&) = delete;
    ~graph_lock() {
        if (--state_.depth == 0) {
            unlock();
        }
    }

    static bool is_held() noexcept { return state_.depth > 0; }
    static void free_nodes_later() noexcept { state_.has_dead_nodes = true; }

    /// Lets go of the lock for as long as some `reading` has `wanted`. This thread must have no
    /// `reading` of its own, and hold the lock only once.
    static void wait_for_readings(const node& wanted);

private:
    struct thread_state {
        int depth;
        bool has_mutex;
        bool has_dead_nodes;
    };

    static void unlock() noexcept;

    static inline constinit std::mutex mutex_;
    static inline constinit thread_local thread_state state_{};
};

/// While it lives, these nodes do not change, so they can be read without the lock. A statement
/// has one until it is enqueued.
class reading {
public:
    explicit reading(std::span<const node* const> nodes) noexcept;
    reading(const reading&) = delete;
    reading& operator=(const reading&) = delete;
    ~reading();

private:
    friend class graph_lock;

    std::span<const node* const> nodes_;
    reading* next_ = nullptr;
};

} // namespace kiln::detail
