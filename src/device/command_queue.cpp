// Commands go through the C API, because Boost.Compute makes an event for each one, which adds a
// third to the cost of a launch.
#include "device/command_queue.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <utility>

#include "device/context.hpp"
#include "device/opencl.hpp"
#include "device/shortage.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

constexpr std::size_t half_bytes = 4 * command_queue::largest_staged_write;
constexpr std::uint64_t largest_fill = 1 << 30;
constexpr std::size_t events_kept = 256;

std::uint64_t size_of_buffers(std::span<const argument> arguments) {
    std::uint64_t total = 0;
    for (auto one = arguments.begin(); one != arguments.end(); ++one) {
        if (one->memory != nullptr && std::find(arguments.begin(), one, *one) == one) {
            total += one->memory->size;
        }
    }
    return total;
}

bool is_single_call(const command& next) noexcept {
    const auto* const fill = std::get_if<fill_command>(&next);
    const auto* const copy = std::get_if<copy_command>(&next);
    return !std::holds_alternative<foreign_command>(next) &&
           (fill == nullptr || fill->size <= largest_fill) &&
           (copy == nullptr || copy->runs.count == 1);
}

struct describer {
    const timeline& names;

    sample operator()(const launch_command& next) const {
        return {.name = names.name_of(next.entry->owner()),
                .bytes = next.traffic != 0 ? next.traffic : size_of_buffers(next.arguments)};
    }
    sample operator()(const fill_command& next) const {
        return {.what = sample::kind::transfer, .name = "fill", .bytes = next.size};
    }
    sample operator()(const copy_command& next) const {
        return {.what = sample::kind::transfer,
                .name = "copy",
                .bytes = 2 * next.runs.length * next.runs.count};
    }
    sample operator()(const write_command& next) const {
        return {.what = sample::kind::transfer, .name = "upload", .bytes = next.bytes.size()};
    }
    sample operator()(const foreign_command& next) const {
        return {.name = "library call", .bytes = size_of_buffers(next.buffers)};
    }
};

} // namespace

std::int32_t host_copy::enqueue(_cl_command_queue* queue, bool blocks, std::uint32_t wait_count,
                                _cl_event* const* waits, _cl_event** event) const noexcept {
    std::byte* const bytes = bounce != nullptr ? bounce : host;
    const cl_bool blocking = blocks ? CL_TRUE : CL_FALSE;
    return is_upload ? clEnqueueWriteBuffer(queue, device->buffer, blocking, offset, size, bytes,
                                            wait_count, waits, event)
                     : clEnqueueReadBuffer(queue, device->buffer, blocking, offset, size, bytes,
                                           wait_count, waits, event);
}

command_queue::command_queue(context& owner, native_queue handle, std::size_t index)
    : owner_{owner}, timeline_{owner.timeline()}, index_{index}, plain_{std::move(handle)},
      current_{plain_.get()}, recent_(events_kept), staging_(2 * half_bytes) {}

void command_queue::note_completed(std::uint64_t position) noexcept {
    completed_ = std::max(completed_.load(), position);
}

/// Commands are counted in halves of `max_depth`, and each half has its own staging memory. A new
/// half starts only when the one before last has ended. So the device always has work, and the
/// memory that is reused is free.
native_event command_queue::make_room(std::size_t bytes) {
    if (commands_ < stream_state::max_depth / 2 && staged_ + bytes <= half_bytes) {
        return {};
    }
    if (!has_ended(last_half_.event)) {
        flush();
        return last_half_.event;
    }
    note_completed(last_half_.position);
    last_half_ = {enqueued_, enqueue_marker(current_)};
    needs_flush_ = true;
    flush();
    last_overflow_ = std::exchange(overflow_, {});
    half_ = 1 - half_;
    commands_ = 0;
    staged_ = 0;
    return {};
}

void command_queue::wait_for(const stamp& other, bool is_for_transfer) {
    command_queue& source = *other.where;
    if (&source == this || source.has_completed(other.position)) {
        return;
    }
    awaited_.resize(std::max(awaited_.size(), source.index_ + 1));
    if (other.position <= awaited_[source.index_]) {
        return;
    }
    native_event awaited = source.event_after(other.position);
    if (is_for_transfer && has_ended(awaited)) {
        source.note_completed(other.position);
        return;
    }
    wait_list_.push_back(waits_.emplace_back(std::move(awaited)).get());
    awaited_[source.index_] = other.position;
}

void command_queue::enqueue_waits() {
    if (!waits_.empty()) {
        check("ordering two queues",
              clEnqueueBarrierWithWaitList(current_, static_cast<cl_uint>(wait_list_.size()),
                                           wait_list_.data(), nullptr));
        waits_.clear();
        wait_list_.clear();
        needs_flush_ = true;
    }
}

