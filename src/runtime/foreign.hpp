// What the driver says about queues and buffers that other code made.
#pragma once

#include <cstdint>

#include "runtime/handles.hpp"

namespace kiln::detail::runtime {

/// A buffer as a part of one that is no sub-buffer. Offsets and sizes are in bytes.
struct buffer_region {
    _cl_mem* whole;
    std::uint64_t offset;
    std::uint64_t size;
    bool is_read_only;
};

/// Throws `value_error`, naming `operation`, unless `buffer` is a buffer of `home`.
buffer_region region_of(const char* operation, _cl_mem* buffer, _cl_context* home);

/// How many owners the queue has, among which some drivers count its events.
unsigned reference_count(_cl_command_queue* queue);

} // namespace kiln::detail::runtime
