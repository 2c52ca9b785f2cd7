// One thread may use an expression while another overwrites its operand, and so changes its nodes.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include <kiln/detail/operand.hpp>

#include "support/solo.hpp"

namespace kiln::detail {

/// Guards what can change in nodes, views and named expressions. It is recursive, and is never held
/// while the driver works. Nor is storage released under it, since that may end a context.
class graph_lock {
public:
    [[gnu::always_inline]] graph_lock() noexcept { lock(); }
    explicit graph_lock(std::defer_lock_t /*tag*/) noexcept {}
    graph_lock(const graph_lock&) = delete;
    graph_lock& operator=(const graph_lock&) = delete;
    [[gnu::always_inline]] ~graph_lock() { unlock(); }

    [[gnu::always_inline]] void lock() noexcept {
        held_ = solo::try_enter() ? way::solo : way::mutex;
        if (held_ == way::mutex) {
            lock_mutex();
        }
    }

    /// It does nothing unless it is locked.
    [[gnu::always_inline]] void unlock() noexcept {
        const way held = std::exchange(held_, way::none);
        if (held == way::mutex) {
            unlock_mutex();
        } else if (held == way::solo && solo::leave() == 0 && solo_has_dead_nodes_) {
            free_solo_nodes();
        }
    }

    /// Whether no other thread has used kiln yet.
    [[nodiscard]] bool is_solo() const noexcept { return held_ == way::solo; }

    /// Has the dead nodes freed when this thread lets go of the lock.
    void free_nodes_later() const noexcept {
        (is_solo() ? solo_has_dead_nodes_ : state_.has_dead_nodes) = true;
    }

    /// Lets go of the lock for as long as some `reading` has `wanted`. This thread must have no
    /// `reading` of its own, and hold the lock only once.
    static void wait_for_readings(const node& wanted);

private:
    enum class way : std::uint8_t { none, solo, mutex };

    struct thread_state {
        int depth;
        bool has_dead_nodes;
    };

    static void lock_mutex() noexcept;
    static void unlock_mutex() noexcept;
    static void free_solo_nodes() noexcept;

    way held_ = way::none;
    static inline constinit bool solo_has_dead_nodes_ = false;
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
