// The second half of a download that goes through pinned memory. Whoever first learns that the
// device has done its half makes the copy, which is quicker than waking a thread for it. So every
// wait for a device must end with `deliver_arrived`.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "device/event.hpp"

namespace kiln::detail::runtime {

/// Has `deliver_arrived` copy `from` to `to` once `arrival` is complete.
void expect_delivery(event_ptr arrival, std::shared_ptr<std::byte> from, std::span<std::byte> to);

/// On return, every download that the device has ended is in the user's memory.
void deliver_arrived() noexcept;

} // namespace kiln::detail::runtime