void command_queue::enqueue(const command& next, bool wants_event) {
    wants_event_ = wants_event;
    latest_ = {};
    const auto put_it = [&] { std::visit([this](const auto& one) { put(one); }, next); };
    if (timeline_.is_on()) {
        measure(
            is_single_call(next), [&] { return std::visit(describer{timeline_}, next); }, put_it);
    } else {
        follow_profiler();
        put_it();
    }
}

void command_queue::enqueue(const host_copy& next) {
    wants_event_ = true;
    if (next.bounce != nullptr && next.is_upload) {
        std::memcpy(next.bounce, next.host, next.size);
    }
    const auto put_it = [&] {
        attempt(next.action(),
                [&](auto... events) { return next.enqueue(current_, false, events...); });
    };
    if (timeline_.is_on() && !next.device->usage.is_status) {
        const auto describe = [&] {
            return sample{.what = sample::kind::transfer, .name = next.name(), .bytes = next.size};
        };
        measure(true, describe, put_it);
    } else {
        follow_profiler();
        put_it();
    }
}

void command_queue::advance() noexcept {
    ++enqueued_;
    ++commands_;
    needs_flush_ = true;
    if (latest_) {
        remember(enqueued_, std::move(latest_));
    }
}

void command_queue::come_to_rest() noexcept {
    wait_quietly(current_);
    note_completed(enqueued_);
    waits_.clear();
    wait_list_.clear();
    latest_ = {};
}

native_event command_queue::event_after(std::uint64_t position) {
    const marked* closest = nullptr;
    for (std::size_t back = 1; back <= std::min(remembered_, events_kept); ++back) {
        const marked& one = recent_[(remembered_ - back) % events_kept];
        if (one.position < position) {
            break;
        }
        closest = &one;
    }
    native_event found = closest != nullptr ? closest->event : enqueue_marker(current_);
    if (closest == nullptr) {
        remember(enqueued_, found);
        needs_flush_ = true;
    }
    // The specification lets a queue hold its commands until it is flushed, so whoever waits for
    // this event from another queue could otherwise wait for ever.
    flush();
    return found;
}

void command_queue::flush() {
    if (needs_flush_) {
        runtime::flush(current_);
        needs_flush_ = false;
    }
}

/// Runs `call` with OpenCL's three arguments about events; it returns the status. GPUs find out
/// only now that memory is short.
template <class Call>
void command_queue::attempt(const char* action, const Call& call) {
    cl_event made = nullptr;
    cl_event* const event = wants_event_ ? &made : nullptr;
    const auto count = static_cast<cl_uint>(wait_list_.size());
    const cl_event* const awaited = count > 0 ? wait_list_.data() : nullptr;
    cl_int status = call(count, awaited, event);
    if (is_out_of_memory(status)) {
        release_spare_buffers();
        runtime::wait_for(current_);
        status = call(count, awaited, event);
    }
    if (is_out_of_memory(status)) {
        throw_failure(concat(action, " with ", owner_.pool().bytes_in_use(), " bytes of arrays on ",
                             owner_.device().info.name)
                          .c_str(),
                      status);
    }
    check(action, status);
    latest_ = native_event::adopt(made);
    waits_.clear();
    wait_list_.clear();
}

template <class Describe, class Enqueue>
void command_queue::measure(bool is_one_call, const Describe& describe, const Enqueue& enqueue_it) {
    follow_profiler();
    enqueue_waits();
    sample taken = describe();
    taken.track = track;
    const bool has_device_clock = current_ == timed_.get();
    if (!has_device_clock) {
        runtime::wait_for(current_);
    }
    wants_event_ = true;
    taken.begin = host_clock();
    if (has_device_clock && !is_one_call) {
        taken.in_front = tick(current_);
    }
    enqueue_it();
    if (has_device_clock) {
        taken.last = is_one_call && latest_ ? latest_ : tick(current_);
        runtime::flush(current_);
    } else {
        runtime::wait_for(current_);
    }
    taken.end = host_clock();
    timeline_.add(std::move(taken));
}

/// Enqueues the smallest real command, to get a time from the device. A marker would not do, since
/// a driver need not run it on the device.
native_event command_queue::tick(_cl_command_queue* queue) {
    const cl_int zero = 0;
    if (!tick_target_) {
        cl_int status = CL_SUCCESS;
        tick_target_ =
            native_buffer::adopt(clCreateBuffer(owner_.handle(), 0, sizeof zero, nullptr, &status));
        check("allocating a buffer", status);
    }
    cl_event event = nullptr;
    check("timing a command", clEnqueueFillBuffer(queue, tick_target_.get(), &zero, sizeof zero, 0,
                                                  sizeof zero, 0, nullptr, &event));
    return native_event::adopt(event);
}

