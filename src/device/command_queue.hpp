// One in-order OpenCL queue, with a count of its commands.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "device/command.hpp"
#include "device/native.hpp"
#include "device/timeline.hpp"

namespace kiln::detail::runtime {

/// A copy between storage and host memory. The host memory must outlast the copy.
struct host_copy {
    const storage* device;
    std::uint64_t offset;
    std::byte* host;
    std::size_t size;
    bool is_upload;
    /// Pinned memory that stands in for `host`. A download leaves its bytes there.
    std::byte* bounce = nullptr;

    [[nodiscard]] argument access() const noexcept {
        return is_upload ? argument::output(device, size) : argument::input(device);
    }
    [[nodiscard]] const char* name() const noexcept { return is_upload ? "upload" : "download"; }
    [[nodiscard]] const char* action() const noexcept {
        return is_upload ? "uploading" : "downloading";
    }
    /// Enqueues the copy, with OpenCL's three arguments about events, and returns OpenCL's status.
    std::int32_t enqueue(_cl_command_queue* queue, bool blocks, std::uint32_t wait_count = 0,
                         _cl_event* const* waits = nullptr,
                         _cl_event** event = nullptr) const noexcept;
};

/// Only `has_completed` may be called without the scheduler's lock.
class command_queue {
public:
    static constexpr std::size_t largest_staged_write = 64 << 10;

    command_queue(context& owner, native_queue handle, std::size_t index);

    [[nodiscard]] std::size_t index() const noexcept { return index_; }
    [[nodiscard]] _cl_command_queue* handle() const noexcept { return current_; }
    [[nodiscard]] _cl_command_queue* plain_handle() const noexcept { return plain_.get(); }
    /// The position of the last command that OpenCL has.
    [[nodiscard]] std::uint64_t enqueued() const noexcept { return enqueued_; }
    /// Whether the command at `position` is known to have ended. It does not ask the driver.
    [[nodiscard]] bool has_completed(std::uint64_t position) const noexcept {
        return position <= completed_.load(std::memory_order_relaxed);
    }
    void note_completed(std::uint64_t position) noexcept;

    /// Makes room for a command that stages `bytes`. If it returns an event, the caller must wait
    /// for that and call again.
    native_event make_room(std::size_t bytes);

    /// Later commands will run after `other`, which has been enqueued. `is_for_transfer` makes it
    /// ask the driver whether that has ended, since a wait leaves the bus idle for a while.
    void wait_for(const stamp& other, bool is_for_transfer);
    /// Enqueues a barrier for what `wait_for` has collected. `enqueue` passes those waits on by
    /// itself, so only other users of `handle()` must call this.
    void enqueue_waits();

    // `enqueue` gives OpenCL the command for the next position, and `advance` then counts that
    // position as taken.
    void enqueue(const command& next, bool wants_event);
    void enqueue(const host_copy& next);
    void advance() noexcept;
    /// Waits for every enqueued command, and forgets the waits and the event of a half-issued one.
    void come_to_rest() noexcept;

    /// An event, flushed, that follows the command at `position` as closely as can be.
    native_event event_after(std::uint64_t position);
    void flush();

    track_ptr track;

private:
    struct marked {
        std::uint64_t position = 0;
        native_event event;
    };

    template <class Call>
    void attempt(const char* action, const Call& call);
    template <class Describe, class Enqueue>
    void measure(bool is_one_call, const Describe& describe, const Enqueue& enqueue_it);
    native_event tick(_cl_command_queue* queue);
    void follow_profiler();
    void remember(std::uint64_t position, native_event event) noexcept;
    const std::byte* stage(std::span<const std::byte> bytes);

    void put(const launch_command& next);
    void put(const fill_command& next);
    void put(const copy_command& next);
    void put(const write_command& next);
    void put(const foreign_command& next);

    context& owner_;
    timeline& timeline_;
    std::size_t index_;
    native_queue plain_;
    native_queue timed_; ///< Stands in for `plain_` under a profiler, if the driver can time it.
    native_buffer tick_target_;
    bool has_tried_timing_ = false;
    _cl_command_queue* current_;

    std::uint64_t enqueued_ = 0;
    std::atomic<std::uint64_t> completed_{0};
    bool needs_flush_ = false;
    std::vector<std::uint64_t> awaited_; ///< For each queue, the last position waited for.

    std::vector<native_event> waits_;
    std::vector<_cl_event*> wait_list_;
    bool wants_event_ = false;
    native_event latest_;        ///< The event of the last OpenCL call before `advance`.
    std::vector<marked> recent_; ///< A ring of the latest events, for `event_after`.
    std::size_t remembered_ = 0;

    // Commands come in halves of the depth, each with a marker and its own staging memory.
    marked last_half_;
    int commands_ = 0;
    std::vector<std::byte> staging_;
    std::size_t half_ = 0;
    std::size_t staged_ = 0;
    std::vector<std::vector<std::byte>> overflow_;
    std::vector<std::vector<std::byte>> last_overflow_;
};

} // namespace kiln::detail::runtime
