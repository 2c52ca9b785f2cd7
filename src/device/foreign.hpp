// What the driver says about queues and buffers that other code made.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/storage.hpp"

namespace kiln::detail::runtime {

/// Where a buffer lies in `whole`, which is its parent if it is a sub-buffer, and otherwise itself.
/// Offsets and sizes are in bytes.
struct buffer_region {
    _cl_mem* whole;
    std::uint64_t offset;
    std::uint64_t size;
    bool is_read_only;
    bool is_aligned; ///< False for the user's own host memory at an odd address.
};

/// Throws `value_error`, naming `operation`, unless `buffer` is a buffer of `home`.
buffer_region region_of(const char* operation, _cl_mem* buffer, _cl_context* home);

/// How many owners the queue has, among which some drivers count its events.
unsigned reference_count(_cl_command_queue* queue);

/// What foreign code wants back once kiln is done with a shared storage.
using loans = std::vector<std::shared_ptr<void>>;

void add_loan(const storage& memory, std::shared_ptr<void> borrowed);
loans take_loans(const storage& dying);

} // namespace kiln::detail::runtime
