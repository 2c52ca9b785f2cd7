// Turning OpenCL's failures into kiln's exceptions. For the runtime's source files only.
#pragma once

#include <boost/compute/cl.hpp>
#include <boost/compute/exception/opencl_error.hpp>

namespace kiln::detail::runtime {

namespace compute = boost::compute;

bool is_out_of_memory(cl_int status) noexcept;

/// Throws `out_of_memory` or `device_error`. `action` reads like "launching a kernel".
[[noreturn]] void throw_failure(const char* action, cl_int status);

inline void check(const char* action, cl_int status) {
    if (status != CL_SUCCESS) {
        throw_failure(action, status);
    }
}

/// Calls `function`, which may throw Boost.Compute's exceptions.
template <class Function>
decltype(auto) translating(const char* action, const Function& function) {
    try {
        return function();
    } catch (const compute::opencl_error& failure) {
        throw_failure(action, failure.error_code());
    }
}

} // namespace kiln::detail::runtime
