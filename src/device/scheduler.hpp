// Orders a context's commands across its queues, from what each of them reads and writes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "device/command_queue.hpp"
#include "device/event.hpp"
#include "device/index_checks.hpp"

namespace kiln::detail::runtime {

/// The queues of one stream.
using queue_set = std::span<command_queue* const>;

class scheduler;
class stream_state;

/// The host's own use of a storage: a transfer that it waits for, or the start of a mapping. That
/// is no command of a queue, so the commands that conflict with it are held while this lives.
class host_access {
public:
    host_access(scheduler& owner, const argument& access) noexcept
        : owner_{owner}, access_{access} {}
    host_access(const host_access&) = delete;
    host_access& operator=(const host_access&) = delete;
    ~host_access();

    /// A queue in which the use comes after all that it depends on. It is valid after
    /// `scheduler::reach`.
    [[nodiscard]] _cl_command_queue* queue() const noexcept { return queue_; }
    [[nodiscard]] const track_ptr& track() const noexcept { return track_; }
    /// The index checks that the storage's contents depend on.
    [[nodiscard]] const check_ptr& checks() const noexcept { return checks_; }

private:
    friend class scheduler;

    scheduler& owner_;
    argument access_;
    bool is_of_callback_ = false;
    stamp at_;
    event_ptr ended_; ///< Made when a command first has to wait for it.
    _cl_command_queue* queue_ = nullptr;
    track_ptr track_;
    check_ptr checks_;
};

/// How a transfer that does not wait reaches the user's memory.
struct route {
    std::shared_ptr<const void> keep{};  ///< It lives until the transfer has ended.
    std::shared_ptr<std::byte> bounce{}; ///< Pinned memory for all of it.
    bool is_staged = false; ///< kiln's threads take it through pinned memory, in chunks.
};

/// Any thread may use it. One lock covers the storages' `usage`, the queues and the kernels'
/// arguments; it is not held while the host waits for an event, nor for the device unless that
/// is being timed or has just refused a command.
///
/// A command gets its stamp when it is issued, so hazards follow program order. It goes to OpenCL
/// at once, unless it is behind an unresolved event. Then it is held, with whatever follows it on
/// its queue or depends on it, and the thread that resolves the event enqueues them.
///
/// If the driver refuses a command, all queues come to rest before the error goes on. So nothing
/// that was half issued is still running, or using host memory.
class scheduler {
public:
    scheduler(context& owner, _cl_command_queue* theirs);
    scheduler(const scheduler&) = delete;
    scheduler& operator=(const scheduler&) = delete;
    ~scheduler();

    [[nodiscard]] context& owner() const noexcept { return owner_; }

    /// Queues for a new stream. An empty `name` is filled in.
    std::vector<command_queue*> open_queues(std::string& name, int width);
    void close_queues(queue_set stream) noexcept;

    void submit(queue_set stream, const command& next, std::span<const argument> touched);

    /// Copies without waiting, after earlier transfers that use the same host memory. A download
    /// sets `checks`, for `verify`.
    event_ptr transfer(queue_set stream, host_copy copy, route way, check_ptr& checks);

    /// An event that follows all that was issued to `stream`.
    event_ptr mark(queue_set stream);
    /// An event that follows the last write to `memory`.
    event_ptr mark(queue_set stream, const storage& memory);
    /// All that is issued to `stream` from now on follows `awaited`.
    void wait(queue_set stream, event_ptr awaited);

    /// Orders a queue of `stream` after the commands that `wanted` depends on, and waits while any
    /// of those is held. Throws if a failure cancels the access.
    void reach(queue_set stream, host_access& wanted);
    /// The same if that needs no wait and would not be cancelled. Returns whether it did.
    bool try_to_reach(queue_set stream, host_access& wanted);
    /// The stamp of the last write that was issued to `memory`.
    stamp last_write(const storage& memory);
    /// Reads one element. It needs neither a wait nor the end of a batch's run if the page around
    /// it has been read since the last write.
    void read_element(stream_state& stream, const storage& memory, std::uint64_t offset,
                      std::span<std::byte> element);

    /// Allocates what a launch that checks indices will need on `stream`.
    void prepare_checks(queue_set stream, const launch_command& next);
    /// Throws if one of these index checks has failed. It may wait for the device.
    void verify(const check_ptr& wanted);
    /// Waits for the checks on `stream`, or on all queues if it is empty, and returns
    /// `index_checks::unreported`.
    failure_ptr find_index_error(queue_set stream, bool is_last = false);
    /// Whether a read of `memory` is known to fail, because some work on it never ran.
    bool lacks_values(const storage& memory);
    /// Whether some work waits on the host, and so may yet be cancelled.
    bool holds_work();

    void flush(queue_set stream);
    /// Waits for `stream`, or for all queues, held commands included, even if it then throws.
    void finish(queue_set stream = {});
    /// Waits for the commands that OpenCL has.
    void drain();
    /// Waits until OpenCL has the commands that kiln holds for reasons of its own, though not those
    /// behind a user's event or a callback's read. A transfer in progress may be such a reason, and
    /// must not call this.
    void wait_for_own_holds();

