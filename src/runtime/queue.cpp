#include "runtime/queue.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include <boost/compute/command_queue.hpp>

#include "runtime/deferral.hpp"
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

    /// Runs `call`, which returns OpenCL's status. GPUs find out only now that memory is short.
    template <class Call>
    void attempt(const char* action, const Call& call) {
        cl_int status = call();
        if (is_out_of_memory(status)) {
            spares_.clear();
            clFinish(handle());
            status = call();
        }
        check(action, status);
    }

    /// The same under the lock, for a command that does not wait.
    template <class Call>
    void submit(const char* action, const Call& call, std::size_t staged_bytes = 0) {
        const std::lock_guard lock{mutex_};
        if (commands_ == max_depth / 2 || staged_ + staged_bytes > half_bytes) {
            start_next_half();
        }
        attempt(action, call);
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

void queue::submit(const command& next) {
    if (active_deferral == nullptr || !active_deferral->take(next)) {
        std::visit([this](const auto& one) { enqueue(one); }, next);
    }
}

void queue::enqueue(const launch_command& next) {
    const work_range& range = next.range;
    // A fixed local size and no offset keep PoCL from compiling variants behind the cache's back.
    state_->submit("launching a kernel", [&] {
        return clEnqueueNDRangeKernel(state_->handle(), next.entry->bind(next.arguments),
                                      range.dimensions, nullptr, range.global.data(),
                                      range.local.data(), 0, nullptr, nullptr);
    });
}

void queue::enqueue(const fill_command& next) {
    // NVIDIA's fill faults past the first 2 GiB of a buffer, and the context is then lost. Copies
    // have no such limit, so they repeat the first part.
    const std::uint64_t filled = std::min(next.size, std::uint64_t{1} << 30);
    if (filled > 0) {
        state_->submit("filling a buffer", [&] {
            return clEnqueueFillBuffer(state_->handle(), next.target->buffer, next.pattern.data(),
                                       next.pattern.size(), 0, filled, 0, nullptr, nullptr);
        });
    }
    for (std::uint64_t offset = filled; offset < next.size; offset += filled) {
        enqueue(copy_command{
            next.target, next.target, {0, offset, std::min(filled, next.size - offset)}});
    }
}

void queue::enqueue(const copy_command& next) {
    const storage& source = *next.source;
    const storage& target = *next.target;
    const byte_runs& runs = next.runs;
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

void queue::enqueue(const write_command& next) {
    const std::span<const std::byte> bytes = next.bytes;
    const auto write_from = [&](const std::byte* from, cl_bool wait) {
        return clEnqueueWriteBuffer(state_->handle(), next.target->buffer, wait, 0, bytes.size(),
                                    from, 0, nullptr, nullptr);
    };
    if (bytes.size() > state::largest_staged_write) {
        state_->attempt("uploading", [&] { return write_from(bytes.data(), CL_TRUE); });
    } else if (!bytes.empty()) {
        state_->submit(
            "uploading", [&] { return write_from(state_->stage(bytes), CL_FALSE); }, bytes.size());
    }
}

void queue::enqueue(const foreign_command& next) {
    state_->submit("calling a library", [&] {
        (*next.enqueue)(state_->handle());
        return CL_SUCCESS;
    });
}

void queue::read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes) {
    settle_deferred("reading on the host");
    state_->attempt("downloading", [&] {
        return clEnqueueReadBuffer(state_->handle(), source.buffer, CL_TRUE, offset, bytes.size(),
                                   bytes.data(), 0, nullptr, nullptr);
    });
}

void queue::finish() { check("waiting for the queue", clFinish(state_->handle())); }

} // namespace kiln::detail::runtime
