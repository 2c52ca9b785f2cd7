// Users' callbacks, which run on kiln's own threads.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "device/event.hpp"

namespace kiln::detail::runtime {

/// Calls `work` once `source` is complete, unless that fails. The result resolves when `work` has
/// ended, with its exception if it threw. Callbacks run one at a time, in the order that they
/// become due, except that one which waits for an event lets the next one run. Throws
/// `out_of_memory` if that needs a thread which cannot be started.
event_ptr call_after(const event_ptr& source, std::function<void()> work);

/// Whether this thread is running a callback.
bool is_in_callback() noexcept;

/// Calls `finish_devices`, and then waits for the callbacks of `domain` that are due. It repeats
/// both until no callback is due, since callbacks may add work. A null `domain` stands for all
/// contexts. Inside a callback it waits for no other callback.
void finish_with_callbacks(const _cl_context* domain, const std::function<void()>& finish_devices);

/// Throws the oldest exception from a callback of `domain` that no wait has reported.
void throw_callback_failure(const _cl_context* domain);

/// The exceptions of all callbacks that no wait has reported, which then count as reported.
std::vector<std::exception_ptr> take_callback_errors();

/// For the process's exit: calls `drain_devices` and lets the callbacks run that exist by now,
/// until the rest wait for something that only the user could do. In a callback it does nothing.
void run_due_callbacks(const std::function<void()>& drain_devices);

/// For the process's exit: cancels the callbacks that have not begun, and waits for kiln's threads.
void stop_background_work();

} // namespace kiln::detail::runtime
