// One device's OpenCL context, with its buffer pool and its streams.
#pragma once

#include <cstdint>
#include <memory>

#include "device/device.hpp"
#include "device/native.hpp"
#include "device/pool.hpp"
#include "device/storage.hpp"
#include "device/stream.hpp"

namespace kiln::detail::runtime {

class host_memory;
class timeline;

class context : public std::enable_shared_from_this<context> {
public:
    /// With `theirs`, a queue of foreign code on `chosen`, it works in that queue's OpenCL context,
    /// and retains both. The queue may run out of order.
    explicit context(runtime::device chosen, _cl_command_queue* theirs = nullptr);
    context(const context&) = delete;
    context& operator=(const context&) = delete;
    virtual ~context();

    [[nodiscard]] const runtime::device& device() const noexcept { return device_; }
    [[nodiscard]] _cl_context* handle() const noexcept { return handle_.get(); }
    /// What a kernel gets for a buffer that it does not use. Null if the device
    /// `takes_null_buffers`.
    [[nodiscard]] _cl_mem* placeholder() const noexcept { return placeholder_.get(); }
    runtime::pool& pool() noexcept { return pool_; }
    runtime::scheduler& scheduler() noexcept { return *scheduler_; }
    runtime::host_memory& host_memory() noexcept { return *host_memory_; }
    runtime::timeline& timeline() noexcept { return *timeline_; }

    /// This thread's current stream of this context: that of a scope, or else the main one.
    runtime::stream_state& stream() noexcept {
        for (const stream_choice* one = innermost_stream; one != nullptr; one = one->outer) {
            if (&one->queue->owner() == scheduler_.get()) {
                return *one->queue;
            }
        }
        return *main_;
    }

    /// Storage that keeps this context alive. Throws `out_of_memory`, naming `operation`.
    storage_ptr allocate(const char* operation, std::uint64_t bytes);

    /// Called after the host has waited for this context, which is a good time for slow work such
    /// as saving programs. `is_last` is true as the process exits.
    virtual void after_wait(bool is_last) noexcept = 0;

    // Working with foreign code, which uses one queue: `shared_queue()`. Storage that came from
    // `adopt` or went through `hand_over` is *shared* for the rest of its life. Each command on
    // shared storage, from any stream, runs after all that is in the shared queue by then, and
    // before all that is put there later. So one call for a buffer is enough, and neither side
    // waits on the host. (A command behind an unset user event counts from when it is released.)
    // Shared storage never enters the pool.

    /// The constructor's queue, or else the main stream's first.
    _cl_command_queue* shared_queue();

    /// Storage for a buffer of this OpenCL context, which it retains. While that storage lives,
    /// the same buffer gives it again; a buffer from `hand_over` gives its own storage.
    storage_ptr adopt(_cl_mem* buffer);

    /// Orders the shared queue after kiln's work on `memory`, and returns its buffer, unretained.
    /// It settles a deferral first, in the name of `operation`.
    _cl_mem* hand_over(const char* operation, const storage& memory);

private:
    struct releaser {
        void operator()(_cl_context* handle) const noexcept;
    };

    runtime::device device_;
    std::unique_ptr<_cl_context, releaser> handle_;
    native_buffer placeholder_;
    runtime::pool pool_;
    std::unique_ptr<runtime::timeline> timeline_;
    std::unique_ptr<runtime::host_memory> host_memory_;
    std::unique_ptr<runtime::scheduler> scheduler_;
    std::shared_ptr<runtime::stream_state> main_;
};

} // namespace kiln::detail::runtime