/// Switches to the timed queue while a profiler lives, and back afterwards. There are two queues
/// because OpenCL fixes at creation whether a queue is timed, and timing is not free.
void command_queue::follow_profiler() {
    const bool is_on = timeline_.is_on();
    if (is_on && !has_tried_timing_) {
        native_queue made = open_queue(owner_.handle(), owner_.device(), true);
        if (made && !timeline_.driver_has_times) {
            const native_event probe = tick(made.get());
            runtime::flush(made.get());
            runtime::wait_for(probe);
            timeline_.driver_has_times = has_times(probe);
        }
        timed_ = timeline_.driver_has_times ? std::move(made) : native_queue{};
        has_tried_timing_ = true;
    }
    _cl_command_queue* const wanted = is_on && timed_ ? timed_.get() : plain_.get();
    if (wanted != current_) {
        chain(current_, wanted);
        current_ = wanted;
        needs_flush_ = true;
    }
}

void command_queue::remember(std::uint64_t position, native_event event) noexcept {
    recent_[remembered_++ % events_kept] = {position, std::move(event)};
}

/// A copy of `bytes` that lasts until the command has run. Commands that were held on the host come
/// in without `make_room`, and may be large, so their bytes may go to `overflow_`.
const std::byte* command_queue::stage(std::span<const std::byte> bytes) {
    if (staged_ + bytes.size() > half_bytes) {
        staged_ = half_bytes + 1;
        try {
            return overflow_.emplace_back(bytes.begin(), bytes.end()).data();
        } catch (const std::bad_alloc&) {
            throw_failure("uploading", CL_OUT_OF_HOST_MEMORY);
        }
    }
    std::byte* const copy = &staging_[half_ * half_bytes + staged_];
    std::memcpy(copy, bytes.data(), bytes.size());
    staged_ += bytes.size();
    return copy;
}

void command_queue::put(const launch_command& next) {
    const work_range& range = next.range;
    // A fixed local size and no offset keep PoCL from compiling variants behind the cache's back.
    attempt("launching a kernel", [&](auto... events) {
        return clEnqueueNDRangeKernel(
            current_, next.entry->bind(next.arguments, owner_.placeholder()), range.dimensions,
            nullptr, range.global.data(), range.local.data(), events...);
    });
    next.entry->note_launch(current_, range);
}

void command_queue::put(const fill_command& next) {
    // NVIDIA's fill faults past the first 2 GiB of a buffer, and the context is then lost. Copies
    // have no such limit, so they repeat the first part.
    const std::uint64_t filled = std::min(next.size, largest_fill);
    if (filled > 0) {
        attempt("filling a buffer", [&](auto... events) {
            return clEnqueueFillBuffer(current_, next.target->buffer, next.pattern.data(),
                                       next.pattern.size(), 0, filled, events...);
        });
    }
    for (std::uint64_t offset = filled; offset < next.size; offset += filled) {
        put(copy_command{
            next.target, next.target, {0, offset, std::min(filled, next.size - offset)}});
    }
}

void command_queue::put(const copy_command& next) {
    const storage& source = *next.source;
    const storage& target = *next.target;
    const byte_runs& runs = next.runs;
    // Some drivers want a whole pitch after each run of a rectangle, which the last may not have,
    // and some hold a pitch in 31 bits.
    const std::uint64_t in_rectangle = runs.pitch < (std::uint64_t{1} << 31) ? runs.count - 1 : 0;
    const std::uint64_t to_pitch = runs.is_packed ? runs.length : runs.pitch;
    if (in_rectangle > 0) {
        const std::array<std::size_t, 3> from{runs.from, 0, 0};
        const std::array<std::size_t, 3> to{runs.to, 0, 0};
        const std::array<std::size_t, 3> region{runs.length, in_rectangle, 1};
        attempt("copying a buffer", [&](auto... events) {
            return clEnqueueCopyBufferRect(current_, source.buffer, target.buffer, from.data(),
                                           to.data(), region.data(), runs.pitch, 0, to_pitch, 0,
                                           events...);
        });
    }
    for (std::uint64_t run = in_rectangle; run < runs.count; ++run) {
        attempt("copying a buffer", [&](auto... events) {
            return clEnqueueCopyBuffer(current_, source.buffer, target.buffer,
                                       runs.from + run * runs.pitch, runs.to + run * to_pitch,
                                       runs.length, events...);
        });
    }
}

void command_queue::put(const write_command& next) {
    if (next.bytes.empty()) {
        return;
    }
    const std::byte* const from = stage(next.bytes);
    attempt("uploading", [&](auto... events) {
        return clEnqueueWriteBuffer(current_, next.target->buffer, CL_FALSE, next.offset,
                                    next.bytes.size(), from, events...);
    });
}

void command_queue::put(const foreign_command& next) {
    enqueue_waits();
    (*next.enqueue)(current_);
    if (wants_event_) {
        latest_ = enqueue_marker(current_);
    }
}

} // namespace kiln::detail::runtime
