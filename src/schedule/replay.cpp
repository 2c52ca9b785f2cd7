#include "schedule/replay.hpp"

#include <algorithm>
#include <cstring>

#include "cache/tally.hpp"
#include "device/scheduler.hpp"
#include "device/storage_lock.hpp"

namespace kiln::detail::schedule {

namespace {

template <class Kind>
bool is_a(const runtime::stored_command& one) noexcept {
    return std::holds_alternative<Kind>(one.get());
}

} // namespace

replay::replay(const pending_list& source, int copies) : source_{source}, copies_{copies} {
    context_state& context = *source.context();
    const runtime::storage_lock unchecked{runtime::storage_lock::issuing{}};
    const runtime::deferring_to capturing{&commands_};
    issuer planner{true};
    for (const std::unique_ptr<pending_list::entry>& one : source.entries()) {
        if (one->command) {
            commands_.keep(context, *one->command);
            continue;
        }
        const schedule::run& statements = one->statements;
        const std::size_t first_command = commands_.entries().size();
        planner.issue(context, statements, planner.program_for(context, statements).get(), copies);
        if (!planner.steering_memory) {
            continue;
        }
        const std::size_t words = planner.steering.words.size();
        tables_.push_back({std::move(planner.steering), planner.steering_memory, words});
        // PoCL finishes compiling at the first launch, so there is one now, on no rows.
        const std::span added = commands_.entries().subspan(first_command);
        const auto launch = std::ranges::find_if(
            added, [](const auto& next) { return is_a<runtime::launch_command>(*next->command); });
        if (launch != added.end() && !planner.is_grid()) {
            runtime::stored_command idle = *(*launch)->command;
            stop_at({}, statements.method(), idle);
            context.stream().issue(idle.get(), {});
        }
    }
    commands_.finish();
    for (const std::unique_ptr<pending_list::entry>& one : commands_.entries()) {
        const auto* const launch = std::get_if<runtime::launch_command>(&one->command->get());
        if (launch != nullptr && launch->faults_at >= 0) {
            context.scheduler().prepare_checks(context.stream().queues(), *launch);
        }
        for (runtime::argument& value : one->command->arguments()) {
            if (value.live != nullptr) {
                live_arguments_.push_back(&value);
            }
        }
    }
}

void replay::refresh(steering& one, std::size_t copy) {
    const std::vector<table::live_value>& live = one.image.live;
    one.next_live = copy == 0 ? 0 : one.next_live;
    for (; one.next_live < live.size() && live[one.next_live].copy == copy; ++one.next_live) {
        const table::live_value& value = live[one.next_live];
        const ir::element_bytes bytes = ir::current_bytes(*value.source);
        if (std::memcmp(&one.image.words[value.word], bytes.data(), value.size) != 0) {
            std::memcpy(&one.image.words[value.word], bytes.data(), value.size);
            one.stale_words = std::max(one.stale_words, value.word + (value.size + 3) / 4);
        }
    }
}

void replay::run(int count, const std::function<void()>& before_each) {
    for (std::size_t copy = 0; copy < static_cast<std::size_t>(count); ++copy) {
        before_each();
        for (steering& one : tables_) {
            refresh(one, copy);
        }
    }
    for (runtime::argument* const value : live_arguments_) {
        std::memcpy(value->bytes.data(), ir::current_bytes(*value->live).data(), value->size);
    }
    runtime::stream_state& stream = source_.context()->stream();
    for (steering& one : tables_) {
        stream.write_in_pieces(*one.memory,
                               std::as_bytes(std::span{one.image.words}.first(one.stale_words)));
        one.stale_words = 0;
    }
    for (const std::unique_ptr<pending_list::entry>& one : commands_.entries()) {
        runtime::stored_command& next = *one->command;
        const bool is_launch = is_a<runtime::launch_command>(next);
        if (copies_ > 1 && is_launch) {
            stop_at(tables_.front().image.copies[count - 1],
                    source_.entries().front()->statements.method(), next);
        }
        stream.issue(next.get(), next.arguments());
        if (is_launch || is_a<runtime::foreign_command>(next)) {
            cache::count_launch();
        }
    }
}

} // namespace kiln::detail::schedule
