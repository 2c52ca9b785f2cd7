// VkFFT called directly, with its default settings.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <CL/cl.h>

namespace perf {

enum class transform_kind : std::uint8_t { forward, inverse, from_real, to_real };

struct transform {
    transform_kind kind;
    std::uint64_t batches;
    std::vector<std::uint64_t> extents; ///< Outermost first.
    bool is_double = false;
};

/// Plans a transform from `source` to `target`, and returns what enqueues it. Only `to_real` needs
/// `scratch`, which keeps it from overwriting `source`.
std::function<void()> plan_with_vkfft(const transform& job, cl_context context, cl_device_id device,
                                      cl_command_queue queue, cl_mem source, cl_mem target,
                                      cl_mem scratch);

} // namespace perf
