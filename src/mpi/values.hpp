// Sharded expressions keep their values, and cost little more than evaluating each step would. All
// ranks see the same order of use, so they agree on what is evaluated.
#pragma once

#include <functional>
#include <span>

#include "mpi/term.hpp"

namespace kiln::detail::sharding {

/// A snapshot that only `values` refer to dies with the statement, so its rows need not be
/// preserved. This makes each such snapshot read its array in place. The caller has one reference
/// to each value.
void release_own_snapshots(std::span<const term_ptr> values);

/// Marks a new term that reduces within rows.
term_ptr as_reduction(const term_ptr& made);

/// To be called before each statement. Any reduction in `values` that an earlier statement has
/// computed too is now evaluated into an array, so that later statements reuse it.
void evaluate_repeats(std::span<const term_ptr> values);

/// Has the ranks compare the scalars among `terms` at their next step.
void expect_shared_scalars(channel& over, std::span<const term* const> terms);

/// Throws `value_error` if `value` is local and reads this rank's rows of a sharded array.
void refuse_own_rows(const char* operation, const term& value);

/// The slice or the roll of `source` that `make` gives. If copies of `source` would multiply, it
/// is evaluated first.
term_ptr shifted(const term_ptr& source, const std::function<term_ptr()>& make);

} // namespace kiln::detail::sharding
