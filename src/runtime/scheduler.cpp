// What streams ask of the scheduler. hazards.cpp has its core.
#include "runtime/scheduler.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <kiln/error.hpp>

#include "runtime/callbacks.hpp"
#include "runtime/context.hpp"
#include "runtime/deliveries.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/opencl.hpp"
#include "runtime/scheduler_parts.hpp"
#include "runtime/transfers.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

constexpr int widest_stream = 64;

/// The storage that `next` uses. The result may point into `room`.
std::span<const argument> touched_by(const command& next, std::array<argument, 2>& room) noexcept {
    if (const auto* const launch = std::get_if<launch_command>(&next)) {
        return launch->arguments;
    }
    if (const auto* const foreign = std::get_if<foreign_command>(&next)) {
        return foreign->buffers;
    }
    if (const auto* const copy = std::get_if<copy_command>(&next)) {
        room = {argument::input(copy->source), argument::buffer(copy->target)};
        return room;
    }
    const auto* const fill = std::get_if<fill_command>(&next);
    room[0] = argument::buffer(fill ? fill->target : std::get_if<write_command>(&next)->target);
    return std::span{room}.first(1);
}

bool runs_in_order(_cl_command_queue* queue) {
    cl_command_queue_properties properties = 0;
    check(
        "asking a queue for its properties",
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr));
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

bool conflicts(const host_copy& one, const host_copy& other) noexcept {
    const std::less<> is_before;
    return !(one.is_upload && other.is_upload) && one.size > 0 &&
           is_before(one.host, other.host + other.size) &&
           is_before(other.host, one.host + one.size);
}

/// Once `turn` is resolved, makes the copy on a thread of its own while the lane is held.
void stage_after(const event_ptr& turn, const event_ptr& done, const event_ptr& gate,
                 const host_copy& copy, track_ptr track) {
    const auto work = [=, memory = share(*copy.device), track = std::move(track)] {
        outcome result;
        try {
            wait_for(turn->result().device);
            copy_staged(*memory->owner, copy, track);
        } catch (...) {
            result.failed = make_failure(std::current_exception());
        }
        done->resolve(result);
        gate->resolve(result);
    };
    turn->when_resolved([=] {
        if (turn->result().failed != nullptr) {
            done->resolve(turn->result());
            gate->resolve({});
        } else {
            run_in_background(work);
        }
    });
}

} // namespace

scheduler::scheduler(context& owner, _cl_command_queue* theirs)
    : owner_{owner}, shared_queue_{native_queue::share(theirs)} {}

scheduler::~scheduler() {
    for (const lane* const one : all_) {
        clFinish(one->handle());
    }
    deliver_arrived();
}

std::vector<lane*> scheduler::open_lanes(std::string& name, int width) {
    if (width < 1 || width > widest_stream) {
        fail<value_error>("stream: queues is ", width, ", and must be from 1 to ", widest_stream);
    }
    const section guard{*this};
    std::vector<lane*> found;
    for (lane* const one : all_) {
        if (std::ssize(found) < width && !backlog_of(*one).is_open &&
            backlog_of(*one).held.empty()) {
            found.push_back(one);
        }
    }
    while (std::ssize(found) < width) {
        // Libraries, and most of kiln, rely on order. So an out-of-order queue is no lane, and is
        // chained to one for the commands on shared storage.
        const bool is_theirs = all_.empty() && shared_queue_ && runs_in_order(shared_queue_.get());
        lanes_.push_back(std::make_unique<lane>(
            owner_, is_theirs ? shared_queue_ : open_queue(owner_.handle(), owner_.device()),
            all_.size()));
        backlogs_.push_back(std::make_unique<backlog>());
        found.push_back(all_.emplace_back(lanes_.back().get()));
    }
    name = name.empty() ? concat("stream ", streams_made_) : name;
    ++streams_made_;
    for (std::size_t i = 0; i < found.size(); ++i) {
        found[i]->track =
            std::make_shared<const std::string>(width > 1 ? concat(name, '/', i) : name);
        backlog_of(*found[i]).is_open = true;
        backlog_of(*found[i]).failed = nullptr;
    }
    open_lanes_ += width;
    return found;
}

void scheduler::close_lanes(lane_set stream) noexcept {
    const section guard{*this};
    for (const lane* const one : stream) {
        backlog_of(*one).is_open = false;
        --open_lanes_;
    }
}

void scheduler::submit(lane_set stream, const command& next) {
    std::array<argument, 2> room;
    const step whole{.touched = touched_by(next, room), .work = &next};
    const auto* const write = std::get_if<write_command>(&next);
    section guard{*this};
    make_room(guard, stream,
              write != nullptr ? std::min(write->bytes.size(), lane::largest_staged_write) : 0);
    find_needs(whole.touched);
    issue(guard, choose(stream), whole);
}

