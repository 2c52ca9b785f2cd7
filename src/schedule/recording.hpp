// What `record` keeps.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <variant>
#include <vector>

#include <kiln/batch.hpp>

#include "schedule/run.hpp"
#include "cache/tally.hpp"
#include "plan/context_state.hpp"
#include "device/command.hpp"

namespace kiln::detail::schedule {

using draw_counter = std::shared_ptr<std::atomic<std::uint64_t>>;

struct recording {
    struct part {
        /// A command comes from a function that is no statement, such as `sort`.
        std::variant<run, runtime::stored_command> work;
        const char* why_apart; ///< From a run just before it, or null.
    };

    /// A random draw, whose number each replay takes afresh.
    struct draw {
        node_ptr number;
        draw_counter counter;
    };

    std::shared_ptr<context_state> context; ///< Null if there are no parts.
    pattern_table patterns;
    std::deque<part> parts;
    std::vector<draw> draws;
    std::vector<pinned_storage> written;
    std::vector<pinned_storage> only_read;
    cache::record_list programs;
    storage_ptr fault_record; ///< Its kernels note indices out of range here.
};

/// Fills `result` with what `body` issues.
void record_into(recording& result, block body);

/// Inside `record`, a param that each replay sets from `counter`; otherwise null.
node_ptr record_draw(const draw_counter& counter);

} // namespace kiln::detail::schedule
