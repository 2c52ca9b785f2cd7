// Makes `compile_counter`, `forbid_compiles`, the test checks and the log see the programs that
// Boost.Compute builds for its own algorithms. Include it in any one file of a program, or in many.
//
// Boost.Compute has no hook for that, so this header defines two functions of OpenCL. The linker
// prefers them to the driver's functions, which they then call.
#pragma once

#include <dlfcn.h>

#include <boost/compute/cl.hpp>

#include <kiln/counters.hpp>
#include <kiln/detail/foreign.hpp>

// NOLINTBEGIN(misc-definitions-in-headers): they are weak, so the linker keeps one of each.

extern "C" [[gnu::weak]] cl_int clBuildProgram(cl_program program, cl_uint num_devices,
                                               const cl_device_id* device_list, const char* options,
                                               void(CL_CALLBACK* pfn_notify)(cl_program, void*),
                                               void* user_data) {
    static const auto real =
        reinterpret_cast<decltype(&clBuildProgram)>(dlsym(RTLD_NEXT, "clBuildProgram"));
    cl_int status = CL_SUCCESS;
    auto build = [&] {
        status = real(program, num_devices, device_list, options, pfn_notify, user_data);
    };
    kiln::detail::watch_build(program, num_devices > 0, options, kiln::detail::block{&build});
    return status;
}

extern "C" [[gnu::weak]] cl_kernel clCreateKernel(cl_program program, const char* kernel_name,
                                                  cl_int* errcode_ret) {
    static const auto real =
        reinterpret_cast<decltype(&clCreateKernel)>(dlsym(RTLD_NEXT, "clCreateKernel"));
    kiln::detail::watch_use(program);
    return real(program, kernel_name, errcode_ret);
}

// NOLINTEND(misc-definitions-in-headers)
