// Finding and choosing OpenCL devices.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/context.hpp>

#include "device/handles.hpp"
#include "ir/target.hpp"

namespace kiln::detail::runtime {

struct device {
    _cl_device_id* id = nullptr;
    device_info info;
    ir::target target;
    std::string obstacle; ///< Why it cannot run kiln, as in "it has no compiler"; empty if it can.
    std::uint64_t local_memory_bytes = 0;
    bool rounds_divide_and_sqrt = false; ///< It can round float `/` and `sqrt` correctly.
    bool takes_register_limit = false;   ///< Its compiler can limit a kernel's registers.
    bool takes_null_buffers = false;     ///< Unused buffer arguments may safely be null.
    bool checks_bounds = false;          ///< A simulator, for which buffers must be exact.
    bool miscounts_launches = false;     ///< As `launch_history` describes.
    /// Mapping one of kiln's buffers always gives the same address, which kernels use too.
    bool keeps_addresses = false;
    bool runs_host_functions = false; ///< A CPU that runs OpenCL's native kernels.
    int main_queues = 1;              ///< As `context_options::queues`.
};

std::vector<device> find_devices();

/// The device that `choice` names, as `context` documents it. Throws `device_error` if there is
/// none, or if it cannot run kiln.
device choose_device(std::string_view choice, const context_options& options);
device choose_device(std::int64_t index, const context_options& options);

/// The device of an existing OpenCL queue.
device device_of(_cl_command_queue* queue, const context_options& options);

} // namespace kiln::detail::runtime
