// The tables of the benchmark of batches.
#pragma once

#include "support/harness.hpp"

namespace perf {

/// Loops of small statements against raw enqueues, and Adam against a copy.
void measure_launches(bench& setting);

/// The same statements with and without a batch, on both sides of each of the planner's choices.
void measure_choices(bench& setting);

} // namespace perf
