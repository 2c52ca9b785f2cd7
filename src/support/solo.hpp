// Spares a program that uses kiln from one thread the cost of atomic updates and locks.
//
// The first thread runs its critical sections with plain loads and stores. When a second one comes,
// it interrupts every processor with membarrier(2), and waits until the first has left its section.
#pragma once

#include <atomic>

namespace kiln::detail {

/// A value that differs between any two living threads. It is cheaper than a `thread_local`.
[[gnu::always_inline]] inline const void* this_thread_key() noexcept {
    return __builtin_thread_pointer();
}

class solo {
public:
    /// Opens a critical section and returns true, if only this thread has used kiln. No other
    /// thread then gets past this call until `leave`. Sections nest, and must not wait for another
    /// thread. Once it has returned false, callers on every thread must use locks or atomic
    /// updates.
    [[gnu::always_inline]] static bool try_enter() noexcept {
        if (!is_this_thread() && !join()) [[unlikely]] {
            return false;
        }
        const int depth = state_.depth.load(std::memory_order_relaxed);
        state_.depth.store(depth + 1, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (state_.is_over.load(std::memory_order_relaxed) && depth == 0) [[unlikely]] {
            state_.thread.store(nullptr, std::memory_order_relaxed);
            leave();
            return false;
        }
        return true;
    }

    /// Closes a section, and returns the number that are still open.
    [[gnu::always_inline]] static int leave() noexcept {
        const int depth = state_.depth.load(std::memory_order_relaxed) - 1;
        state_.depth.store(depth, std::memory_order_release);
        return depth;
    }

private:
    struct state {
        std::atomic<const void*> thread;
        std::atomic<int> depth;
        std::atomic<bool> is_over;
    };

    [[gnu::always_inline]] static bool is_this_thread() noexcept {
        return state_.thread.load(std::memory_order_relaxed) == this_thread_key();
    }

    /// Returns true to the first thread that calls it. Any later caller gets false, once the first
    /// thread has left its sections.
    static bool join() noexcept;

    static inline constinit state state_{};
};

} // namespace kiln::detail
