// The scheduler's transfers that do not wait, which are ordered by their host memory too.
#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/background.hpp"
#include "runtime/context.hpp"
#include "runtime/deliveries.hpp"
#include "runtime/scheduler_parts.hpp"
#include "runtime/transfers.hpp"

namespace kiln::detail::runtime {

namespace {

bool conflicts(const host_copy& one, const host_copy& other) noexcept {
    const std::less<> is_before;
    return !(one.is_upload && other.is_upload) && one.size > 0 &&
           is_before(one.host, other.host + other.size) &&
           is_before(other.host, one.host + one.size);
}

} // namespace

event_ptr scheduler::transfer(lane_set stream, host_copy copy, route way) {
    const argument access = copy.access();
    const std::span touched{&access, 1};
    event_ptr done = make_event();
    section guard{*this};
    make_room(guard, stream, 0);
    if (shared_queue_) {
        // Foreign code would overtake what staging holds back, and its waits deliver no bounce.
        way = {.keep = std::move(way.keep)};
        if (copy.is_upload) {
            wait_for_arrivals(guard, copy);
        }
    }
    copy.bounce = way.bounce.get();
    forget_ended_flights(guard);
    find_needs(guard, touched);
    add_host_needs(copy);
    lane& chosen = choose(guard, stream);
    const stamp at = way.is_staged
                         ? stage(guard, chosen, copy, done)
                         : issue(guard, chosen, {.touched = touched, .copy = &copy, .done = done});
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

/// Foreign code would overtake a gate, so the host waits here for downloads into this memory.
void scheduler::wait_for_arrivals(section& guard, const host_copy& upload) {
    const auto is_arriving = [&](const flight& one) {
        return conflicts(one.copy, upload) && one.done->is_resolved() && !one.done->is_ready();
    };
    for (auto busy = std::ranges::find_if(flights_, is_arriving); busy != flights_.end();
         busy = std::ranges::find_if(flights_, is_arriving)) {
        const native_event arrival = busy->done->result().device;
        guard.lock.unlock();
        wait_for(arrival);
        guard.lock.lock();
    }
}

/// The host must see some downloads complete before `copy` is enqueued. NVIDIA reads a small
/// upload's memory at once, whatever it is told to wait for; and a bounce is the host's work.
void scheduler::add_host_needs(const host_copy& copy) {
    for (const flight& one : flights_) {
        if (conflicts(one.copy, copy)) {
            needs_.push_back(one.at);
            if (!one.copy.is_upload && (copy.is_upload || one.copy.bounce != nullptr) &&
                !one.done->is_ready()) {
                gates_.push_back(completion_of(one.done));
            }
        }
    }
}

/// When its turn comes, a thread makes the copy while the lane is held.
stamp scheduler::stage(section& guard, lane& chosen, const host_copy& copy, const event_ptr& done) {
    const argument access = copy.access();
    const event_ptr turn = make_event();
    const event_ptr gate = make_event();
    const failure_ptr lane_failure = make_failure({});
    const auto work = [=, memory = detail::share(*copy.device), track = chosen.track] {
        const failure_ptr failed = failure_of([&] {
            wait_for(turn->result().device);
            copy_staged(*memory->owner, copy, track);
        });
        if (failed == nullptr) {
            done->resolve({});
            gate->resolve({});
            return;
        }
        // The lane fails first, so that a report by the transfer's event counts for it too.
        gate->resolve({failed});
        const failure_ptr own = make_failure(failed->error);
        own->cause = lane_failure;
        done->resolve({own});
    };
    const auto start = [=, this] {
        if (turn->result().failed != nullptr) {
            done->resolve(turn->result());
            gate->resolve({});
            return;
        }
        std::unique_lock lock{mutex_};
        const bool is_sharing = static_cast<bool>(shared_queue_);
        lock.unlock();
        if (is_sharing) {
            work(); // Sharing began while it was held, and foreign code would overtake a thread.
        } else {
            run_in_background(work);
        }
    };
    issue(guard, chosen, {.touched = {&access, 1}, .done = turn});
    release_after(guard, gate);
    guard.due.emplace_back([=] { turn->when_resolved(start); });
    return issue(
        guard, chosen,
        {.touched = {&access, 1}, .gate = gate, .is_brief = true, .if_gate_fails = lane_failure});
}

/// Some drivers tell of a failed transfer only through its event, which nobody need wait for.
void scheduler::forget_ended_flights(section& guard) {
    std::vector<bool> is_busy(all_.size());
    std::erase_if(flights_, [&](flight& one) {
        const std::size_t where = one.at.where->index();
        is_busy[where] = is_busy[where] || !one.done->is_ready();
        if (is_busy[where]) {
            return false;
        }
        if (auto failed = failure_of([&] { throw_if_failed(one.done->result().device); })) {
            failures_.push_back(std::move(failed));
        }
        guard.garbage.push_back(std::move(one.keep));
        return true;
    });
}

} // namespace kiln::detail::runtime
