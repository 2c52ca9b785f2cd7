// The list of live contexts, which lets the process exit safely with work still queued.
#pragma once

#include <memory>

#include "runtime/context.hpp"

namespace kiln::detail::runtime {

/// Shares a new context, and lists it until it dies.
std::shared_ptr<context> enlist(std::unique_ptr<context> made);

/// Waits for every live context.
void finish_all();

} // namespace kiln::detail::runtime
