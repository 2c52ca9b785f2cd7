// A recording in words.
#pragma once

#include <string>

#include "schedule/recording.hpp"

namespace kiln::detail::schedule {

/// Each part: how it runs, why it runs no better way, and its distinct statements.
std::string explain(const recording& recorded);

} // namespace kiln::detail::schedule
