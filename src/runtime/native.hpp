// Counted references to OpenCL's events and queues.
#pragma once

#include <kiln/detail/handle.hpp>

#include "runtime/device.hpp"

// These stand beside OpenCL's types, where `handle` finds them. They do nothing once the process
// is exiting.
void retain(_cl_event* event) noexcept;
void release(_cl_event* event) noexcept;
void retain(_cl_command_queue* queue) noexcept;
void release(_cl_command_queue* queue) noexcept;

namespace kiln::detail::runtime {

using native_event = handle<_cl_event>;
using native_queue = handle<_cl_command_queue>;

/// A new in-order queue. If `is_timed` and the driver refuses that, the result is null.
native_queue open_queue(_cl_context* context, const device& target, bool is_timed = false);

/// An event that follows all that is in `queue`, which is not flushed.
native_event enqueue_marker(_cl_command_queue* queue);

/// Makes later commands of `queue` wait for `event`, whose own queue must have been flushed.
void enqueue_wait(_cl_command_queue* queue, const native_event& event);

/// Orders all later commands of `later` after all that is in `earlier`.
void chain(_cl_command_queue* earlier, _cl_command_queue* later);

/// Whether the command has ended, well or badly. A null event has.
bool has_ended(const native_event& event) noexcept;

/// Throws `device_error` if the command failed. Its queue must have been flushed.
void wait_for(const native_event& event);
void wait_for(_cl_command_queue* queue);

} // namespace kiln::detail::runtime