    /// Keeps an error of `finish` for `recover`, ahead of the other failures.
    void note_failed_wait(failure_ptr failed);
    /// Makes the queues usable again, and returns a failure that cancelled work unreported, or
    /// null. If there is one and the caller cannot report it, nothing changes.
    failure_ptr recover(bool can_report);

    /// The queue that foreign code uses. That code cannot see held commands, so this first waits
    /// until OpenCL has all those that kiln holds for reasons of its own.
    _cl_command_queue* shared_queue();
    /// Orders the shared queue after the commands on `memory` that OpenCL has, and after all later
    /// ones as it gets them.
    void share(const storage& memory);

    /// Waits for the commands that conflict with the mapping, and refuses any more until it ends.
    void begin_mapping(queue_set stream, const storage& memory, bool for_writing);
    /// A write that was promised to `memory` will not come, so reading it must report `lost`.
    void note_lost_write(const storage& memory, const failure_ptr& lost);
    /// The same for a write that was never issued. Only a read reports `why`, and `finish` does
    /// not.
    void note_unwritten(const storage& memory, const failure_ptr& why);
    /// Clears the failure and the checks of storage that a new array takes over directly, rather
    /// than from the pool.
    void forget_failures(const storage& memory) noexcept;
    /// Ends a mapping. `lost` is null, or the reason why the host's writes have not reached the
    /// device.
    void end_mapping(const storage& memory, const failure_ptr& lost) noexcept;
    /// Throws as a command that writes `memory` would.
    void check_unmapped(const storage& memory);

private:
    friend class host_access;

    struct entry;
    struct held_entry;
    struct backlog;
    struct pending_transfer;
    class section;

    /// Whether a pending transfer is an upload, the number of bits in its size, and its host
    /// address.
    using transfer_key = std::tuple<bool, int, std::uintptr_t, const pending_transfer*>;

    // hazards.cpp
    backlog& backlog_of(const command_queue& one) noexcept;
    void make_room(section& guard, queue_set stream, std::size_t staged_bytes);
    void find_needs(section& guard, std::span<const argument> touched);
    command_queue& choose(section& guard, queue_set stream);
    command_queue& best_of(queue_set stream) noexcept;
    bool is_blocked(const command_queue& chosen) noexcept;
    stamp issue(section& guard, command_queue& chosen, const entry& next);
    void hold(command_queue& chosen, const entry& next);
    failure_ptr cancellation(const command_queue& chosen, std::span<const argument> touched,
                             std::uint64_t issued_at) noexcept;
    void run(section& guard, command_queue& chosen, const entry& next, std::span<const stamp> needs,
             std::uint64_t issued_at);
    void pass(command_queue& chosen, const entry& next);
    failure_ptr remember(failure_ptr failed);
    void come_to_rest() noexcept;
    void release_after(section& guard, event_ptr gate);
    void release_held() noexcept;
    void release_first(section& guard, command_queue& blocked) noexcept;

    // pending_transfers.cpp
    [[nodiscard]] std::vector<const pending_transfer*>
    transfers_in_the_way(const host_copy& copy) const;
    void wait_for_arrivals(section& guard, const host_copy& upload);
    void add_host_need(const host_copy& copy, const pending_transfer& earlier);
    stamp stage(section& guard, command_queue& chosen, const host_copy& copy,
                const event_ptr& done);
    void forget_ended_transfers(section& guard);

    // host_access.cpp
    [[noreturn]] static void refuse_as_mapped(const argument& access);
    void add_host_accesses(section& guard, std::span<const argument> touched);
    bool would_run(const command_queue& chosen, const argument& access) noexcept;
    event_ptr stake(section& guard, command_queue& chosen, host_access& wanted);
    void await(const event_ptr& turn, host_access& wanted);
    void leave(host_access& ended) noexcept;
    event_ptr brief_gate(bool even_of_callback) noexcept;
    bool pass_brief_gate(section& guard);

    // scheduler.cpp
    [[nodiscard]] event_ptr make_event() const;
    void finish_enqueued(section& guard, queue_set queues);

    context& owner_;
    std::mutex mutex_;
    index_checks checks_;
    std::vector<argument> checking_arguments_;
    std::atomic<bool> has_failures_{false}; ///< Never cleared, since storage keeps its failure.
    std::vector<std::unique_ptr<command_queue>> queues_;
    std::vector<command_queue*> all_;
    std::vector<std::unique_ptr<backlog>> backlogs_; ///< By queue.
    int open_queues_ = 0;
    int streams_made_ = 0;
    std::uint64_t clock_ = 0;
    native_queue shared_queue_;
    std::vector<stamp> needs_;     ///< What the command that is being issued must follow.
    std::vector<event_ptr> gates_; ///< What the host must see before that command is enqueued.
    std::vector<host_access*> host_accesses_;
    std::set<transfer_key>
        transfers_by_address_; ///< Those that a later transfer may have to follow.
    std::vector<failure_ptr> failures_;
};

} // namespace kiln::detail::runtime
