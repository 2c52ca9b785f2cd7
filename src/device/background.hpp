// kiln's threads for work that waits only for a device: watching its events, and staging transfers.
#pragma once

#include <functional>

#include "device/event.hpp"

namespace kiln::detail::runtime {

/// Runs `work`, which must not throw, on a thread of its own; or at once, if none can be started.
void run_in_background(std::function<void()> work);

/// An event that resolves only when `source` is complete, and so needs no device event.
event_ptr completion_of(const event_ptr& source);

/// Waits until every job of `run_in_background` has ended. It is called as the process exits.
void wait_for_background_work();

} // namespace kiln::detail::runtime
