// Counts calls into the OpenCL library, independently of kiln's own counters. A test that uses it
// links `kiln_opencl_spy`, whose definitions stand in front of the library's.
#pragma once

namespace kiln_test::spy {

/// Calls of `clBuildProgram` so far.
int builds();
/// Calls of `clCreateKernel` so far.
int kernels_created();
/// Calls of `clCreateBuffer` so far.
int buffers_created();
/// The bytes of those buffers.
long long buffer_bytes_created();
/// Calls of `clEnqueueCopyBuffer` and `clEnqueueCopyBufferRect` so far.
int buffer_copies();

/// The platforms that the loader itself lists.
int platform_count();

/// Follows each launch to its end, until `stop_watching_launches`. For one thread only.
void watch_launches();
/// The most launches that were unfinished at one time.
int stop_watching_launches();

} // namespace kiln_test::spy
