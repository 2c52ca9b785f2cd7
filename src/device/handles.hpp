// OpenCL's opaque types, so that the runtime's headers need no OpenCL header.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): OpenCL's own names.
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_kernel;
struct _cl_mem;
struct _cl_program;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