void scheduler::forget_ended_flights(section& guard) {
    std::vector<bool> is_busy(all_.size());
    std::erase_if(flights_, [&](flight& one) {
        const std::size_t where = one.at.where->index();
        is_busy[where] = is_busy[where] || !one.done->is_ready();
        if (!is_busy[where]) {
            guard.garbage.push_back(std::move(one.keep));
        }
        return !is_busy[where];
    });
}

/// Returns the events that the host must see complete before `copy` is enqueued. NVIDIA reads a
/// small upload's memory at once, whatever it is told to wait for; and a bounce is the host's work.
std::vector<event_ptr> scheduler::add_host_needs(const host_copy& copy) {
    std::vector<event_ptr> gates;
    for (const flight& one : flights_) {
        if (conflicts(one.copy, copy)) {
            needs_.push_back(one.at);
            if (!one.copy.is_upload && (copy.is_upload || one.copy.bounce != nullptr) &&
                !one.done->is_ready()) {
                gates.push_back(completion_of(one.done));
            }
        }
    }
    return gates;
}

event_ptr scheduler::transfer(lane_set stream, host_copy copy, route way) {
    const argument access =
        copy.is_upload ? argument::buffer(copy.device) : argument::input(copy.device);
    const std::span touched{&access, 1};
    const auto make_event = [&] { return std::make_shared<event_state>(owner_.handle()); };
    event_ptr done = make_event();
    section guard{*this};
    make_room(guard, stream, 0);
    if (shared_queue_) {
        // Foreign code would overtake what staging holds back, and its waits deliver no bounce.
        way = {.keep = std::move(way.keep)};
        // It would overtake a gate too, so the host waits here for a download into this memory.
        const auto is_arriving = [&](const flight& one) {
            return copy.is_upload && conflicts(one.copy, copy) && one.done->is_resolved() &&
                   !one.done->is_ready();
        };
        for (auto busy = std::ranges::find_if(flights_, is_arriving); busy != flights_.end();
             busy = std::ranges::find_if(flights_, is_arriving)) {
            const native_event arrival = busy->done->result().device;
            guard.lock.unlock();
            wait_for(arrival);
            guard.lock.lock();
        }
    }
    copy.bounce = way.bounce.get();
    forget_ended_flights(guard);
    find_needs(touched);
    const std::vector<event_ptr> gates = add_host_needs(copy);
    lane& chosen = choose(stream);
    for (const event_ptr& gate : gates) {
        issue(guard, chosen, {.gate = gate});
        guard.due.emplace_back([this, gate] { release_after(gate); });
    }
    stamp at;
    if (way.is_staged) {
        const event_ptr turn = make_event();
        const event_ptr gate = make_event();
        issue(guard, chosen, {.touched = touched, .done = turn});
        at = issue(guard, chosen,
                   {.touched = touched, .gate = gate, .if_gate_fails = make_failure({})});
        guard.due.emplace_back([=, this, track = chosen.track] {
            release_after(gate);
            stage_after(turn, done, gate, copy, track);
        });
    } else {
        at = issue(guard, chosen, {.touched = touched, .copy = &copy, .done = done});
    }
    if (way.bounce != nullptr && !copy.is_upload) {
        expect_delivery(done, way.bounce, {copy.host, copy.size});
    }
    // A transfer that covers an earlier one's memory follows it, and so can stand for it.
    for (flight& one : flights_) {
        if (!copy.is_upload && one.copy.host == copy.host && one.copy.size <= copy.size) {
            one.copy.size = 0;
        }
    }
    flights_.push_back({copy, at, done, way.bounce != nullptr ? way.bounce : std::move(way.keep)});
    return done;
}

event_ptr scheduler::mark(lane_set stream) {
    step whole{.done = std::make_shared<event_state>(owner_.handle())};
    section guard{*this};
    make_room(guard, stream, 0);
    std::vector<stamp> others;
    needs_.clear();
    for (lane* const one : stream.subspan(1)) {
        whole.parts.push_back(std::make_shared<event_state>(owner_.handle()));
        others.push_back(
            issue(guard, *one, {.done = whole.parts.back(), .needs_device_event = false}));
    }
    needs_ = others;
    issue(guard, *stream.front(), whole);
    return whole.done;
}

event_ptr scheduler::mark(lane_set stream, const storage& memory) {
    const argument access = argument::input(&memory);
    const step whole{.touched = {&access, 1},
                     .done = std::make_shared<event_state>(owner_.handle())};
    section guard{*this};
    find_needs(whole.touched);
    issue(guard, choose(stream), whole);
    return whole.done;
}

void scheduler::wait(lane_set stream, event_ptr awaited) {
    if (awaited->domain() != nullptr && awaited->domain() != owner_.handle()) {
        awaited = completion_of(awaited);
    }
    const step gate{.gate = awaited, .if_gate_fails = make_failure({})};
    section guard{*this};
    needs_.clear();
    for (lane* const one : stream) {
        issue(guard, *one, gate);
    }
    guard.due.emplace_back([&] { release_after(awaited); });
}

