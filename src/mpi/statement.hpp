// Running sharded expressions, for the library's own use.
#pragma once

#include "mpi/term.hpp"

namespace kiln::detail::sharding {

/// Writes `value` to the array or view `where`, to whose shape it broadcasts.
void write_to(const char* operation, const term_ptr& where, const term_ptr& value);

/// The values of a term that is not split, as a new array on every rank.
view_data on_every_rank(const char* operation, const term_ptr& value);

bool is_whole_array(const term& value);

/// `value` if it is all of a sharded array, and otherwise a new one with its values, which are
/// computed where they lie.
term_ptr as_whole_array(const char* operation, const term_ptr& value);

} // namespace kiln::detail::sharding
