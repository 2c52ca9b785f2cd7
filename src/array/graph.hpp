// What a `kiln::graph` keeps.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <kiln/batch.hpp>

#include "cache/tally.hpp"
#include "schedule/replay.hpp"

namespace kiln::detail {

using draw_counter = std::shared_ptr<std::atomic<std::uint64_t>>;

class graph_state {
public:
    /// Records what `body` issues. A graph that is `for_reading` only shows what `body` would run
    /// outside a recording, and must not be run.
    explicit graph_state(block body, bool for_reading = false);

    void end_run() { recorded_.close(); }
    void prepare();
    void run(std::int64_t times);

    [[nodiscard]] const schedule::pending_list& recorded() const noexcept { return recorded_; }
    /// Of a graph for reading: the entries before those that only a replay would need.
    [[nodiscard]] std::size_t own_entries() const noexcept { return own_entries_; }
    /// Those of the library's operations in it.
    [[nodiscard]] const cache::record_list& programs() const noexcept { return programs_; }

    /// Inside `record`, a param that each replay sets from `counter`.
    static node_ptr record_draw(const draw_counter& counter);

private:
    /// A random draw, whose number each replay takes afresh.
    struct draw {
        node_ptr number;
        draw_counter counter;
    };

    void bind_storage();
    void prepare_once();

    std::shared_ptr<context_state> context_;
    schedule::pending_list recorded_{true};
    std::size_t own_entries_ = 0;
    std::vector<draw> draws_;
    std::vector<runtime::argument> uses_; ///< One for each storage.
    std::vector<pinned_storage> pinned_;  ///< The same.
    cache::record_list programs_;

    std::mutex mutex_;
    std::optional<schedule::replay> once_;
    std::optional<schedule::replay> many_; ///< Several replays in one launch, where they can be.
};

} // namespace kiln::detail
