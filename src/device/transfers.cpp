#include "device/transfers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include "device/context.hpp"
#include "device/deliveries.hpp"
#include "device/host_memory.hpp"
#include "device/lifetime.hpp"
#include "device/opencl.hpp"
#include "device/scheduler.hpp"
#include "device/shortage.hpp"
#include "support/on_exit.hpp"
#include "support/progress.hpp"

namespace kiln::detail::runtime {

namespace {

constexpr std::size_t chunk_bytes = host_memory::chunk_bytes;

/// Chooses how `copy` reaches the host's memory. Pageable memory goes through kiln's own pinned
/// memory where that is quicker than through the driver's.
route route_for(context& owner, const host_copy& copy) {
    if (auto pinned = host_memory::find(copy.host)) {
        return {.keep = std::move(pinned)};
    }
    return {.bounce = owner.host_memory().borrow_bounce(copy.size),
            .is_staged = copy.size >= 2 * chunk_bytes && !owner.device().info.shares_host_memory};
}

void note(context& owner, const host_copy& copy, const track_ptr& track, std::int64_t begin) {
    owner.timeline().add(
        {sample::kind::transfer, track, copy.name(), copy.size, begin, host_clock()});
}

/// Copies chunks of `whole` until none is left. The device moves one chunk while this thread copies
/// another.
void relay_chunks(const host_memory::relay& through, const host_copy& whole,
                  std::atomic<std::size_t>& taken) {
    struct slot {
        native_event moved;
        host_copy part{};
    };
    const on_exit settle{[&] { wait_quietly(through.queue.get()); }};
    std::array<slot, 2> slots;
    for (std::size_t turn = 0, idle = 0; idle < slots.size(); turn = 1 - turn) {
        slot& own = slots[turn];
        std::byte* const room = &through.room->bytes()[turn * chunk_bytes];
        if (const native_event moved = std::move(own.moved)) {
            wait_for(moved);
            if (!whole.is_upload) {
                std::memcpy(whole.host + (own.part.offset - whole.offset), room, own.part.size);
            }
        }
        const std::size_t start = taken.fetch_add(chunk_bytes);
        if (start >= whole.size) {
            ++idle;
            continue;
        }
        own.part = {whole.device, whole.offset + start, room,
                    std::min(chunk_bytes, whole.size - start), whole.is_upload};
        if (whole.is_upload) {
            std::memcpy(room, whole.host + start, own.part.size);
        }
        cl_event moved = nullptr;
        check(whole.action(), own.part.enqueue(through.queue.get(), false, 0, nullptr, &moved));
        own.moved = native_event::adopt(moved);
        flush(through.queue.get());
    }
}

void copy_now(context& owner, const host_access& reached, host_copy copy) {
    const route way = route_for(owner, copy);
    const bool is_timed = owner.timeline().is_on();
    if (way.is_staged || is_timed) {
        wait_for(reached.queue());
    }
    if (way.is_staged) {
        copy_staged(owner, copy, reached.track());
        return;
    }
    const std::int64_t begin = is_timed ? host_clock() : 0;
    copy.bounce = way.bounce.get();
    if (copy.bounce != nullptr && copy.is_upload) {
        std::memcpy(copy.bounce, copy.host, copy.size);
    }
    const auto attempt = [&] { check(copy.action(), copy.enqueue(reached.queue(), true)); };
    retry_if_short(owner, copy.name(), copy.size, std::cref(attempt), caller::transfer);
    deliver_arrived();
    if (copy.bounce != nullptr && !copy.is_upload) {
        std::memcpy(copy.host, copy.bounce, copy.size);
    }
    if (is_timed) {
        note(owner, copy, reached.track(), begin);
    }
}

} // namespace

void write_now(stream_state& stream, const storage& target, std::span<const std::byte> bytes) {
    const std::array touched{argument::output(&target, bytes.size())};
    scheduler& order = stream.owner();
    if (host_access wanted{order, touched[0]}; order.try_to_reach(stream.queues(), wanted)) {
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): an upload only reads it.
        auto* const host = const_cast<std::byte*>(bytes.data());
        copy_now(*target.owner, wanted, {&target, 0, host, bytes.size(), true});
        return;
    }
    retry_if_short(*target.owner, "upload", bytes.size(), [&] {
        order.submit(stream.queues(), write_command{&target, bytes}, touched);
    });
}

void read_now(stream_state& stream, const storage& source, std::uint64_t offset,
              std::span<std::byte> bytes) {
    const compile_progress shown{compile_progress::stage::first_run};
    host_access wanted{stream.owner(), argument::input(&source)};
    stream.owner().reach(stream.queues(), wanted);
    copy_now(*source.owner, wanted, {&source, offset, bytes.data(), bytes.size(), false});
    stream.owner().verify(wanted.checks());
}

event_ptr transfer(stream_state& stream, const host_copy& copy, check_ptr& checks) {
    return stream.owner().transfer(stream.queues(), copy, route_for(stream.owner().owner(), copy),
                                   checks);
}

void copy_staged(context& owner, const host_copy& copy, const track_ptr& track) {
    const std::int64_t begin = host_clock();
    std::atomic<std::size_t> taken{0};
    host_memory& pinned = owner.host_memory();
    const auto work = [&](host_memory::relay through) {
        relay_chunks(through, copy, taken);
        pinned.give_back(std::move(through));
    };
    host_memory::relay own;
    const auto borrow = [&] { own = pinned.borrow_relay(); };
    retry_if_short(owner, copy.name(), copy.size, borrow, caller::transfer);
    // One thread copies memory at a fraction of the bus's speed.
    const std::size_t most_threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 6U);
    std::vector<std::future<void>> helpers;
    // A helper that can have no relay or no thread leaves its share to the others.
    failure_of([&] {
        while (helpers.size() + 1 < std::min(most_threads, copy.size / chunk_bytes)) {
            helpers.push_back(std::async(std::launch::async, work, pinned.borrow_relay()));
        }
    });
    work(std::move(own));
    for (std::future<void>& helper : helpers) {
        helper.get();
    }
    note(owner, copy, track, begin);
}

mapped_region::mapped_region(storage_ptr memory, std::uint64_t offset, std::size_t size,
                             bool for_writing)
    : memory_{std::move(memory)}, queue_{memory_->owner->host_memory().idle_queue()} {
    scheduler& order = memory_->owner->scheduler();
    order.begin_mapping(memory_->owner->stream().queues(), *memory_, for_writing);
    cl_int status = CL_SUCCESS;
    data_ = clEnqueueMapBuffer(queue_.get(), memory_->buffer, CL_TRUE,
                               CL_MAP_READ | (for_writing ? CL_MAP_WRITE : 0), offset, size, 0,
                               nullptr, nullptr, &status);
    if (status != CL_SUCCESS) {
        order.end_mapping(*memory_, nullptr);
        throw_failure("mapping an array", status);
    }
}

mapped_region::~mapped_region() {
    const failure_ptr lost =
        is_exiting() ? nullptr : failure_of([&] { unmap(queue_.get(), memory_->buffer, data_); });
    memory_->owner->scheduler().end_mapping(*memory_, lost);
}

} // namespace kiln::detail::runtime