passage scheduler::reach(lane_set stream, const argument& access) {
    step whole{.touched = {&access, 1}, .needs_device_event = false};
    std::optional<section> guard{std::in_place, *this};
    find_needs(whole.touched);
    lane& chosen = choose(stream);
    if (is_blocked(chosen, needs_) || cancellation(chosen, whole.touched, UINT64_MAX) != nullptr) {
        whole.done = std::make_shared<event_state>(owner_.handle());
    }
    issue(*guard, chosen, whole);
    if (whole.done != nullptr) {
        guard.reset();
        whole.done->wait();
        guard.emplace(*this);
    }
    return {chosen.handle(), chosen.track};
}

std::optional<passage> scheduler::try_to_reach(lane_set stream, const storage& target) {
    const argument access = argument::buffer(&target);
    const step whole{.touched = {&access, 1}};
    section guard{*this};
    find_needs(whole.touched);
    lane& chosen = choose(stream);
    if (is_blocked(chosen, needs_) || cancellation(chosen, whole.touched, UINT64_MAX) != nullptr) {
        return std::nullopt;
    }
    issue(guard, chosen, whole);
    return passage{chosen.handle(), chosen.track};
}

_cl_command_queue* scheduler::writer_of(const storage& record) {
    const section guard{*this};
    const stamp& last = record.usage.write;
    return last.where != nullptr && last.position <= last.where->enqueued() ? last.where->handle()
                                                                            : nullptr;
}

void scheduler::flush(lane_set stream) {
    const section guard{*this};
    for (lane* const one : stream) {
        one->flush();
    }
}

void scheduler::finish(lane_set stream) {
    std::vector<event_ptr> tails;
    std::optional<section> guard{std::in_place, *this};
    needs_.clear();
    for (lane* const one : stream.empty() ? lane_set{all_} : stream) {
        if (!backlog_of(*one).held.empty()) {
            // As a gate that is open, it is no work that a failure could cancel.
            const auto open = std::make_shared<event_state>(nullptr);
            open->resolve({});
            tails.push_back(std::make_shared<event_state>(owner_.handle()));
            issue(*guard, *one, {.gate = open, .done = tails.back(), .needs_device_event = false});
        }
    }
    guard.reset();
    for (const event_ptr& tail : tails) {
        tail->wait_until_resolved();
    }
    finish_enqueued(guard.emplace(*this), stream);
}

void scheduler::drain() {
    section guard{*this};
    finish_enqueued(guard, {});
}

void scheduler::finish_enqueued(section& guard, lane_set lanes) {
    // Another thread may add a lane while the lock is open.
    const std::size_t count = lanes.empty() ? all_.size() : lanes.size();
    const auto lane_at = [&](std::size_t i) { return lanes.empty() ? all_[i] : lanes[i]; };
    for (std::size_t i = 1; i < count; ++i) {
        lane_at(i)->flush();
    }
    for (std::size_t i = 0; i < count; ++i) {
        lane& one = *lane_at(i);
        const std::uint64_t position = one.enqueued();
        _cl_command_queue* const handle = one.handle();
        // A delivery goes by its own event's status, which only a wait for that event assures.
        std::vector<native_event> bounced;
        for (const flight& late : flights_) {
            if (late.at.where == &one && late.copy.bounce != nullptr && late.done->is_resolved()) {
                bounced.push_back(late.done->result().device);
            }
        }
        guard.lock.unlock();
        wait_for(handle);
        for (const native_event& arrival : bounced) {
            wait_for(arrival);
        }
        guard.lock.lock();
        one.note_completed(position);
    }
    if (!flights_.empty()) {
        forget_ended_flights(guard);
    }
}

void scheduler::recover() {
    const section guard{*this};
    failure_ptr unreported;
    for (const failure_ptr& one : failures_) {
        one->is_forgotten = true;
        unreported = unreported == nullptr && one->is_news ? one : unreported;
    }
    failures_.clear();
    for (const lane* const one : all_) {
        backlog_of(*one).failed = nullptr;
    }
    if (unreported != nullptr) {
        unreported->report();
    }
}

_cl_command_queue* scheduler::shared_queue() {
    const section guard{*this};
    if (!shared_queue_) {
        shared_queue_ = native_queue::share(all_.front()->plain_handle());
    }
    return shared_queue_.get();
}

void scheduler::share(const storage& memory) {
    const section guard{*this};
    memory.usage.is_shared = true;
}

void scheduler::begin_mapping(const storage& memory, bool for_writing) {
    const argument access = for_writing ? argument::buffer(&memory) : argument::input(&memory);
    const section guard{*this};
    find_needs({&access, 1});
    ++memory.usage.mappings;
    memory.usage.is_mapped_for_writing = for_writing;
}

void scheduler::check_unmapped(const storage& memory) {
    const section guard{*this};
    find_needs(std::array{argument::buffer(&memory)});
}

void scheduler::end_mapping(const storage& memory) noexcept {
    const section guard{*this};
    --memory.usage.mappings;
    memory.usage.is_mapped_for_writing = false;
}

} // namespace kiln::detail::runtime
