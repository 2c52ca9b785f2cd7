// Follows the index checks of kernels through the data that depends on them.
//
// Only the device knows whether an index was out of range. So each checking statement gets a
// number, which its kernel adds to its queue's log if it meets a bad index. Each storage refers to
// the checks behind its contents, and the host reads the logs when it reads such storage.
// A kernel that finds a matrix singular reports that in the same way.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "device/command_queue.hpp"
#include "device/event.hpp"

namespace kiln::detail::runtime {

/// One statement's check, or else the union of two `earlier` ones.
struct index_check {
    index_check() noexcept { ++doubtful; }
    index_check(const index_check&) = delete;
    index_check& operator=(const index_check&) = delete;
    ~index_check() { doubtful -= is_open || failed ? 1 : 0; }

    std::array<check_ptr, 2> earlier;
    stamp at; ///< Of its launch. A union has no queue.
    std::uint32_t number = 0;
    std::thread::id issuer;
    std::uint64_t queues = 0; ///< A bit for each queue whose log it waits for, modulo 64.

    bool is_open = true;
    failure_ptr failed; ///< Once it is not open: its own error, or an earlier one.

    /// The number of checks in the whole process that are open or have failed. While it is 0, the
    /// scheduler does not follow checks from storage to storage.
    static inline constinit std::atomic<std::int64_t> doubtful{0};
};

/// A part of the scheduler, guarded by its lock. Functions that are given the lock may release it
/// while they wait.
class index_checks {
public:
    explicit index_checks(context& owner) noexcept;
    index_checks(const index_checks&) = delete;
    index_checks& operator=(const index_checks&) = delete;
    ~index_checks();

    /// The two arguments with which a launch reaches the `ir::queue_buffer` of `chosen`.
    std::array<argument, 2> arguments_for(command_queue& chosen);
    /// Allocates what such launches will need on `queues`.
    void prepare(std::span<command_queue* const> queues);
    /// Passes the checks of what a command reads on to what it writes.
    void follow(std::span<const argument> touched, const command* work, const stamp& at);

    /// Notes the checks behind a download that does not wait, so that their errors are kept until
    /// they are reported. It starts to read the logs, so that `verify` need not wait for later
    /// work.
    void follow_to_host(const check_ptr& wanted);
    /// Waits until `wanted` is decided, whose launches must have been enqueued. Returns its
    /// failure.
    failure_ptr verify(std::unique_lock<std::mutex>& lock, const check_ptr& wanted);
    /// Decides the checks that have been enqueued on `queues`.
    void verify(std::unique_lock<std::mutex>& lock, std::span<command_queue* const> queues);

    /// An error that nothing has reported, or null. Unless `is_last`, it must be one that this
    /// thread has caused and that some array or download still holds.
    [[nodiscard]] failure_ptr unreported(bool is_last) const noexcept;

    /// Set while this thread issues the batch of another.
    static inline constinit thread_local const std::thread::id* on_behalf_of = nullptr;

private:
    struct queue_log;

    void follow(std::span<const argument> touched, check_ptr sources);
    check_ptr add_check(const stamp& at);
    check_ptr unite(check_ptr first, check_ptr second);
    void start_reading(std::uint64_t queues);
    void wait_for_logs(std::unique_lock<std::mutex>& lock, std::uint64_t queues,
                       const index_check* wanted);
    void read_faults(queue_log& log);
    void decide();

    context& owner_;
    std::vector<std::unique_ptr<queue_log>> logs_; ///< By queue. Most are null.
    std::vector<check_ptr> open_;                  ///< The oldest first.
    std::vector<check_ptr> downloaded_;
    std::size_t next_review_ = 0;
    std::uint32_t next_number_ = 1;
    std::vector<argument> flow_uses_;
    std::vector<std::pair<std::thread::id, failure_ptr>> errors_;
};

} // namespace kiln::detail::runtime
