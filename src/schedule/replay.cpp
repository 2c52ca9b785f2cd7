#include "schedule/replay.hpp"

#include <algorithm>
#include <cstring>

#include <kiln/param.hpp>

#include "schedule/issuer.hpp"
#include "schedule/temporaries.hpp"
#include "cache/tally.hpp"
#include "plan/index_faults.hpp"
#include "array/node.hpp"
#include "device/pending_work.hpp"

namespace kiln::detail::schedule {

namespace {

/// Keeps the commands that statements turn into. Their scratch memory is shared where it can be.
class capture final : public runtime::deferral {
public:
    explicit capture(std::vector<runtime::stored_command>& commands) noexcept
        : deferral{true}, commands_{commands} {}

    bool take(const runtime::command& next) override {
        for (const storage_ptr& memory : commands_.emplace_back(next).memory()) {
            temporaries_.count_holder(memory.get());
        }
        return true;
    }

    bool take(runtime::context& /*owner*/, ir::statement& /*next*/) override { return false; }

    storage_ptr allocate(runtime::context& owner, const char* operation,
                         std::uint64_t bytes) override {
        return temporaries_.allocate(owner, operation, bytes, no_statements_);
    }

    void settle(const char* /*operation*/) override {} // No statement waits.

private:
    std::vector<runtime::stored_command>& commands_;
    temporaries temporaries_;
    statement_list no_statements_;
};

bool is_launch(const runtime::stored_command& one) noexcept {
    return std::holds_alternative<runtime::launch_command>(one.get());
}

} // namespace

replay::replay(recording& source, int copies) : source_{source}, copies_{copies} {
    context_state& context = *source.context;
    const plan::lending_fault_record lent{&source.fault_record};
    const cache::storing_launches uncounted{&source.programs};
    capture captured{commands_};
    issuer planner{true};
    for (const recording::part& part : source.parts) {
        const schedule::run* const statements = std::get_if<schedule::run>(&part.work);
        const std::size_t first_command = commands_.size();
        if (statements == nullptr) {
            commands_.emplace_back(std::get<runtime::stored_command>(part.work).get());
            continue;
        }
        const runtime::deferring_to capturing{&captured};
        if (statements->method() == method::plain) {
            planner.issue_one_by_one(context, *statements);
            continue;
        }
        planner.issue(context, *statements, *planner.program_for(context, *statements), copies);
        if (planner.steering_memory) {
            const std::size_t words = planner.steering.words.size();
            tables_.push_back({std::move(planner.steering), planner.steering_memory, words});
            warm_up(statements->method(), first_command);
        }
    }
    for (runtime::stored_command& command : commands_) {
        for (runtime::argument& value : command.arguments()) {
            if (value.live != nullptr) {
                live_arguments_.push_back({value.live, &value});
            }
        }
    }
}

/// Launches the new kernel on no rows, because PoCL finishes compiling at the first launch.
void replay::warm_up(method kind, std::size_t first_command) {
    if (is_launch(commands_[first_command])) {
        const runtime::deferring_to none{nullptr};
        runtime::stored_command idle{commands_[first_command].get()};
        stop_at({0, 0}, kind, idle.arguments());
        source_.context->stream().submit(idle.get());
    }
}

void replay::refresh(int count) {
    for (steering& one : tables_) {
        one.next_live = 0;
    }
    for (std::size_t copy = 0; copy < static_cast<std::size_t>(count); ++copy) {
        for (const recording::draw& draw : source_.draws) {
            set_param(*draw.number, scalar{draw.counter->fetch_add(1, std::memory_order_relaxed)});
        }
        for (steering& one : tables_) {
            const std::vector<table::live_value>& live = one.image.live;
            for (; one.next_live < live.size() && live[one.next_live].copy == copy;
                 ++one.next_live) {
                const table::live_value& value = live[one.next_live];
                const ir::element_bytes bytes = current_bytes(*value.source);
                const auto size = static_cast<std::size_t>(size_of(value.source->type));
                if (std::memcmp(&one.image.words[value.word], bytes.data(), size) != 0) {
                    std::memcpy(&one.image.words[value.word], bytes.data(), size);
                    one.stale_words = std::max(one.stale_words, value.word + (size + 3) / 4);
                }
            }
        }
    }
    for (const live_argument& live : live_arguments_) {
        std::memcpy(live.value->bytes.data(), current_bytes(*live.source).data(), live.value->size);
    }
}

void replay::run(int count) {
    refresh(count);
    runtime::stream_state& queue = source_.context->stream();
    for (steering& one : tables_) {
        if (one.stale_words > 0) {
            queue.write_in_pieces(*one.memory,
                                  std::as_bytes(std::span{one.image.words}.first(one.stale_words)));
            one.stale_words = 0;
        }
    }
    for (runtime::stored_command& command : commands_) {
        if (copies_ > 1 && is_launch(command)) {
            stop_at(tables_.front().image.copies[count - 1],
                    std::get<schedule::run>(source_.parts.front().work).method(), command.arguments());
        }
        queue.submit(command.get());
        if (is_launch(command) || std::holds_alternative<runtime::foreign_command>(command.get())) {
            cache::count_launch();
        }
    }
}

} // namespace kiln::detail::schedule
