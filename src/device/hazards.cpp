// The scheduler's core: finds what an entry depends on, and runs, holds or cancels it.
#include <algorithm>
#include <bit>
#include <utility>

#include "device/context.hpp"
#include "device/scheduler_parts.hpp"

namespace kiln::detail::runtime {

namespace {

void record_use(std::span<const argument> touched, const stamp& at) {
    for (const argument& one : touched) {
        if (one.memory == nullptr) {
            continue;
        }
        usage& use = one.memory->usage;
        if (!one.writes()) {
            merge(use.reads, at);
        } else {
            use.write = at;
            use.reads.clear();
        }
    }
}

/// Marks what an entry should have written as lacking its value.
void spoil(std::span<const argument> touched, const failure_ptr& failed) noexcept {
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.writes() && !one.memory->usage.is_status) {
            one.memory->usage.failed = failed;
        }
    }
}

/// A failure ends only when its storage is overwritten whole.
void heal(std::span<const argument> touched) noexcept {
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.use >= ir::storage_use::write_all) {
            one.memory->usage.failed = nullptr;
        }
    }
}

/// Passes failures on statement by statement, for a launch of several that has run regardless.
void spoil_along(const dataflow& flows) noexcept {
    for (const dataflow::statement& one : flows.statements) {
        failure_ptr failed;
        for (std::uint32_t left = one.reads; left != 0 && !failed; left &= left - 1) {
            failed = flows.buffers[std::countr_zero(left)]->usage.failed;
        }
        if (failed) {
            failed->is_news = true;
        }
        for (std::uint32_t left = failed ? one.writes : one.overwrites; left != 0;
             left &= left - 1) {
            flows.buffers[std::countr_zero(left)]->usage.failed = failed;
        }
    }
}

/// The dataflow of a launch of several statements, if the launch can run although some of its
/// inputs have failed. The statements that read those then only give results that are marked as
/// failed. Null if such a statement checks indices or calls user code, and for any other command.
const dataflow* harmless_flows(const command* work) noexcept {
    const auto* const launch = work != nullptr ? std::get_if<launch_command>(work) : nullptr;
    if (launch == nullptr || launch->flows == nullptr) {
        return nullptr;
    }
    const dataflow& flows = *launch->flows;
    std::uint32_t failed = 0;
    for (std::size_t i = 0; i < flows.buffers.size(); ++i) {
        failed |= flows.buffers[i]->usage.failed ? 1U << i : 0;
    }
    for (const dataflow::statement& one : flows.statements) {
        const bool lacks_input = (one.reads & failed) != 0;
        if (lacks_input && (one.checks_indices || one.calls_user_code)) {
            return nullptr;
        }
        failed = lacks_input ? failed | one.writes : failed & ~one.overwrites;
    }
    return &flows;
}

/// The uses whose failure would cancel an entry. A launch that passes failures on by its `flows`
/// has none.
std::span<const argument> uses_that_cancel(std::span<const argument> touched,
                                           const dataflow* flows) noexcept {
    return touched.first(flows != nullptr && !flows->statements.empty() ? 0 : touched.size());
}

bool is_shared(const argument& one) noexcept {
    return one.memory != nullptr && one.memory->usage.is_shared;
}

} // namespace

scheduler::backlog& scheduler::backlog_of(const command_queue& one) noexcept {
    return *backlogs_[one.index()];
}

void scheduler::make_room(section& guard, queue_set stream, std::size_t staged_bytes) {
    for (command_queue* const one : stream) {
        while (std::ssize(backlog_of(*one).held) >= stream_state::max_depth &&
               pass_brief_gate(guard)) {
        }
        while (const native_event busy = one->make_room(staged_bytes)) {
            guard.lock.unlock();
            wait_for(busy);
            guard.lock.lock();
        }
    }
}

/// Fills `needs_` and `gates_` with what an entry that uses `touched` must wait for. It may release
/// the lock for a while.
void scheduler::find_needs(section& guard, std::span<const argument> touched) {
    gates_.clear();
    if (!host_accesses_.empty()) {
        add_host_accesses(guard, touched);
    }
    needs_.clear();
    for (const argument& one : touched) {
        if (one.memory == nullptr) {
            continue;
        }
        const usage& use = one.memory->usage;
        if (use.mappings > 0 && (use.is_mapped_for_writing || one.writes())) {
            refuse_as_mapped(one);
        }
        if (all_.size() > 1 && use.write.where != nullptr) {
            merge(needs_, use.write);
        }
        if (all_.size() > 1 && one.writes()) {
            for (const stamp& read : use.reads) {
                merge(needs_, read);
            }
        }
    }
}

