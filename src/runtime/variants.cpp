#include "runtime/variants.hpp"

#include <utility>

#include "runtime/opencl.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

bool is_pocl(const device& target) { return target.info.platform == "Portable Computing Language"; }

/// `query` is `clGetDeviceInfo` or `clGetPlatformInfo`.
template <class Query, class Object>
std::string text_of(Query* query, Object object, cl_uint name) {
    std::size_t size = 0;
    check("describing a device", query(object, name, 0, nullptr, &size));
    std::string text(size, '\0');
    check("describing a device", query(object, name, size, text.data(), nullptr));
    return text.substr(0, text.find('\0'));
}

} // namespace

binary_timing binary_timing_of(const device& target) {
    if (!is_pocl(target)) {
        return binary_timing::after_build;
    }
    const std::string own_cache = environment("POCL_KERNEL_CACHE");
    return own_cache.empty() || own_cache.starts_with('1') ? binary_timing::after_launches
                                                           : binary_timing::after_last_launch;
}

std::string binary_identity(const device& target) {
    cl_platform_id platform = nullptr;
    check("describing a device", clGetDeviceInfo(target.id, CL_DEVICE_PLATFORM,
                                                 sizeof(cl_platform_id), &platform, nullptr));
    std::string identity = concat(target.info.platform, ' ', target.info.driver_version, "; ",
                                  text_of(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "; ",
                                  text_of(clGetDeviceInfo, target.id, CL_DEVICE_VERSION));
    if (is_pocl(target)) {
        for (const char* name : {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD",
                                 "POCL_WORK_GROUP_SPECIALIZATION"}) {
            if (const std::string value = environment(name); !value.empty()) {
                identity += concat("; ", name, '=', value);
            }
        }
    }
    return identity;
}

first_launch::first_launch(std::string variant, _cl_command_queue* queue)
    : variant_{std::move(variant)} {
    cl_event marker = nullptr;
    if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker) == CL_SUCCESS) {
        marker_ = std::shared_ptr<_cl_event>{marker, clReleaseEvent};
    }
}

bool first_launch::has_run() const noexcept {
    cl_int status = CL_COMPLETE;
    if (marker_) {
        clGetEventInfo(static_cast<cl_event>(marker_.get()), CL_EVENT_COMMAND_EXECUTION_STATUS,
                       sizeof status, &status, nullptr);
    }
    return status <= CL_COMPLETE;
}

void first_launch::wait() const noexcept {
    // PoCL never returns from a wait for an event that has failed.
    if (!has_run()) {
        auto* const marker = static_cast<cl_event>(marker_.get());
        clWaitForEvents(1, &marker);
    }
}

} // namespace kiln::detail::runtime
