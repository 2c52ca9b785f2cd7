// What streams ask of the scheduler. hazards.cpp has its core, pending_transfers.cpp the transfers
// that do not wait, and host_access.cpp the use of storage by the host and by foreign code.
#include "device/scheduler.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <kiln/error.hpp>

#include "device/background.hpp"
#include "device/context.hpp"
#include "device/deliveries.hpp"
#include "device/opencl.hpp"
#include "device/scheduler_parts.hpp"
#include "device/storage_lock.hpp"
#include "support/first_error.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

constexpr int widest_stream = 64;

bool runs_in_order(_cl_command_queue* queue) {
    const auto properties = ask<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES);
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

} // namespace

scheduler::scheduler(context& owner, _cl_command_queue* theirs)
    : owner_{owner}, checks_{owner}, shared_queue_{native_queue::share(theirs)} {}

scheduler::~scheduler() {
    come_to_rest();
    deliver_arrived();
}

event_ptr scheduler::make_event() const { return std::make_shared<event_state>(owner_.handle()); }

std::vector<command_queue*> scheduler::open_queues(std::string& name, int width) {
    if (width < 1 || width > widest_stream) {
        fail<value_error>("stream: queues is ", width, ", and must be from 1 to ", widest_stream);
    }
    const section guard{*this};
    std::vector<command_queue*> found;
    for (command_queue* const one : all_) {
        if (std::ssize(found) < width && !backlog_of(*one).is_open &&
            backlog_of(*one).held.empty()) {
            found.push_back(one);
        }
    }
    while (std::ssize(found) < width) {
        // Libraries, and most of kiln, rely on order. So foreign code's queue becomes kiln's first
        // only if it runs in order. Otherwise each command on shared storage is chained to it.
        const bool is_theirs = all_.empty() && shared_queue_ && runs_in_order(shared_queue_.get());
        queues_.push_back(std::make_unique<command_queue>(
            owner_, is_theirs ? shared_queue_ : open_queue(owner_.handle(), owner_.device()),
            all_.size()));
        backlogs_.push_back(std::make_unique<backlog>());
        found.push_back(all_.emplace_back(queues_.back().get()));
    }
    name = name.empty() ? concat("stream ", streams_made_) : name;
    ++streams_made_;
    for (std::size_t i = 0; i < found.size(); ++i) {
        found[i]->track =
            std::make_shared<const std::string>(width > 1 ? concat(name, '/', i) : name);
        backlog_of(*found[i]).is_open = true;
        backlog_of(*found[i]).failed = nullptr;
    }
    open_queues_ += width;
    return found;
}

void scheduler::close_queues(queue_set stream) noexcept {
    const section guard{*this, std::nothrow};
    for (const command_queue* const one : stream) {
        backlog_of(*one).is_open = false;
        --open_queues_;
    }
}

void scheduler::submit(queue_set stream, const command& next, std::span<const argument> touched) {
    const auto* const write = std::get_if<write_command>(&next);
    const auto* const launch = std::get_if<launch_command>(&next);
    const storage_lock own{touched};
    section guard{*this};
    make_room(guard, stream,
              write != nullptr ? std::min(write->bytes.size(), command_queue::largest_staged_write)
                               : 0);
    find_needs(guard, touched);
    command_queue& chosen = choose(guard, stream);
    if (launch == nullptr || launch->faults_at < 0) {
        issue(guard, chosen, {.touched = touched, .work = &next});
        return;
    }
    checking_arguments_.assign(launch->arguments.begin(), launch->arguments.end());
    std::ranges::copy(checks_.arguments_for(chosen), &checking_arguments_[launch->faults_at]);
    command checking = next;
    std::get<launch_command>(checking).arguments = checking_arguments_;
    issue(guard, chosen, {.touched = touched, .work = &checking});
}

void scheduler::prepare_checks(queue_set stream, const launch_command& next) {
    const section guard{*this};
    checks_.prepare(stream);
    checking_arguments_.reserve(next.arguments.size());
}

void scheduler::verify(const check_ptr& wanted) {
    if (wanted != nullptr) {
        section guard{*this};
        if (const failure_ptr failed = checks_.verify(guard.lock, wanted)) {
            failed->report();
        }
    }
}

failure_ptr scheduler::find_index_error(queue_set stream, bool is_last) {
    section guard{*this};
    checks_.verify(guard.lock, stream.empty() ? queue_set{all_} : stream);
    return checks_.unreported(is_last);
}

