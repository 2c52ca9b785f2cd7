// The one place where tests get between kiln and OpenCL. `kiln_opencl_spy` defines each function
// below in front of the library's, and passes its calls to a stand-in if a test has set one.
#pragma once

#include <CL/cl.h>
#include <dlfcn.h>

/// Every OpenCL function that kiln calls, with the number of its parameters.
#define KILN_OPENCL_CALLS(X)                                                                       \
    X(clBuildProgram, 6)                                                                           \
    X(clCreateBuffer, 5)                                                                           \
    X(clCreateCommandQueue, 4)                                                                     \
    X(clCreateContext, 6)                                                                          \
    X(clCreateKernel, 3)                                                                           \
    X(clCreateProgramWithBinary, 7)                                                                \
    X(clCreateProgramWithSource, 5)                                                                \
    X(clEnqueueBarrierWithWaitList, 4)                                                             \
    X(clEnqueueCopyBuffer, 9)                                                                      \
    X(clEnqueueCopyBufferRect, 13)                                                                 \
    X(clEnqueueFillBuffer, 9)                                                                      \
    X(clEnqueueMapBuffer, 10)                                                                      \
    X(clEnqueueMarkerWithWaitList, 4)                                                              \
    X(clEnqueueNativeKernel, 10)                                                                   \
    X(clEnqueueNDRangeKernel, 9)                                                                   \
    X(clEnqueueReadBuffer, 9)                                                                      \
    X(clEnqueueUnmapMemObject, 6)                                                                  \
    X(clEnqueueWriteBuffer, 9)                                                                     \
    X(clFinish, 1)                                                                                 \
    X(clFlush, 1)                                                                                  \
    X(clGetCommandQueueInfo, 5)                                                                    \
    X(clGetDeviceIDs, 5)                                                                           \
    X(clGetDeviceInfo, 5)                                                                          \
    X(clGetEventInfo, 5)                                                                           \
    X(clGetEventProfilingInfo, 5)                                                                  \
    X(clGetKernelInfo, 5)                                                                          \
    X(clGetKernelWorkGroupInfo, 6)                                                                 \
    X(clGetMemObjectInfo, 5)                                                                       \
    X(clGetPlatformIDs, 3)                                                                         \
    X(clGetPlatformInfo, 5)                                                                        \
    X(clGetProgramBuildInfo, 6)                                                                    \
    X(clGetProgramInfo, 5)                                                                         \
    X(clReleaseCommandQueue, 1)                                                                    \
    X(clReleaseContext, 1)                                                                         \
    X(clReleaseDevice, 1)                                                                          \
    X(clReleaseEvent, 1)                                                                           \
    X(clReleaseKernel, 1)                                                                          \
    X(clReleaseMemObject, 1)                                                                       \
    X(clReleaseProgram, 1)                                                                         \
    X(clRetainCommandQueue, 1)                                                                     \
    X(clRetainContext, 1)                                                                          \
    X(clRetainDevice, 1)                                                                           \
    X(clRetainEvent, 1)                                                                            \
    X(clRetainKernel, 1)                                                                           \
    X(clRetainMemObject, 1)                                                                        \
    X(clRetainProgram, 1)                                                                          \
    X(clSetKernelArg, 4)                                                                           \
    X(clWaitForEvents, 2)

namespace kiln_test::spy {

template <auto Function>
inline constexpr const char* name_of = nullptr;

#define KILN_NAME_CALL(name, count)                                                                \
    template <>                                                                                    \
    inline constexpr const char* name_of<name> = #name;
KILN_OPENCL_CALLS(KILN_NAME_CALL)
#undef KILN_NAME_CALL

/// Whether two functions are the same one.
template <auto First, auto Second>
inline constexpr bool is = false;
template <auto Function>
inline constexpr bool is<Function, Function> = true;

/// Takes the calls of `Function` in place of the library. Set it while no other thread calls that.
template <auto Function>
inline constinit decltype(Function) stand_in = nullptr;

/// The library's own `Function`.
template <auto Function>
decltype(Function) driver() {
    static void* const found = dlsym(RTLD_NEXT, name_of<Function>);
    return reinterpret_cast<decltype(Function)>(found);
}

} // namespace kiln_test::spy
