#include "support/solo.hpp"

#include <mutex>
#include <thread>
#include <utility>

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kiln::detail {

namespace {

long membarrier(int command) noexcept { return syscall(SYS_membarrier, command, 0, 0); }

} // namespace

bool solo::join() noexcept {
    static constinit std::atomic<bool> has_ended{false};
    if (has_ended.load(std::memory_order_acquire)) {
        return false;
    }
    static constinit std::mutex joining;
    static constinit bool is_first = true;
    const std::lock_guard lock{joining};
    if (std::exchange(is_first, false)) {
        const long commands = membarrier(MEMBARRIER_CMD_QUERY);
        if (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) {
            state_.thread = this_thread_key();
            return true;
        }
    } else if (!has_ended) {
        state_.is_over = true;
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
        while (state_.depth.load(std::memory_order_acquire) != 0) {
            std::this_thread::yield();
        }
    }
    has_ended = true;
    return false;
}

} // namespace kiln::detail
