#include "runtime/queue.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include <boost/compute/command_queue.hpp>

#include "runtime/opencl.hpp"

namespace kiln::detail::runtime {

// Commands go through the C API, because Boost.Compute makes an event for each one, which adds a
// third to the cost of a launch.
class queue::state {
public:
    static constexpr std::size_t largest_staged_write = 64 << 10;

    state(_cl_context* context, const device& target, pool& spares)
        : queue_{compute::context{context}, compute::device{target.id}}, spares_{spares} {}

    [[nodiscard]] cl_command_queue handle() const noexcept { return queue_.get(); }

    /// Runs `command`, which returns OpenCL's status. GPUs find out only now that memory is short.
    template <class Command>
    void attempt(const char* action, const Command& command) {
        cl_int status = command();
        if (is_out_of_memory(status)) {
            spares_.clear();
            clFinish(handle());
            status = command();
        }
        check(action, status);
    }

    /// The same under the lock, for a command that does not wait.
    template <class Command>
    void submit(const char* action, const Command& command, std::size_t staged_bytes = 0) {
        const std::lock_guard lock{mutex_};
        if (commands_ == max_depth / 2 || staged_ + staged_bytes > half_bytes) {
            start_next_half();
        }
        attempt(action, command);
        ++commands_;
        staged_ += staged_bytes;
    }

    /// Within `submit`: a copy of `bytes` that lasts until the command has run.
    const std::byte* stage(std::span<const std::byte> bytes) {
        std::byte* const copy = &staging_[half_ * half_bytes + staged_];
        std::ranges::copy(bytes, copy);
        return copy;
    }

private:
    static constexpr std::size_t half_bytes = 4 * largest_staged_write;

    /// Commands come in halves of the depth, each ended by a marker. Starting one waits for the
    /// one before last, so the device always has work, and that half's staging memory is free.
    void start_next_half() {
        translating("waiting for the queue", [&] {
            // Boost.Compute's enqueue_marker allocates, to read the device's version.
            compute::event marker;
            check("marking the queue",
                  clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker.get()));
            queue_.flush();
            if (last_marker_.get() != nullptr) {
                last_marker_.wait();
            }
            last_marker_ = std::move(marker);
        });
        half_ = 1 - half_;
        commands_ = 0;
        staged_ = 0;
    }

    compute::command_queue queue_;
    pool& spares_;

    std::mutex mutex_;
    compute::event last_marker_;
    int commands_ = 0;
    std::vector<std::byte> staging_ = std::vector<std::byte>(2 * half_bytes);
    std::size_t half_ = 0;
    std::size_t staged_ = 0;
};

queue::queue(_cl_context* context, const device& target, pool& spares)
    : state_{translating("creating a queue",
                         [&] { return std::make_unique<state>(context, target, spares); })} {}

queue::~queue() { clFinish(state_->handle()); }

void queue::launch(kernel& entry, std::span<const argument> arguments, const work_range& range) {
    // A fixed local size and no offset keep PoCL from compiling variants behind the cache's back.
    state_->submit("launching a kernel", [&] {
        return clEnqueueNDRangeKernel(state_->handle(), entry.bind(arguments), range.dimensions,
                                      nullptr, range.global.data(), range.local.data(), 0, nullptr,
                                      nullptr);
    });
}

void queue::fill(const storage& target, std::span<const std::byte> pattern, std::uint64_t size) {
    // NVIDIA's fill faults past the first 2 GiB of a buffer, and the context is then lost. Copies
    // have no such limit, so they repeat the first part.
    const std::uint64_t filled = std::min(size, std::uint64_t{1} << 30);
    if (filled > 0) {
        state_->submit("filling a buffer", [&] {
            return clEnqueueFillBuffer(state_->handle(), target.buffer, pattern.data(),
                                       pattern.size(), 0, filled, 0, nullptr, nullptr);
        });
    }
    for (std::uint64_t offset = filled; offset < size; offset += filled) {
        copy(target, target, {0, offset, std::min(filled, size - offset)});
    }
}

void queue::copy(const storage& source, const storage& target, const byte_runs& runs) {
    const auto copy_one = [&](std::uint64_t run) {
        state_->submit("copying a buffer", [&] {
            return clEnqueueCopyBuffer(state_->handle(), source.buffer, target.buffer,
                                       runs.from + run * runs.pitch, runs.to + run * runs.pitch,
                                       runs.length, 0, nullptr, nullptr);
        });
    };
    // Some drivers want a whole pitch after each run of a rectangle, which the last may not have,
    // and some hold a pitch in 31 bits.
    const std::uint64_t in_rectangle = runs.pitch < (std::uint64_t{1} << 31) ? runs.count - 1 : 0;
    if (in_rectangle > 0) {
        const std::array<std::size_t, 3> from{runs.from, 0, 0};
        const std::array<std::size_t, 3> to{runs.to, 0, 0};
        const std::array<std::size_t, 3> region{runs.length, in_rectangle, 1};
        state_->submit("copying a buffer", [&] {
            return clEnqueueCopyBufferRect(state_->handle(), source.buffer, target.buffer,
                                           from.data(), to.data(), region.data(), runs.pitch, 0,
                                           runs.pitch, 0, 0, nullptr, nullptr);
        });
    }
    for (std::uint64_t run = in_rectangle; run < runs.count; ++run) {
        copy_one(run);
    }
}

void queue::write(const storage& target, std::span<const std::byte> bytes) {
    const auto enqueue = [&](const std::byte* from, cl_bool wait) {
        return clEnqueueWriteBuffer(state_->handle(), target.buffer, wait, 0, bytes.size(), from, 0,
                                    nullptr, nullptr);
    };
    if (bytes.size() > state::largest_staged_write) {
        state_->attempt("uploading", [&] { return enqueue(bytes.data(), CL_TRUE); });
    } else if (!bytes.empty()) {
        state_->submit(
            "uploading", [&] { return enqueue(state_->stage(bytes), CL_FALSE); }, bytes.size());
    }
}

void queue::read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes) {
    state_->attempt("downloading", [&] {
        return clEnqueueReadBuffer(state_->handle(), source.buffer, CL_TRUE, offset, bytes.size(),
                                   bytes.data(), 0, nullptr, nullptr);
    });
}

void queue::finish() { check("waiting for the queue", clFinish(state_->handle())); }

} // namespace kiln::detail::runtime
