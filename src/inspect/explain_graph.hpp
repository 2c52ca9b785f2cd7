// The parts of a recording in words.
#pragma once

#include <string>

#include "schedule/pending_list.hpp"

namespace kiln::detail::schedule {

/// How a run goes to the device, why it takes no better way, and its statements.
std::string describe(const run& source, const char* why_apart = nullptr);

/// What a command that is no statement does.
std::string name_of(context_state& context, const runtime::command& next);

} // namespace kiln::detail::schedule
