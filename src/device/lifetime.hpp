// The list of live contexts, which lets the process exit safely with work still queued.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "device/context.hpp"

namespace kiln::detail::runtime {

/// Shares a new context, and lists it until it dies.
std::shared_ptr<context> enlist(std::unique_ptr<context> made);

std::vector<std::shared_ptr<context>> live_contexts();

/// Lets kiln finish its work before any static object is destroyed, if this thread calls `exit`.
void watch_for_exit();

/// Surrounds each use of the driver's compiler, which makes static objects as it goes. It puts
/// kiln's exit handler ahead of their destructors, and throws `device_error` if they have run.
struct compiling {
    compiling();
    compiling(const compiling&) = delete;
    compiling& operator=(const compiling&) = delete;
    ~compiling();
};

/// Whether the driver may be gone, so that OpenCL objects must be left as they are.
bool is_exiting() noexcept;

/// Whether this process was forked from one that had used kiln, and so lacks the threads of kiln
/// and of the driver.
bool is_forked() noexcept;
/// Throws `device_error` if `is_forked()`. The first call counts as the first use of kiln.
void check_not_forked();

/// Writes an error to standard error, because no call is left that could throw it.
void log_lost_error(const std::exception_ptr& error);

/// Waits for every stream and callback of a context. Only then does it throw a failure that is
/// still unreported, so the context is usable in either case.
void finish(context& only);
/// The same for every live context.
void finish_all();

} // namespace kiln::detail::runtime
