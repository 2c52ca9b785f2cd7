// Spares atomic instructions while only one thread has ever touched arrays, as in most programs.
// They would otherwise be about a third of the cost of building an expression.
//
// This is a biased lock. The first thread marks its sections with plain stores. The second thread
// that comes ends that for good: it sets a flag, makes every processor run a memory barrier, and
// waits until the first thread is outside its sections.
#pragma once

#include <atomic>
#include <cstdint>

namespace kiln::detail {

class solo {
public:
    /// True if no other thread gets past this call until `leave`. Sections nest, and must not wait
    /// for another thread. Once it has been false, it is false on every thread.
    [[gnu::always_inline]] static bool try_enter() noexcept {
        if (role_ != role::alone && (role_ == role::one_of_many || !join())) {
            return false;
        }
        const int depth = depth_.load(std::memory_order_relaxed);
        depth_.store(depth + 1, std::memory_order_relaxed);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (is_over_.load(std::memory_order_relaxed) && depth == 0) [[unlikely]] {
            leave();
            role_ = role::one_of_many;
            return false;
        }
        return true;
    }

    [[gnu::always_inline]] static void leave() noexcept {
        depth_.store(depth_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    }

private:
    enum class role : std::uint8_t { unknown, alone, one_of_many };

    /// Gives this thread its role. True if it is the first.
    static bool join() noexcept;

    static inline constinit thread_local role role_ = role::unknown;
    static inline constinit std::atomic<int> depth_{0};
    static inline constinit std::atomic<bool> is_over_{false};
};

} // namespace kiln::detail
