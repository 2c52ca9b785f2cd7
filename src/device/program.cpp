#include "device/program.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <kiln/error.hpp>

#include "device/boost_compute.hpp"
#include "device/command.hpp"
#include "device/lifetime.hpp"
#include "device/nvidia.hpp"
#include "device/variants.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail::runtime {

_cl_kernel* kernel::bind(std::span<const argument> arguments, _cl_mem* placeholder) {
    argument* bound = bound_.data();
    for (const argument& next : arguments) {
        argument& known = *bound++;
        if (next == known) [[likely]] {
            continue;
        }
        const auto position = static_cast<cl_uint>(&known - bound_.data());
        cl_mem buffer = next.memory != nullptr ? next.memory->buffer : placeholder;
        const cl_int status = next.size == 0
                                  ? clSetKernelArg(handle_, position, sizeof(cl_mem), &buffer)
                                  : clSetKernelArg(handle_, position, next.size,
                                                   next.is_local ? nullptr : next.bytes.data());
        if (status != CL_SUCCESS) {
            known = {};
            throw_failure("setting a kernel argument", status);
        }
        known.bytes = next.bytes;
        known.size = next.size;
    }
    return handle_;
}

void kernel::note_variant(_cl_command_queue* queue, const work_range& range) {
    // PoCL specialises for the group's size, and for a grid that is narrow in every dimension.
    constexpr std::size_t least_wide_grid = 65535;
    constexpr std::size_t most_variants = 256;
    std::array<std::size_t, 4> variant{1, 1, 1, 0};
    for (unsigned axis = 0; axis < range.dimensions; ++axis) {
        variant[axis] = range.local[axis];
        variant[3] |= range.global[axis] >= least_wide_grid ? 1U : 0U;
    }
    if (variants_.size() == most_variants ||
        std::ranges::find(variants_, variant) != variants_.end()) {
        return;
    }
    std::string name =
        concat(ask_text("naming a kernel", clGetKernelInfo, handle_, CL_KERNEL_FUNCTION_NAME), ' ',
               variant[0], 'x', variant[1], 'x', variant[2], variant[3] != 0 ? " wide" : "");
    if (!observer_->knows(name)) {
        observer_->launched(*owner_, {std::move(name), enqueue_marker(queue)});
    }
    variants_.push_back(variant);
}

struct program::objects {
    compute::device device;
    compute::program program;
    std::vector<compute::kernel> kernels;
    std::deque<kernel> entries;
    std::shared_ptr<launch_observer> observer;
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
    // Nor can it run what the compiler leaves of a `restrict` parameter once it is inlined.
    if (target.checks_bounds) {
        options += " -O1 -Drestrict=";
    }
    if (target.takes_register_limit && register_limit > 0) {
        options += concat(" -cl-nv-maxrregcount=", register_limit);
    }
    return options;
}

program::program(_cl_context* context, const device& target, const std::string& source,
                 const std::string& options)
    : objects_{std::make_unique<objects>()} {
    const compiling guard;
    const compile_progress shown{compile_progress::stage::build};
    translating("building a program", [&] {
        objects_->device = compute::device{target.id};
        const char* text = source.c_str();
        cl_int status = CL_SUCCESS;
        objects_->program.get() = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
        check("building a program", status);
        // Boost.Compute's own build() differs between versions in what it throws and prints.
        status = clBuildProgram(objects_->program.get(), 1, &target.id, options.c_str(), nullptr,
                                nullptr);
        if (status == CL_BUILD_PROGRAM_FAILURE) {
            const std::string log = objects_->program.build_log();
            throw build_error{concat(point_at_user_line(source, log), "the OpenCL compiler of ",
                                     target.info.name, " rejected a program:\n", log),
                              source, log};
        }
        check("building a program", status);
    });
    if (has_hidden_instructions(target, source)) {
        const std::string ptx = with_hidden_instructions(binary());
        objects_ =
            std::move(program{context, target, std::as_bytes(std::span{ptx}), options}.objects_);
    }
}

program::program(_cl_context* context, const device& target, std::span<const std::byte> binary,
                 const std::string& options)
    : objects_{std::make_unique<objects>()} {
    const compiling guard;
    translating("loading a program", [&] {
        objects_->device = compute::device{target.id};
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const std::size_t size = binary.size();
        cl_int status = CL_SUCCESS;
        objects_->program.get() =
            clCreateProgramWithBinary(context, 1, &target.id, &size, &bytes, nullptr, &status);
        check("loading a program", status);
        check("loading a program", clBuildProgram(objects_->program.get(), 1, &target.id,
                                                  options.c_str(), nullptr, nullptr));
    });
}

program::~program() = default;

_cl_program* program::handle() const noexcept { return objects_->program.get(); }

void program::observe(std::shared_ptr<launch_observer> observer) {
    objects_->observer = std::move(observer);
    for (kernel& entry : objects_->entries) {
        entry.observer_ = objects_->observer.get();
    }
}

std::string program::binary() const {
    // A context that kiln shares can have other devices, and each has a place in the answer.
    const std::vector<compute::device> devices =
        translating("saving a program", [&] { return objects_->program.get_devices(); });
    std::vector<std::size_t> sizes(devices.size());
    check("saving a program",
          clGetProgramInfo(objects_->program.get(), CL_PROGRAM_BINARY_SIZES,
                           sizes.size() * sizeof(std::size_t), sizes.data(), nullptr));
    std::vector<std::string> binaries(devices.size());
    std::vector<char*> places(devices.size());
    for (std::size_t i = 0; i < devices.size(); ++i) {
        binaries[i].resize(sizes[i]);
        places[i] = binaries[i].data();
    }
    check("saving a program",
          clGetProgramInfo(objects_->program.get(), CL_PROGRAM_BINARIES,
                           places.size() * sizeof(char*), places.data(), nullptr));
    const auto own = std::find(devices.begin(), devices.end(), objects_->device);
    return own != devices.end() ? std::move(binaries[own - devices.begin()]) : std::string{};
}

kernel& program::make_kernel(const std::string& name) {
    return translating("creating a kernel", [&]() -> kernel& {
        const compute::kernel& made = objects_->kernels.emplace_back(objects_->program, name);
        const auto limit =
            made.get_work_group_info<std::size_t>(objects_->device, CL_KERNEL_WORK_GROUP_SIZE);
        group_limit_ = std::clamp(static_cast<int>(limit), 1, group_limit_);
        return objects_->entries.emplace_back(*this, made.get(), static_cast<int>(limit),
                                              made.arity());
    });
}

} // namespace kiln::detail::runtime
