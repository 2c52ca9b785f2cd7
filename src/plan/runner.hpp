// Runs statements: finds the plan of each, fills in its values, and submits its commands.
#pragma once

#include "plan/plan_cache.hpp"

namespace kiln::detail::plan {

/// Runs `work`. Every program is compiled before a destination is written, so a failure to compile
/// leaves the destinations untouched. `plans` belongs to the formula of `work`. If it is null, this
/// thread's plans for that formula are looked up.
void run(context_state& context, ir::statement& work, plan_cache* plans = nullptr);

/// Launches the program of a fused batch on the operands of `work`, which overlap only element for
/// element. If `rounds` is not 0, the entry point is `rolled`. `flows` goes with the first launch.
void run_fused(context_state& context, ir::statement& work, const cache::compiled& program,
               std::int64_t rounds, const runtime::dataflow* flows);

/// Memory for one launch; null if there are no bytes.
storage_ptr allocate_scratch(context_state& context, std::int64_t bytes);

} // namespace kiln::detail::plan
