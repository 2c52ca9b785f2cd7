// `kiln::graph`: a recording, and its replays once they are prepared.
#include <kiln/batch.hpp>

#include <algorithm>
#include <mutex>
#include <optional>

#include <kiln/error.hpp>

#include "inspect/explain_graph.hpp"
#include "schedule/issuer.hpp"
#include "schedule/replay.hpp"
#include "plan/index_faults.hpp"
#include "array/preserve.hpp"
#include "device/pending_work.hpp"
#include "support/text.hpp"

namespace kiln {

class detail::graph_state {
public:
    void prepare() {
        const std::lock_guard lock{mutex_};
        prepare_once();
    }

    void run(std::int64_t times) {
        const std::lock_guard lock{mutex_};
        prepare_once();
        for (const pinned_storage& memory :
             std::span{recorded.written}.first(times > 0 ? recorded.written.size() : 0)) {
            preserve_all(memory.get());
        }
        runtime::settle_deferred("running another graph");
        if (recorded.fault_record) {
            plan::add_fault_record(recorded.fault_record);
        }
        for (const auto& program : recorded.programs) {
            cache::count_use(program);
        }
        while (times > 0) {
            schedule::replay& chosen = times > 1 && many_ ? *many_ : *once_;
            const auto count = static_cast<int>(std::min<std::int64_t>(times, chosen.copies()));
            chosen.run(count);
            times -= count;
        }
    }

    schedule::recording recorded;

private:
    void prepare_once() {
        if (once_) {
            return;
        }
        const auto* const only = std::get_if<schedule::run>(&recorded.parts.front().work);
        if (recorded.parts.size() == 1 && only != nullptr &&
            only->method() != schedule::method::plain) {
            if (const int copies = schedule::most_copies(*only, recorded.context->device().target);
                copies > 1) {
                many_.emplace(recorded, copies);
            }
        }
        once_.emplace(recorded, 1);
    }

    std::mutex mutex_;
    std::optional<schedule::replay> once_;
    std::optional<schedule::replay> many_; ///< Several replays in one launch, where they can be.
};

graph detail::record(block body) {
    auto state = std::make_unique<graph_state>();
    schedule::record_into(state->recorded, body);
    graph made;
    if (!state->recorded.parts.empty()) {
        made.state_ = std::move(state);
    }
    return made;
}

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

std::string explain(const graph& recorded) {
    return recorded.state_ ? detail::schedule::explain(recorded.state_->recorded) : "an empty graph\n";
}

} // namespace kiln
