// The scheduler's transfers that do not wait, which are ordered by their host memory too.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "device/background.hpp"
#include "device/context.hpp"
#include "device/deliveries.hpp"
#include "device/scheduler_parts.hpp"
#include "device/storage_lock.hpp"
#include "device/transfers.hpp"

namespace kiln::detail::runtime {

event_ptr scheduler::transfer(queue_set stream, host_copy copy, route way, check_ptr& checks) {
    const argument access = copy.access();
    const std::span touched{&access, 1};
    event_ptr done = make_event();
    const storage_lock whole{access};
    section guard{*this};
    make_room(guard, stream, 0);
    if (shared_queue_) {
        // Foreign code would overtake the commands that a staged copy holds back, and its own waits
        // would not copy a bounce buffer to the user's memory. So the driver makes the copy
        // directly.
        way = {.keep = std::move(way.keep)};
        if (copy.is_upload) {
            wait_for_arrivals(guard, copy);
        }
    }
    copy.bounce = way.bounce.get();
    forget_ended_transfers(guard);
    find_needs(guard, touched);
    const std::vector<const pending_transfer*> earlier = transfers_in_the_way(copy);
    for (const pending_transfer* const one : earlier) {
        add_host_need(copy, *one);
    }
    command_queue& chosen = choose(guard, stream);
    const stamp at = way.is_staged
                         ? stage(guard, chosen, copy, done)
                         : issue(guard, chosen, {.touched = touched, .copy = &copy, .done = done});
    if (way.bounce != nullptr && !copy.is_upload) {
        expect_delivery(done, way.bounce, {copy.host, copy.size});
    }
    if (!copy.is_upload) {
        checks = copy.device->usage.checks;
        // A caller that gets an exception may free its memory, so `verify` reports any.
        failure_of([&] { checks_.follow_to_host(checks); });
    }
    // A transfer that covers an earlier one's memory follows it, and so can stand for it.
    for (const pending_transfer* const one : earlier) {
        if (!copy.is_upload && one->copy.host >= copy.host &&
            one->copy.host + one->copy.size <= copy.host + copy.size) {
            transfers_by_address_.erase(one->key());
        }
    }
    std::deque<pending_transfer>& own = backlog_of(chosen).transfers;
    own.push_back({copy, at, done, way.bounce != nullptr ? way.bounce : std::move(way.keep)});
    transfers_by_address_.insert(own.back().key());
    return done;
}

/// The transfers that share host memory with `copy`, unless both only read it. Among transfers of
/// about one size, those start within that size of `copy`, so the search need not visit the others.
std::vector<const scheduler::pending_transfer*>
scheduler::transfers_in_the_way(const host_copy& copy) const {
    const auto start = reinterpret_cast<std::uintptr_t>(copy.host);
    const std::set<transfer_key>& all = transfers_by_address_;
    std::vector<const pending_transfer*> found;
    for (auto next = all.begin(); next != all.end() && !(copy.is_upload && std::get<0>(*next));) {
        const auto [is_upload, bits, lowest, first] = *next;
        const std::uintptr_t reach = std::min(start, std::uintptr_t{1} << bits);
        const auto end = all.lower_bound({is_upload, bits, start + copy.size, nullptr});
        for (next = all.lower_bound({is_upload, bits, start - reach, nullptr}); next != end;
             ++next) {
            const pending_transfer* const one = std::get<3>(*next);
            if (std::get<2>(*next) + one->copy.size > start) {
                found.push_back(one);
            }
        }
        next = all.lower_bound({is_upload, bits + 1, 0, nullptr});
    }
    return found;
}

/// Foreign code would overtake a gate, so the host waits here for downloads into this memory.
void scheduler::wait_for_arrivals(section& guard, const host_copy& upload) {
    while (true) {
        const std::vector<const pending_transfer*> downloads = transfers_in_the_way(upload);
        const auto busy = std::ranges::find_if(downloads, [](const pending_transfer* one) {
            return one->done->is_resolved() && !one->done->is_ready();
        });
        if (busy == downloads.end()) {
            return;
        }
        const native_event arrival = (*busy)->done->result().device;
        guard.lock.unlock();
        wait_for(arrival);
        guard.lock.lock();
    }
}

/// Orders `copy` after `earlier`. If `earlier` is a download, the host may have to see it end
/// before `copy` is even enqueued. NVIDIA reads a small upload's memory at once, whatever it is
/// told to wait for, and it is the host that empties a bounce buffer.
void scheduler::add_host_need(const host_copy& copy, const pending_transfer& earlier) {
    merge(needs_, earlier.at);
    if (!earlier.copy.is_upload && (copy.is_upload || earlier.copy.bounce != nullptr) &&
        !earlier.done->is_ready()) {
        gates_.push_back(completion_of(earlier.done));
    }
}

/// Issues a copy that goes through pinned memory in chunks. Once the queue reaches it, a background
/// thread makes the copy, and later commands are held until that is done.
stamp scheduler::stage(section& guard, command_queue& chosen, const host_copy& copy,
                       const event_ptr& done) {
    const argument access = copy.access();
    const event_ptr turn = make_event();
    const event_ptr gate = make_event();
    const failure_ptr queue_failure = make_failure({});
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
        // The queue fails first, so that a report by the transfer's event counts for it too.
        gate->resolve({failed});
        const failure_ptr own = make_failure(failed->error);
        own->cause = queue_failure;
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
        {.touched = {&access, 1}, .gate = gate, .is_brief = true, .if_gate_fails = queue_failure});
}

/// Some drivers tell of a failed transfer only through its event, which nobody need wait for.
void scheduler::forget_ended_transfers(section& guard) {
    for (const std::unique_ptr<backlog>& state : backlogs_) {
        for (auto& own = state->transfers; !own.empty() && own.front().done->is_ready();
             own.pop_front()) {
            pending_transfer& ended = own.front();
            if (auto failed = failure_of([&] { throw_if_failed(ended.done->result().device); })) {
                remember(std::move(failed));
            }
            guard.garbage.push_back(std::move(ended.keep));
            transfers_by_address_.erase(ended.key());
        }
    }
}

} // namespace kiln::detail::runtime
