// The list of live contexts, which lets the process exit safely with work still queued.
#pragma once

#include <memory>
#include <vector>

#include "runtime/context.hpp"

namespace kiln::detail::runtime {

/// Shares a new context, and lists it until it dies.
std::shared_ptr<context> enlist(std::unique_ptr<context> made);

std::vector<std::shared_ptr<context>> live_contexts();

/// For a thread that ends only with the process: makes that wait for the devices in good time.
void finish_if_this_thread_exits();

/// Whether the driver may be gone, so that OpenCL objects must be left as they are.
bool is_exiting() noexcept;

/// Waits for every stream and callback of a context. Only then does it throw a failure that is
/// still unreported, so the context is usable in either case.
void finish(context& only);
/// The same for every live context.
void finish_all();

} // namespace kiln::detail::runtime
