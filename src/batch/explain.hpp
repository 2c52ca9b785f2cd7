// A recording in words.
#pragma once

#include <string>

#include "batch/recording.hpp"

namespace kiln::detail::batch {

/// Each part: how it runs, why it runs no better way, and its distinct statements.
std::string explain(const recording& recorded);

} // namespace kiln::detail::batch
