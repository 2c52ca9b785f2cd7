// The classes of Boost.Compute that own kiln's OpenCL objects. They are slow to compile.
#pragma once

// Their destructors would otherwise abort a debug build if the driver reports an error.
#define BOOST_DISABLE_ASSERTS

#include <boost/compute/context.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/platform.hpp>
#include <boost/compute/program.hpp>

#include "device/opencl.hpp"

namespace kiln::detail::runtime {

namespace compute = boost::compute;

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