bool scheduler::lacks_values(const storage& memory) {
    if (!has_failures_) {
        return false;
    }
    const section guard{*this};
    return memory.usage.failed != nullptr;
}

bool scheduler::holds_work() {
    const section guard{*this};
    return std::ranges::any_of(backlogs_, [](const auto& one) { return !one->held.empty(); });
}

event_ptr scheduler::mark(queue_set stream) {
    entry whole{.done = make_event()};
    section guard{*this};
    make_room(guard, stream, 0);
    std::vector<stamp> others;
    needs_.clear();
    for (command_queue* const one : stream.subspan(1)) {
        whole.parts.push_back(make_event());
        others.push_back(
            issue(guard, *one, {.done = whole.parts.back(), .needs_device_event = false}));
    }
    needs_ = others;
    issue(guard, *stream.front(), whole);
    return whole.done;
}

event_ptr scheduler::mark(queue_set stream, const storage& memory) {
    const argument access = argument::input(&memory);
    const entry whole{.touched = {&access, 1}, .done = make_event()};
    section guard{*this};
    find_needs(guard, whole.touched);
    issue(guard, choose(guard, stream), whole);
    return whole.done;
}

void scheduler::wait(queue_set stream, event_ptr awaited) {
    if (awaited->domain() != nullptr && awaited->domain() != owner_.handle()) {
        awaited = completion_of(awaited);
    }
    const entry gate{.gate = awaited, .if_gate_fails = make_failure({})};
    section guard{*this};
    release_after(guard, awaited);
    needs_.clear();
    for (command_queue* const one : stream) {
        issue(guard, *one, gate);
    }
}

stamp scheduler::last_write(const storage& memory) {
    const section guard{*this};
    return memory.usage.write;
}

void scheduler::flush(queue_set stream) {
    const section guard{*this};
    for (command_queue* const one : stream) {
        one->flush();
    }
}

void scheduler::finish(queue_set stream) {
    std::vector<event_ptr> tails;
    std::optional<section> guard{std::in_place, *this};
    needs_.clear();
    for (command_queue* const one : stream.empty() ? queue_set{all_} : stream) {
        if (!backlog_of(*one).held.empty()) {
            // A failure cancels no gate, so this one, which is open already, is always passed.
            const auto open = std::make_shared<event_state>(nullptr);
            open->resolve({});
            tails.push_back(make_event());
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

void scheduler::finish_enqueued(section& guard, queue_set queues) {
    // Another thread may add a queue while the lock is open.
    const std::size_t count = queues.empty() ? all_.size() : queues.size();
    const auto queue_at = [&](std::size_t i) { return queues.empty() ? all_[i] : queues[i]; };
    first_error trouble;
    for (std::size_t i = 1; i < count; ++i) {
        trouble.go_on_after([&] { queue_at(i)->flush(); });
    }
    for (std::size_t i = 0; i < count; ++i) {
        command_queue& one = *queue_at(i);
        const std::uint64_t position = one.enqueued();
        _cl_command_queue* const handle = one.handle();
        // `deliver_arrived` looks at the status of each download's event, which is sure to be up to
        // date only after a wait for that very event.
        std::vector<native_event> bounced;
        for (const pending_transfer& late : backlog_of(one).transfers) {
            if (late.copy.bounce != nullptr && late.done->is_resolved()) {
                bounced.push_back(late.done->result().device);
            }
        }
        guard.lock.unlock();
        bool has_ended = false;
        trouble.go_on_after([&] {
            wait_for(handle);
            has_ended = true;
        });
        for (const native_event& arrival : bounced) {
            trouble.go_on_after([&] { wait_for(arrival); });
        }
        guard.lock.lock();
        one.note_completed(has_ended ? position : 0);
    }
    forget_ended_transfers(guard);
    trouble.rethrow();
}

void scheduler::note_failed_wait(failure_ptr failed) {
    const section guard{*this};
    failures_.insert(failures_.begin(), std::move(failed));
}

failure_ptr scheduler::recover(bool can_report) {
    const section guard{*this};
    const auto news =
        std::ranges::find_if(failures_, [](const failure_ptr& one) { return one->is_news.load(); });
    failure_ptr unreported = news != failures_.end() ? *news : nullptr;
    if (unreported != nullptr && !can_report) {
        return nullptr;
    }
    failures_.clear();
    for (const command_queue* const one : all_) {
        backlog_of(*one).failed = nullptr;
    }
    return unreported;
}

} // namespace kiln::detail::runtime
