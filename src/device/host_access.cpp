// How the scheduler lends storage out: to the host's transfers and mappings, and to foreign code.
#include <algorithm>
#include <cstring>
#include <utility>

#include <kiln/error.hpp>

#include "device/callbacks.hpp"
#include "device/deferral.hpp"
#include "device/scheduler_parts.hpp"
#include "device/storage_lock.hpp"
#include "device/stream.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

host_access::~host_access() { owner_.leave(*this); }

void scheduler::reach(queue_set stream, host_access& wanted) {
    event_ptr turn;
    {
        const storage_lock own{wanted.access_};
        section guard{*this};
        find_needs(guard, {&wanted.access_, 1});
        turn = stake(guard, choose(guard, stream), wanted);
    }
    storage_lock::release();
    await(turn, wanted);
}

bool scheduler::try_to_reach(queue_set stream, host_access& wanted) {
    const storage_lock own{wanted.access_};
    section guard{*this};
    find_needs(guard, {&wanted.access_, 1});
    command_queue& chosen = choose(guard, stream);
    if (!would_run(chosen, wanted.access_)) {
        return false;
    }
    stake(guard, chosen, wanted);
    return true;
}

bool scheduler::would_run(const command_queue& chosen, const argument& access) noexcept {
    return !is_blocked(chosen) && cancellation(chosen, {&access, 1}, UINT64_MAX) == nullptr;
}

/// Gives the host access a position on `chosen`. Returns an event for `await`, or null if the
/// access can go ahead at once.
event_ptr scheduler::stake(section& guard, command_queue& chosen, host_access& wanted) {
    const entry whole{.touched = {&wanted.access_, 1},
                      .done = would_run(chosen, wanted.access_) ? nullptr : make_event(),
                      .needs_device_event = false};
    wanted.at_ = issue(guard, chosen, whole);
    wanted.queue_ = chosen.handle();
    wanted.track_ = chosen.track;
    wanted.checks_ = wanted.access_.memory->usage.checks;
    wanted.is_of_callback_ = is_in_callback();
    host_accesses_.push_back(&wanted);
    return whole.done;
}

void scheduler::await(const event_ptr& turn, host_access& wanted) {
    if (turn != nullptr) {
        turn->wait();
        const section guard{*this};
        wanted.queue_ = wanted.at_.where->handle(); // A profiler may have changed it.
    }
}

void scheduler::leave(host_access& ended) noexcept {
    std::unique_lock lock{mutex_};
    std::erase(host_accesses_, &ended);
    lock.unlock();
    if (ended.ended_ != nullptr) {
        ended.ended_->resolve({});
    }
}

/// Adds to `gates_` the end of each host access that conflicts with `touched`.
void scheduler::add_host_accesses(section& guard, std::span<const argument> touched) {
    for (std::size_t next = 0; next < host_accesses_.size();) {
        host_access& other = *host_accesses_[next++];
        if (std::ranges::none_of(touched, [&](const argument& one) {
                return one.memory == other.access_.memory &&
                       (one.writes() || other.access_.writes());
            })) {
            continue;
        }
        other.ended_ = other.ended_ != nullptr ? other.ended_ : make_event();
        gates_.push_back(other.ended_);
        // Foreign code cannot see held commands and would overtake them. So this thread waits
        // instead, unless the other access is itself held and might never end.
        if (shared_queue_ && is_enqueued(other.at_)) {
            const event_ptr ended = other.ended_;
            guard.lock.unlock();
            ended->wait_until_resolved();
            guard.lock.lock();
            gates_.clear();
            next = 0;
        }
    }
}

void scheduler::read_element(stream_state& stream, const storage& memory, std::uint64_t offset,
                             std::span<std::byte> element) {
    const std::uint64_t first = offset - offset % host_page::size;
    const auto copy_from = [&](const host_page& page) {
        std::memcpy(element.data(), &page.bytes[offset - first], element.size());
    };
    if (memory.pending_writes == 0 && !memory.is_blank &&
        (active_deferral == nullptr || !active_deferral->is_recording())) {
        const section guard{*this};
        const usage& use = memory.usage;
        if (use.page && use.page->offset == first && use.page->write.where == use.write.where &&
            use.page->write.position == use.write.position && !use.is_shared && !use.failed &&
            offset - first + element.size() <= use.page->bytes.size()) {
            copy_from(*use.page);
            return;
        }
    }
    settle_deferred("reading on the host");
    auto page = std::make_unique<host_page>(
        host_page{last_write(memory), first,
                  std::vector<std::byte>(std::min(host_page::size, memory.size - first))});
    stream.read(memory, first, page->bytes);
    copy_from(*page);
    const section guard{*this};
    memory.usage.page = std::move(page);
}

