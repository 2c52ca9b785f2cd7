// Counting the host's heap allocations.
#pragma once

#include <cstddef>

namespace perf {

/// How often this thread has called `operator new`, which is where all of kiln's host memory comes
/// from. A driver's calls to `malloc` are not counted.
std::size_t allocation_count() noexcept;

} // namespace perf
