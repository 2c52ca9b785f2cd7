// For LD_PRELOAD. It makes a driver run each kernel in groups of at most 128, whatever the device
// reports, and refuse null buffers.
#include <algorithm>
#include <string>

#include "../../support/opencl_calls.hpp"

using kiln_test::spy::driver;

namespace {

constexpr std::size_t largest_group = 128;

/// kiln passes null buffers to this driver alone.
bool is_nvidia(cl_device_id device) {
    constexpr cl_uint nvidia = 0x10de;
    cl_uint vendor = 0;
    clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, nullptr);
    return vendor == nvidia;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, std::size_t size, void* value,
                                std::size_t* written) {
    const cl_int status =
        driver<clGetKernelWorkGroupInfo>()(kernel, device, what, size, value, written);
    if (status == CL_SUCCESS && what == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr) {
        std::size_t& limit = *static_cast<std::size_t*>(value);
        limit = std::min(limit, largest_group);
    }
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const std::size_t* offset, const std::size_t* global,
                              const std::size_t* local, cl_uint count, const cl_event* waits,
                              cl_event* event) {
    std::size_t group = 1;
    for (cl_uint axis = 0; local != nullptr && axis < dimensions; ++axis) {
        group *= local[axis];
    }
    return group > largest_group
               ? CL_INVALID_WORK_GROUP_SIZE
               : driver<clEnqueueNDRangeKernel>()(queue, kernel, dimensions, offset, global, local,
                                                  count, waits, event);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                      void* data) {
    std::string all = options != nullptr ? options : "";
    if (count > 0 && !is_nvidia(*devices)) {
        all += " -cl-kernel-arg-info";
    }
    return driver<clBuildProgram>()(program, count, devices, all.c_str(), notify, data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    cl_kernel_arg_address_qualifier space = 0;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                       nullptr);
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
        (value == nullptr || *static_cast<const cl_mem*>(value) == nullptr)) {
        return CL_INVALID_MEM_OBJECT;
    }
    return driver<clSetKernelArg>()(kernel, index, size, value);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
