#include "device/nvidia.hpp"

#include <span>
#include <vector>

#include <dlfcn.h>

#include <kiln/error.hpp>

#include "device/opencl.hpp"
#include "device/program.hpp"
#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

constexpr std::string_view hiding_mark = "//sm_90a ";

/// The PTX compiler's API, from the library that comes with the driver. Each call returns 0 if it
/// succeeds.
struct assembler {
    void* library = dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_NOW | RTLD_LOCAL);

    template <class... Arguments>
    bool call(const char* name, Arguments... arguments) const {
        void* const function = library != nullptr ? dlsym(library, name) : nullptr;
        return function != nullptr &&
               reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
    }
};

/// The compute capability, such as 90, or 0 if the device lacks `cl_nv_device_attribute_query`.
unsigned capability_of(const device& target) {
    constexpr cl_device_info major_query = 0x4000;
    constexpr cl_device_info minor_query = 0x4001;
    cl_uint major = 0;
    cl_uint minor = 0;
    clGetDeviceInfo(target.id, major_query, sizeof major, &major, nullptr);
    clGetDeviceInfo(target.id, minor_query, sizeof minor, &minor, nullptr);
    return 10 * major + minor;
}

/// What could crash or hang a driver is done only on the series where it has been run.
bool is_tried_driver(const device& target) {
    return target.info.platform == "NVIDIA CUDA" && target.info.driver_version.starts_with("580.");
}

} // namespace

void find_ptx_features(device& chosen) {
    if (is_tried_driver(chosen) && !chosen.target.cpu_form && capability_of(chosen) == 90) {
        chosen.target.warp = 32;
        chosen.target.has_grid_barrier = chosen.target.takes_large_groups = true;
    }
}

bool has_hidden_instructions(const device& target, std::string_view source) {
    return target.target.warp > 1 &&
           source.find(concat("asm volatile(\"", hiding_mark)) != std::string_view::npos;
}

std::string with_hidden_instructions(std::string ptx) {
    constexpr std::string_view usual_target = ".target sm_90";
    const std::size_t target = ptx.find(usual_target);
    if (target == std::string::npos || ptx.find(hiding_mark) == std::string::npos) {
        fail<device_error>("building a program: the driver's PTX is not for sm_90, or has lost the "
                           "instructions of the tensor cores");
    }
    ptx.insert(target + usual_target.size(), "a");
    for (std::size_t at = 0; (at = ptx.find(hiding_mark, at)) != std::string::npos;) {
        ptx.replace(at, hiding_mark.size(), hiding_mark.size(), ' ');
    }
    return ptx;
}

std::string assemble_ptx(const std::string& ptx, unsigned capability, std::string_view options) {
    // Code made with other options than the driver's own can crash it, and these are known to be
    // right only for the drivers of series 580 (CUDA 13) at capability 9.0.
    static const assembler driver;
    unsigned major = 0;
    unsigned minor = 0;
    if (!driver.call("nvPTXCompilerGetVersion", &major, &minor) || major != 13 ||
        capability != 90) {
        return {};
    }
    std::vector<std::string> flags{"--gpu-name=sm_90a", "--reserve-null-pointer",
                                   "--position-independent-code=false"};
    constexpr std::string_view register_option = "-cl-nv-maxrregcount=";
    for (const std::string_view option : split(options, ' ')) {
        if (option.starts_with(register_option)) {
            flags.push_back(concat("--maxrregcount=", option.substr(register_option.size())));
        }
    }
    std::vector<const char*> words;
    words.reserve(flags.size());
    for (const std::string& flag : flags) {
        words.push_back(flag.c_str());
    }

    void* job = nullptr;
    const std::string_view text = std::string_view{ptx}.substr(0, ptx.find('\0'));
    if (!driver.call("nvPTXCompilerCreate", &job, text.size(), text.data())) {
        return {};
    }
    const on_exit release{[&] { driver.call("nvPTXCompilerDestroy", &job); }};
    std::size_t size = 0;
    if (!driver.call("nvPTXCompilerCompile", job, static_cast<int>(words.size()), words.data()) ||
        !driver.call("nvPTXCompilerGetCompiledProgramSize", job, &size)) {
        return {};
    }
    std::string cubin(size, '\0');
    return driver.call("nvPTXCompilerGetCompiledProgram", job, cubin.data()) ? cubin : "";
}

bool can_assemble(const device& target, std::string_view binary) {
    // A later driver may assemble with other options, and loading the code would not show that.
    return is_tried_driver(target) && binary.starts_with("//");
}

std::string assembled(_cl_context* context, const device& target, const std::string& ptx,
                      const std::string& options) {
    const std::string cubin = assemble_ptx(ptx, capability_of(target), options);
    const auto* bytes = reinterpret_cast<const unsigned char*>(cubin.data());
    const std::size_t size = cubin.size();
    cl_program trial = size > 0 ? clCreateProgramWithBinary(context, 1, &target.id, &size, &bytes,
                                                            nullptr, nullptr)
                                : nullptr;
    if (trial == nullptr) {
        return {};
    }
    const on_exit release{[&] { clReleaseProgram(trial); }};
    return clBuildProgram(trial, 1, &target.id, options.c_str(), nullptr, nullptr) == CL_SUCCESS
               ? cubin
               : "";
}

} // namespace kiln::detail::runtime