void scheduler::begin_mapping(queue_set stream, const storage& memory, bool for_writing) {
    host_access wanted{*this, for_writing ? argument::buffer(&memory) : argument::input(&memory)};
    event_ptr turn;
    {
        const storage_lock own{wanted.access_};
        section guard{*this};
        find_needs(guard, {&wanted.access_, 1});
        turn = stake(guard, choose(guard, stream), wanted);
        ++memory.usage.mappings;
        memory.usage.is_mapped_for_writing = for_writing;
    }
    storage_lock::release();
    try {
        await(turn, wanted);
        wait_for(wanted.queue());
        verify(wanted.checks_);
    } catch (...) {
        end_mapping(memory, nullptr);
        throw;
    }
}

void scheduler::note_lost_write(const storage& memory, const failure_ptr& lost) {
    const section guard{*this};
    memory.usage.failed = remember(lost);
}

void scheduler::note_unwritten(const storage& memory, const failure_ptr& why) {
    const section guard{*this};
    has_failures_ = true;
    memory.usage.failed = why;
}

void scheduler::forget_failures(const storage& memory) noexcept {
    const section guard{*this, std::nothrow};
    memory.usage.failed = nullptr;
    memory.usage.checks = nullptr;
}

void scheduler::end_mapping(const storage& memory, const failure_ptr& lost) noexcept {
    const section guard{*this, std::nothrow};
    if (lost != nullptr && memory.usage.is_mapped_for_writing) {
        memory.usage.failed = remember(lost);
    }
    --memory.usage.mappings;
    memory.usage.is_mapped_for_writing = false;
}

void scheduler::check_unmapped(const storage& memory) {
    const section guard{*this};
    if (memory.usage.mappings > 0) {
        refuse_as_mapped(argument::buffer(&memory));
    }
}

void scheduler::refuse_as_mapped(const argument& access) {
    fail<value_error>("an array of ", access.memory->size, " bytes is ",
                      access.writes() ? "written" : "read", " while it is mapped",
                      access.memory->usage.is_mapped_for_writing ? " for writing" : "",
                      "; let the mapping end first");
}

/// A gate that holds a queue, and that kiln will resolve by itself; or null.
event_ptr scheduler::brief_gate(bool even_of_callback) noexcept {
    const auto is_of_callback = [&](const event_ptr& gate) {
        return std::ranges::any_of(host_accesses_, [&](const host_access* one) {
            return one->is_of_callback_ && one->ended_ == gate;
        });
    };
    for (const std::unique_ptr<backlog>& one : backlogs_) {
        const held_entry* const first = one->held.empty() ? nullptr : one->held.front().get();
        if (first != nullptr && first->plan.is_brief &&
            std::ranges::all_of(first->needs, is_enqueued) &&
            (even_of_callback || !is_of_callback(first->plan.gate))) {
            return first->plan.gate;
        }
    }
    return nullptr;
}

/// Waits for a `brief_gate` with the lock released, and returns whether there was one. The caller
/// may hold a mutex that callbacks need, so this neither waits for a callback nor lets one run.
bool scheduler::pass_brief_gate(section& guard) {
    const event_ptr gate = brief_gate(false);
    if (gate == nullptr) {
        return false;
    }
    guard.lock.unlock();
    gate->wait_keeping_turn();
    release_held();
    guard.lock.lock();
    return true;
}

void scheduler::wait_for_own_holds() {
    section guard{*this};
    while (pass_brief_gate(guard)) {
    }
}

_cl_command_queue* scheduler::shared_queue() {
    section guard{*this};
    if (!shared_queue_) {
        shared_queue_ = native_queue::share(all_.front()->plain_handle());
    }
    while (const event_ptr gate = brief_gate(true)) {
        guard.lock.unlock();
        gate->wait_until_resolved();
        release_held();
        guard.lock.lock();
    }
    return shared_queue_.get();
}

void scheduler::share(const storage& memory) {
    _cl_command_queue* const theirs = shared_queue();
    const storage_lock own{argument::buffer(&memory)};
    check_unmapped(memory);
    const section guard{*this};
    usage& use = memory.usage;
    if (const failure_ptr failed = use.failed || !use.checks ? use.failed : use.checks->failed) {
        failed->report();
    }
    if (use.is_shared) {
        return;
    }
    std::vector<stamp> uses = use.reads;
    if (use.write.where != nullptr) {
        uses.push_back(use.write);
    }
    if (!std::ranges::all_of(uses, is_enqueued)) {
        // A held command's stamp has taken the place of earlier ones, on any queue.
        uses.clear();
        for (command_queue* const one : all_) {
            uses.push_back({one, one->enqueued()});
        }
    }
    for (const stamp& one : uses) {
        if (one.where->handle() != theirs && !one.where->has_completed(one.position)) {
            enqueue_wait(theirs, one.where->event_after(one.position));
        }
    }
    use.is_shared = true;
}

} // namespace kiln::detail::runtime
