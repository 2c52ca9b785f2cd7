// Counted references to OpenCL's events, queues and buffers, and ordering and waiting with them.
//
// A query or a wait that fails says nothing about the commands, which may still be using host
// memory. So each is tried twice. A driver that fails twice has lost its device, and runs no more.
#pragma once

#include <kiln/detail/handle.hpp>

#include "device/device.hpp"

// These stand beside OpenCL's types, where `handle` finds them. They do nothing once the process
// is exiting.
void retain(_cl_event* event) noexcept;
void release(_cl_event* event) noexcept;
void retain(_cl_command_queue* queue) noexcept;
void release(_cl_command_queue* queue) noexcept;
void release(_cl_mem* buffer) noexcept;

namespace kiln::detail::runtime {

using native_event = handle<_cl_event>;
using native_queue = handle<_cl_command_queue>;
using native_buffer = handle<_cl_mem>; ///< It only moves.

/// A new in-order queue. If `is_timed` and the driver refuses that, the result is null.
native_queue open_queue(_cl_context* context, const device& target, bool is_timed = false);

/// An event that follows all that is in `queue`, which is not flushed.
native_event enqueue_marker(_cl_command_queue* queue);

/// Makes later commands of `queue` wait for `event`, whose own queue must have been flushed.
void enqueue_wait(_cl_command_queue* queue, const native_event& event);

/// Orders all later commands of `later` after all that is in `earlier`.
void chain(_cl_command_queue* earlier, _cl_command_queue* later);

void flush(_cl_command_queue* queue);

/// Whether the command has ended, even with an error. True for a null event.
bool has_ended(const native_event& event) noexcept;
/// Throws if the command has ended badly.
void throw_if_failed(const native_event& event);

/// Throws if a command failed, but only once it has ended. An event's queue must have been flushed.
void wait_for(const native_event& event);
void wait_for(_cl_command_queue* queue);
/// Waits and ignores any failure, for a caller that is cleaning up. It delivers no download.
void wait_quietly(_cl_command_queue* queue) noexcept;

/// Ends a mapping, and waits for that.
void unmap(_cl_command_queue* queue, _cl_mem* buffer, void* first);

} // namespace kiln::detail::runtime
