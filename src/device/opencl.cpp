#include "device/opencl.hpp"

#include <boost/compute/exception/opencl_error.hpp>

#include <kiln/error.hpp>

#include "support/text.hpp"

namespace kiln::detail::runtime {

bool is_out_of_memory(cl_int status) noexcept {
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

void throw_failure(const char* action, cl_int status) {
    const std::string message =
        concat(action, " failed: ", boost::compute::opencl_error::to_string(status),
               " (OpenCL error ", status, ')');
    if (is_out_of_memory(status)) {
        throw out_of_memory{message};
    }
    throw device_error{message};
}

} // namespace kiln::detail::runtime
