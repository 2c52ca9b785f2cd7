// Runs a function of the host on device memory, as a command of a stream.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>

#include "device/context.hpp"

namespace kiln::detail::runtime {

/// Where each buffer of a host call starts, in the order that they were given.
using host_addresses = std::array<void*, 6>;

/// It may run later, many times and on a thread of the driver. So it owns what it needs, calls
/// nothing of kiln's, and does not throw.
using host_function = std::function<void(const host_addresses&)>;

/// Submits `work` on `buffers`, which must not be empty. A device that `runs_host_functions` calls
/// it on the buffers' own memory, and nobody waits. On any other, the thread that enqueues the
/// command waits for the queue, maps the buffers and calls it.
void call_on_host(context& owner, std::span<const argument> buffers, host_function work);

} // namespace kiln::detail::runtime
