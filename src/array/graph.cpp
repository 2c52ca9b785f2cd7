// `kiln::batch` and `kiln::record`.
#include "array/graph.hpp"

#include <algorithm>
#include <map>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>
#include <kiln/param.hpp>

#include "array/param.hpp"
#include "array/preserve.hpp"
#include "array/replacement.hpp"
#include "device/storage_lock.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln {

namespace detail {

namespace {

constinit thread_local graph_state* innermost_graph = nullptr;

} // namespace

void run_batch(block body) {
    if (runtime::active_deferral != nullptr) {
        bool& joins = runtime::active_deferral->joins_statements;
        if (!joins) {
            innermost_graph->end_run();
        }
        const on_exit restore{[&joins, outer = std::exchange(joins, true)] { joins = outer; }};
        body();
        return;
    }
    // A thread keeps its list, so that a warm batch finds its patterns and its memory ready.
    const auto list = recycler<schedule::pending_list, 1>::borrow();
    const deferral_period period{new_token()};
    list->run_as_batch(body);
}

graph_state::graph_state(block body, bool for_reading) {
    if (!is_recording) {
        runtime::settle_deferred("record");
    }
    const on_exit leave{
        [outer = std::exchange(innermost_graph, this)] { innermost_graph = outer; }};
    const runtime::deferring_to collecting{&recorded_};
    const cache::storing_launches uncounted{&programs_};
    const deferral_period period{is_recording ? deferred_since : skip_to_newest_token()};
    const on_exit restore{
        [outer = std::exchange(is_inspecting, for_reading)] { is_inspecting = outer; }};
    recorded_.joins_statements = !for_reading;
    replacement_watch watch;
    try {
        body();
    } catch (const error&) {
        watch.check(); // A move that was refused is the likelier cause.
        throw;
    }
    watch.check();
    if (for_reading) {
        recorded_.close();
        own_entries_ = recorded_.entries().size();
    }
    watch.bring_arrays_back();
    recorded_.finish();
    bind_storage();
}

node_ptr graph_state::record_draw(const draw_counter& counter) {
    return innermost_graph->draws_.emplace_back(draw{make_source(scalar{counter->load()}), counter})
        .number;
}

void graph_state::bind_storage() {
    std::map<const storage*, bool> is_written;
    for (const std::unique_ptr<schedule::pending_list::entry>& one : recorded_.entries()) {
        context_ = recorded_.context()->shared();
        for (const schedule::statement_list::buffer& used : one->statements.all.buffers) {
            is_written[used.memory.get()] |= used.is_written;
        }
        for (const runtime::argument& used :
             one->command ? one->command->arguments() : std::span<runtime::argument>{}) {
            is_written[used.memory] |= used.writes();
        }
    }
    is_written.erase(nullptr);
    for (const auto& [memory, writes] : is_written) {
        uses_.push_back(writes ? runtime::argument::buffer(memory)
                               : runtime::argument::input(memory));
        pinned_.emplace_back(share(*memory));
    }
}

void graph_state::prepare() {
    const std::lock_guard lock{mutex_};
    prepare_once();
}

void graph_state::prepare_once() {
    if (once_) {
        return;
    }
    const cache::storing_launches uncounted{&programs_};
    const schedule::pending_list::entry& first = *recorded_.entries().front();
    if (recorded_.entries().size() == 1 && first.statements.method() != schedule::method::plain) {
        if (const int copies = most_copies(first.statements, context_->device().target);
            copies > 1) {
            many_.emplace(recorded_, copies);
        }
    }
    once_.emplace(recorded_, 1);
}

void graph_state::run(std::int64_t times) {
    const std::lock_guard lock{mutex_};
    prepare_once();
    const runtime::storage_lock whole{uses_};
    for (std::size_t i = 0; times > 0 && i < uses_.size(); ++i) {
        if (uses_[i].writes()) {
            preserve_all(pinned_[i].get());
        }
    }
    runtime::settle_deferred("running another graph");
    for (const auto& program : programs_) {
        cache::count_use(program);
    }
    const auto draw_afresh = [this] {
        for (const draw& one : draws_) {
            set_param(*one.number, scalar{one.counter->fetch_add(1, std::memory_order_relaxed)});
        }
    };
    while (times > 0) {
        schedule::replay& chosen = times > 1 && many_ ? *many_ : *once_;
        const auto count = static_cast<int>(std::min<std::int64_t>(times, chosen.copies()));
        chosen.run(count, draw_afresh);
        times -= count;
    }
}

graph record(block body) {
    auto state = std::make_unique<graph_state>(body);
    graph made;
    if (!state->recorded().entries().empty()) {
        made.state_ = std::move(state);
    }
    return made;
}

} // namespace detail

graph::graph() noexcept = default;
graph::graph(graph&& other) noexcept = default;
graph& graph::operator=(graph&& other) noexcept = default;
graph::~graph() = default;

void graph::prepare() const {
    if (state_) {
        state_->prepare();
    }
}

void graph::run(std::int64_t times) const {
    if (times < 0) {
        detail::fail<value_error>("graph::run: cannot run ", times, " times");
    }
    detail::runtime::settle_deferred("running another graph");
    if (state_) {
        state_->run(times);
    }
}

} // namespace kiln
