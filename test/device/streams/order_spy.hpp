// Checks the OpenCL calls of a process against the specification's rules of order, which drivers
// often forgive. It stands in for them in any program that links it, and knows nothing of kiln:
// the compiler tells it which of a kernel's buffers are const.
#pragma once

#include <string>
#include <vector>

namespace kiln_test::order {

/// Since the last `take_findings`.
struct findings {
    /// Conflicting uses of a buffer that nothing orders, and waits for an unflushed queue.
    std::vector<std::string> faults;
    int conflicts_across_queues = 0; ///< Ordered or not.
    int waits_across_queues = 0;
    int events = 0;
    int queues_with_kernels = 0;
};

findings take_findings();

/// Makes the driver seem to have no profiling.
void hide_profiling(bool is_hidden);

} // namespace kiln_test::order
