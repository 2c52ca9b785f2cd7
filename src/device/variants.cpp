#include "device/variants.hpp"

#include "device/opencl.hpp"
#include "device/pocl.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

binary_timing binary_timing_of(const device& target) {
    if (!is_pocl(target.info)) {
        return binary_timing::after_build;
    }
    const std::string own_cache = environment("POCL_KERNEL_CACHE");
    return own_cache.empty() || own_cache.starts_with('1') ? binary_timing::after_launches
                                                           : binary_timing::after_last_launch;
}

std::string binary_identity(const device& target) {
    const char* const action = "describing a device";
    auto* const platform =
        ask<cl_platform_id>(action, clGetDeviceInfo, target.id, CL_DEVICE_PLATFORM);
    std::string identity =
        concat(target.info.platform, ' ', target.info.driver_version, "; ",
               ask_text(action, clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "; ",
               ask_text(action, clGetDeviceInfo, target.id, CL_DEVICE_VERSION));
    if (is_pocl(target.info)) {
        for (const char* name : {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD",
                                 "POCL_WORK_GROUP_SPECIALIZATION", pocl_rereading}) {
            if (const std::string value = environment(name); !value.empty()) {
                identity += concat("; ", name, '=', value);
            }
        }
    }
    return identity;
}

} // namespace kiln::detail::runtime
