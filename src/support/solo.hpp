// Spares a program that uses kiln from one thread the cost of atomic updates and locks.
//
// The first thread runs its critical sections with plain loads and stores. When a second one comes,
// it interrupts every processor with membarrier(2), and waits until the first has left its section.
#pragma once

#include <atomic>

namespace kiln::detail {

/// Equal only within one living thread, and cheaper than any `thread_local`.
[[gnu::always_inline]] inline const void* this_thread_key() noexcept {
    return __builtin_thread_pointer();
}

class solo {
public:
    /// True if no other thread gets past this call until `leave`. Sections nest, and must not wait
    /// for another thread. Once it has been false, it is false on every thread.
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

    /// Returns the number of sections that are still open.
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

    /// True if this is the first thread to come. Otherwise it returns once the first is outside.
    static bool join() noexcept;

    static inline constinit state state_{};
};

} // namespace kiln::detail
