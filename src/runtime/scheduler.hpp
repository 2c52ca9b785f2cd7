// Orders a context's commands across its lanes, from what each of them reads and writes.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/event.hpp"
#include "runtime/lane.hpp"

namespace kiln::detail::runtime {

/// The lanes of one stream.
using lane_set = std::span<lane* const>;

/// A lane's queue, from which a thread may make transfers that it waits for.
struct passage {
    _cl_command_queue* queue;
    track_ptr track;
};

/// How a transfer that does not wait reaches the user's memory.
struct route {
    std::shared_ptr<const void> keep{};  ///< It lives until the transfer has ended.
    std::shared_ptr<std::byte> bounce{}; ///< Pinned memory for all of it.
    bool is_staged = false; ///< kiln's threads take it through pinned memory, in chunks.
};

/// Any thread may use it. One lock covers the storages' `usage`, the lanes and the kernels'
/// arguments; it is not held while the host waits for the device or for an event.
///
/// A command gets its stamp when it is issued, so hazards follow program order. It goes to OpenCL
/// at once, unless it is behind an unresolved event. Then it is held, with whatever follows it on
/// its lane or depends on it, and the thread that resolves the event enqueues them.
class scheduler {
public:
    scheduler(context& owner, _cl_command_queue* theirs);
    scheduler(const scheduler&) = delete;
    scheduler& operator=(const scheduler&) = delete;
    ~scheduler();

    [[nodiscard]] context& owner() const noexcept { return owner_; }

    /// Lanes for a new stream. An empty `name` is filled in.
    std::vector<lane*> open_lanes(std::string& name, int width);
    void close_lanes(lane_set stream) noexcept;

    void submit(lane_set stream, const command& next);

    /// Copies without waiting, after earlier transfers that use the same host memory.
    event_ptr transfer(lane_set stream, host_copy copy, route way);

    /// An event that follows all that was issued to `stream`.
    event_ptr mark(lane_set stream);
    /// An event that follows the last write to `memory`.
    event_ptr mark(lane_set stream, const storage& memory);
    /// All that is issued to `stream` from now on follows `awaited`.
    void wait(lane_set stream, event_ptr awaited);

    /// Orders a lane of `stream` after what `access` depends on, waiting while that is held.
    /// Reports a failure of it.
    passage reach(lane_set stream, const argument& access);
    /// The same for a write, if that needs no wait and would not be cancelled.
    std::optional<passage> try_to_reach(lane_set stream, const storage& target);
    /// The lane of the last write to a status record; null while that write is held.
    _cl_command_queue* writer_of(const storage& record);

    void flush(lane_set stream);
    /// Waits for `stream`, or for all lanes, held commands included.
    void finish(lane_set stream = {});
    /// Waits for the commands that OpenCL has.
    void drain();
    /// Forgets the failures so far, and throws one that cancelled work unreported.
    void recover();

    _cl_command_queue* shared_queue();
    void share(const storage& memory);

    /// While storage is mapped, commands that conflict with the host's use of it are refused.
    void begin_mapping(const storage& memory, bool for_writing);
    void end_mapping(const storage& memory) noexcept;
    /// Throws as a command that writes `memory` would.
    void check_unmapped(const storage& memory);

private:
    struct step;
    struct held_step;
    struct backlog;
    struct flight;
    class section;

    backlog& backlog_of(const lane& one) noexcept;
    static void make_room(section& guard, lane_set stream, std::size_t staged_bytes);
    void find_needs(std::span<const argument> touched);
    void forget_ended_flights(section& guard);
    std::vector<event_ptr> add_host_needs(const host_copy& copy);
    lane& choose(lane_set stream) noexcept;
    bool is_blocked(const lane& chosen, std::span<const stamp> needs) noexcept;
    stamp issue(section& guard, lane& chosen, const step& next);
    void hold(lane& chosen, const step& next);
    failure_ptr cancellation(const lane& chosen, std::span<const argument> touched,
                             std::uint64_t issued_at) noexcept;
    void run(section& guard, lane& chosen, const step& next, std::span<const stamp> needs,
             std::uint64_t issued_at);
    void pass(lane& chosen, const step& next);
    void release_held() noexcept;
    void release_first(section& guard, lane& blocked) noexcept;
    void release_after(const event_ptr& gate);
    void finish_enqueued(section& guard, lane_set lanes);

    context& owner_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<lane>> lanes_;
    std::vector<lane*> all_;
    std::vector<std::unique_ptr<backlog>> backlogs_; ///< By lane.
    int open_lanes_ = 0;
    int streams_made_ = 0;
    std::uint64_t clock_ = 0;
    native_queue shared_queue_;
    std::vector<stamp> needs_; ///< Of the command in hand.
    std::vector<flight> flights_;
    std::vector<failure_ptr> failures_;
};

} // namespace kiln::detail::runtime
