#include "runtime/program.hpp"

#include <deque>

#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>

#include <kiln/error.hpp>

#include "runtime/opencl.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail::runtime {

_cl_kernel* kernel::bind(std::span<const argument> arguments) {
    for (cl_uint i = 0; i < arguments.size(); ++i) {
        const argument& next = arguments[i];
        if (next != bound_[i]) {
            cl_mem buffer = next.memory != nullptr ? next.memory->buffer : nullptr;
            const void* const value = next.is_local ? nullptr : next.bytes.data();
            check("setting a kernel argument",
                  next.size == 0 ? clSetKernelArg(handle_, i, sizeof(cl_mem), &buffer)
                                 : clSetKernelArg(handle_, i, next.size, value));
            bound_[i] = next;
        }
    }
    return handle_;
}

struct program::objects {
    compute::device device;
    compute::program program;
    std::vector<compute::kernel> kernels;
    std::deque<kernel> entries;
};

std::string build_options(const device& target, int register_limit) {
    // PoCL prints a count of warnings to the user's terminal.
    std::string options = "-cl-std=CL1.2 -w";
    if (target.target.fast_math) {
        options += " -cl-fast-relaxed-math";
    } else if (target.rounds_divide_and_sqrt) {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    // At its default level, Oclgrind makes 128-bit integers of packed bytes, and cannot run them.
    if (target.checks_bounds) {
        options += " -O1";
    }
    if (target.takes_register_limit && register_limit > 0) {
        options += concat(" -cl-nv-maxrregcount=", register_limit);
    }
    return options;
}

program::program(_cl_context* context, const device& target, const std::string& source,
                 const std::string& options)
    : objects_{std::make_unique<objects>()} {
    translating("building a program", [&] {
        objects_->device = compute::device{target.id};
        objects_->program = compute::program::create_with_source(source, compute::context{context});
        // Boost.Compute's own build() differs between versions in what it throws and prints.
        const cl_int status = clBuildProgram(objects_->program.get(), 1, &target.id,
                                             options.c_str(), nullptr, nullptr);
        if (status == CL_BUILD_PROGRAM_FAILURE) {
            const std::string log = objects_->program.build_log();
            throw build_error{concat(point_at_user_line(source, log), "the OpenCL compiler of ",
                                     target.info.name, " rejected a program:\n", log),
                              source, log};
        }
        check("building a program", status);
    });
}

program::~program() = default;

kernel& program::make_kernel(const std::string& name) {
    return translating("creating a kernel", [&]() -> kernel& {
        const compute::kernel& made = objects_->kernels.emplace_back(objects_->program, name);
        const auto limit =
            made.get_work_group_info<std::size_t>(objects_->device, CL_KERNEL_WORK_GROUP_SIZE);
        return objects_->entries.emplace_back(*this, made.get(), static_cast<int>(limit),
                                              made.arity());
    });
}

} // namespace kiln::detail::runtime
