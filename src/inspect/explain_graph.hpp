// The parts of a recording in words.
#pragma once

#include <string>

#include "schedule/pending_list.hpp"

namespace kiln::detail::schedule {

/// Says how a run goes to the device and why it cannot go a quicker way, and lists its statements.
std::string describe(const run& source, const char* why_apart = nullptr);

/// Says what a command does, for one that is not a statement.
std::string name_of(context_state& context, const runtime::command& next);

} // namespace kiln::detail::schedule
