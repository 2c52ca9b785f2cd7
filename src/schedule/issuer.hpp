// Turns a finished run into launches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan/runner.hpp"
#include "schedule/resident.hpp"
#include "schedule/rounds.hpp"
#include "schedule/table_cache.hpp"

namespace kiln::detail::schedule {

/// Keeps its working memory from one run to the next.
class issuer final : private cache::program_writer {
public:
    /// A graph's issuer leaves each table in `steering` and `steering_memory`, and uploads none.
    explicit issuer(bool keeps_tables) noexcept : keeps_tables_{keeps_tables} {}

    /// The program of a fused or resident run, or else null. It must be asked for just before
    /// `issue`.
    cache::compiled_ptr program_for(context_state& context, const run& source);
    /// The same, but null also where the statements must meet a failure one by one: that of a
    /// compile, which is then reported in the statement's own terms, or that of an array.
    cache::compiled_ptr find_program(context_state& context, const run& source);

    /// The text of the program of a fused or resident run, with no compile.
    codegen::program_text text_for(const run& source, const ir::target& device);

    /// With no `program`, each statement runs as it would outside a batch.
    void issue(context_state& context, const run& source, const cache::compiled* program,
               int copies = 1);

    /// Whether the groups of the last run wait for each other.
    [[nodiscard]] bool is_grid() const noexcept {
        return run_->method() == method::resident && steps_.is_grid;
    }

    std::size_t statements_issued = 0; ///< Of the last run, if `issue` has thrown.

    table steering;
    storage_ptr steering_memory; ///< Null if the launches need no table.
    table_cache recent_tables;

private:
    [[nodiscard]] std::string_view key() const override { return key_; }
    [[nodiscard]] codegen::program_text write(const ir::target& device) const override;

    void find_key(const run& source);
    void issue_single_round(context_state& context, const cache::compiled& program);
    void issue_rounds(context_state& context, const cache::compiled& program);
    void issue_steps(context_state& context, const cache::compiled& program);
    void place_variables();
    const runtime::dataflow* flows_between(std::size_t first, std::size_t end);
    void place_table(context_state& context);

    bool keeps_tables_;
    const run* run_ = nullptr;
    std::string key_;

    round_writer rounds_;
    step_writer steps_;
    ir::joined_round joined_;
    ir::statement work_;
    std::vector<layout> layouts_;
    std::vector<runtime::argument> arguments_;
    bool has_flows_ = false;
    std::vector<const storage*> flow_buffers_;
    std::vector<runtime::dataflow::statement> flow_statements_;
    runtime::dataflow flows_;
};

/// Makes a launch that starts at the first row of its table end at `end`.
void stop_at(const table::stop& end, method kind, runtime::stored_command& launch) noexcept;

/// The most copies of `source` that one launch may run.
int most_copies(const run& source, const ir::target& device) noexcept;

} // namespace kiln::detail::schedule