/// Chooses the queue for the entry that is being issued, and first issues its `gates_` there.
command_queue& scheduler::choose(section& guard, queue_set stream) {
    command_queue& chosen = stream.size() == 1 ? *stream.front() : best_of(stream);
    for (const event_ptr& gate : gates_) {
        release_after(guard, gate);
        issue(guard, chosen, {.gate = gate, .is_brief = true});
    }
    return chosen;
}

/// An entry follows a command that it depends on, if that is the last of its queue. Otherwise it
/// takes the queue that has had no work for longest.
command_queue& scheduler::best_of(queue_set stream) noexcept {
    const auto rank = [&](const command_queue* one) {
        const backlog& state = backlog_of(*one);
        const auto need = std::ranges::find(needs_, one, &stamp::where);
        const bool continues =
            need != needs_.end() && need->position == one->enqueued() + state.held.size();
        return std::pair{!continues, state.last_chosen};
    };
    command_queue& chosen = **std::ranges::min_element(stream, {}, rank);
    backlog_of(chosen).last_chosen = ++clock_;
    return chosen;
}

bool scheduler::is_blocked(const command_queue& chosen) noexcept {
    return !backlog_of(chosen).held.empty() || !std::ranges::all_of(needs_, is_enqueued);
}

stamp scheduler::issue(section& guard, command_queue& chosen, const entry& next) {
    const stamp at{&chosen, chosen.enqueued() + backlog_of(chosen).held.size() + 1};
    if (is_blocked(chosen) || (next.gate != nullptr && !next.gate->is_resolved())) {
        hold(chosen, next);
    } else {
        try {
            run(guard, chosen, next, needs_, UINT64_MAX);
        } catch (...) {
            come_to_rest();
            throw;
        }
    }
    record_use(next.touched, at);
    const auto* const launch =
        next.work != nullptr ? std::get_if<launch_command>(next.work) : nullptr;
    if (index_check::doubtful > 0 || (launch != nullptr && launch->may_fault())) {
        checks_.follow(next.touched, next.work, at);
    }
    return at;
}

void scheduler::hold(command_queue& chosen, const entry& next) {
    auto kept = std::make_shared<held_entry>();
    kept->plan = next;
    kept->touched.assign(next.touched.begin(), next.touched.end());
    kept->plan.touched = kept->touched;
    for (const argument& one : next.touched) {
        if (one.memory != nullptr) {
            kept->memory.push_back(detail::share(*one.memory));
        }
    }
    if (next.work != nullptr) {
        kept->plan.work = &kept->work.emplace(*next.work).get();
    }
    if (next.copy != nullptr) {
        kept->copy = *next.copy;
        kept->plan.copy = &kept->copy;
    }
    kept->needs = needs_;
    kept->issued_at = report_count();
    backlog_of(chosen).held.push_back(std::move(kept));
}

/// An entry cannot run if it reads a value that was never computed, or if the user has not yet
/// heard that its queue has failed.
failure_ptr scheduler::cancellation(const command_queue& chosen, std::span<const argument> touched,
                                    std::uint64_t issued_at) noexcept {
    if (!has_failures_ || (touched.size() == 1 && touched[0].memory != nullptr &&
                           touched[0].memory->usage.is_status)) {
        return nullptr;
    }
    const failure_ptr& own = backlog_of(chosen).failed;
    if (own != nullptr && own->was_unreported_at(issued_at)) {
        return own;
    }
    for (const argument& one : touched) {
        if (one.memory != nullptr && one.reads() && one.memory->usage.failed != nullptr) {
            return one.memory->usage.failed;
        }
    }
    return nullptr;
}

void scheduler::run(section& guard, command_queue& chosen, const entry& next,
                    std::span<const stamp> needs, std::uint64_t issued_at) {
    // Even a cancelled entry waits, because later ones depend on it in place of its needs.
    for (const stamp& need : needs) {
        chosen.wait_for(need, next.copy != nullptr);
    }
    const dataflow* const flows = has_failures_ ? harmless_flows(next.work) : nullptr;
    failure_ptr failed = cancellation(chosen, uses_that_cancel(next.touched, flows), issued_at);
    for (const event_ptr& part : next.parts) {
        failed = failed != nullptr ? failed : part->result().failed;
    }
    if (next.gate != nullptr) {
        pass(chosen, next);
    } else if (failed != nullptr) {
        failed->is_news = true;
        spoil(next.touched, failed);
    } else {
        const bool is_beside_foreign_code =
            shared_queue_ && std::ranges::any_of(next.touched, is_shared);
        if (is_beside_foreign_code && chosen.handle() != shared_queue_.get()) {
            chain(shared_queue_.get(), chosen.handle());
        }
        if (next.work != nullptr) {
            const auto* const launch = std::get_if<launch_command>(next.work);
            if (launch != nullptr && owner_.device().miscounts_launches) {
                launch->entry->history.order(chosen, all_, launch->range);
            }
            chosen.enqueue(*next.work, open_queues_ > 1);
        } else if (next.copy != nullptr) {
            chosen.enqueue(*next.copy);
        }
        if (is_beside_foreign_code && chosen.handle() != shared_queue_.get()) {
            chosen.enqueue_waits();
            chain(chosen.handle(), shared_queue_.get());
        }
        if (flows != nullptr) {
            spoil_along(*flows);
        } else if (has_failures_) {
            heal(next.touched);
        }
    }
    chosen.enqueue_waits();
    chosen.advance();
    if (next.done != nullptr) {
        outcome result{.failed = failed, .at = {&chosen, chosen.enqueued()}};
        if (failed == nullptr && next.needs_device_event) {
            result.device = chosen.event_after(chosen.enqueued());
        }
        next.done->publish(std::move(result), guard.due);
    }
}

