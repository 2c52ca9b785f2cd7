// Turns a finished run into launches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "schedule/resident.hpp"
#include "schedule/rounds.hpp"
#include "schedule/table_cache.hpp"
#include "plan/runner.hpp"

namespace kiln::detail::schedule {

/// Keeps its working memory from one run to the next.
class issuer final : private cache::program_writer {
public:
    /// A graph's issuer leaves each table in `steering` and `steering_memory`, and uploads none.
    explicit issuer(bool keeps_tables) noexcept : keeps_tables_{keeps_tables} {}

    /// The program of a fused or resident run. It must be asked for just before `issue`.
    cache::compiled_ptr program_for(context_state& context, const run& source);
    void issue(context_state& context, const run& source, const cache::compiled& program,
               int copies = 1);

    /// Runs each statement as it would run outside a batch.
    void issue_one_by_one(context_state& context, const run& source);
    void issue_alone(context_state& context, ir::statement& work) { runner_.run(context, work); }

    table steering;
    storage_ptr steering_memory; ///< Null if the launches need no table.
    table_cache recent_tables;

private:
    [[nodiscard]] std::string_view key() const override { return key_; }
    [[nodiscard]] codegen::program_text write(const ir::target& device) const override;

    void issue_single_round(context_state& context, const cache::compiled& program);
    void issue_rounds(context_state& context, const cache::compiled& program);
    void issue_steps(context_state& context, const cache::compiled& program);
    void place_variables();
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
    plan::launcher launcher_;
    plan::runner runner_;
};

/// Makes a launch that starts at the first row of its table end at `end`.
void stop_at(const table::stop& end, method kind, std::span<runtime::argument> arguments) noexcept;

/// The most copies of `source` that one launch may run.
int most_copies(const run& source, const ir::target& device) noexcept;

} // namespace kiln::detail::schedule