/// Takes a queue through a gate that has been resolved.
void scheduler::pass(command_queue& chosen, const entry& next) {
    const outcome& result = next.gate->result();
    if (result.failed == nullptr) {
        if (!has_ended(result.device)) {
            enqueue_wait(chosen.handle(), result.device);
        } else {
            throw_if_failed(result.device);
        }
        return;
    }
    if (next.if_gate_fails == nullptr) {
        return;
    }
    if (next.if_gate_fails->error == nullptr) {
        next.if_gate_fails->error = result.failed->error;
        next.if_gate_fails->cause = result.failed;
        remember(next.if_gate_fails);
    }
    failure_ptr& own = backlog_of(chosen).failed;
    if (own != nullptr && own != next.if_gate_fails && own->reported_at == 0) {
        own->is_news = false; // One report will do for both.
    }
    own = next.if_gate_fails;
    spoil(next.touched, own);
}

/// Keeps `failed` for `recover`. A failure that nothing else refers to can cancel no more work, and
/// `recover` reports only the first unreported failure, so only one such failure is kept.
failure_ptr scheduler::remember(failure_ptr failed) {
    has_failures_ = true;
    if (failures_.size() == failures_.capacity()) {
        bool has_news = false;
        std::erase_if(failures_, [&](const failure_ptr& one) {
            return one.use_count() == 1 && (!one->is_news || std::exchange(has_news, true));
        });
        failures_.reserve(2 * failures_.size());
    }
    return failures_.emplace_back(std::move(failed));
}

void scheduler::come_to_rest() noexcept {
    for (command_queue* const one : all_) {
        one->come_to_rest();
    }
}

void scheduler::release_after(section& guard, event_ptr gate) {
    guard.due.emplace_back([alive = owner_.shared_from_this(), gate = std::move(gate)] {
        gate->when_resolved([alive] { alive->scheduler().release_held(); });
    });
}

void scheduler::release_held() noexcept {
    if (is_forked()) {
        return;
    }
    section guard{*this};
    const auto can_run = [](const held_entry& next) {
        return (next.plan.gate == nullptr || next.plan.gate->is_resolved()) &&
               std::ranges::all_of(next.needs, is_enqueued);
    };
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (command_queue* const one : all_) {
            const auto& held = backlog_of(*one).held;
            const std::size_t before = held.size();
            while (!held.empty() && can_run(*held.front())) {
                release_first(guard, *one);
            }
            if (held.size() != before) {
                has_moved = true;
                // If this fails, so does the next wait, or it flushes.
                failure_of([&] { one->flush(); });
            }
        }
    }
}

/// The thread that issued the entry has moved on, so an error of the driver fails the queue.
void scheduler::release_first(section& guard, command_queue& blocked) noexcept {
    backlog& state = backlog_of(blocked);
    const std::shared_ptr<held_entry> next = std::move(state.held.front());
    state.held.pop_front();
    guard.garbage.push_back(next);
    const std::uint64_t position = blocked.enqueued() + 1;
    try {
        run(guard, blocked, next->plan, next->needs, next->issued_at);
    } catch (...) {
        come_to_rest();
        state.failed = remember(make_failure(std::current_exception()));
        spoil(next->touched, state.failed);
        if (blocked.enqueued() < position) {
            blocked.advance();
        }
        if (next->plan.done != nullptr) {
            next->plan.done->publish({state.failed}, guard.due);
        }
    }
    // The entry's storage is released under the lock, so that a thread that finds nothing held also
    // finds that storage free. Destroying shared storage or a foreign command may run foreign code,
    // so those stay in `guard.garbage` until the lock is released.
    const bool is_foreign =
        next->work && std::holds_alternative<foreign_command>(next->work->get());
    if (!is_foreign && std::ranges::none_of(next->touched, is_shared)) {
        next->work.reset();
        next->memory.clear();
    }
}

} // namespace kiln::detail::runtime
