#include "device/device.hpp"

#include <algorithm>
#include <charconv>
#include <mutex>

#include <kiln/error.hpp>

#include "device/boost_compute.hpp"
#include "device/lifetime.hpp"
#include "device/nvidia.hpp"
#include "device/pocl.hpp"
#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

int at_most(std::size_t value, int limit) {
    return static_cast<int>(std::min(value, static_cast<std::size_t>(limit)));
}

/// Whether `text`, which reads like "OpenCL 1.1 Mesa" or "OpenCL C 1.2", names a version
/// before 1.2.
bool is_too_old(std::string_view text) {
    const std::string_view number =
        text.substr(std::min(text.find_first_of("0123456789"), text.size()));
    return number.starts_with("1.0") || number.starts_with("1.1");
}

std::string obstacle_in(const compute::device& source) {
    if (source.get_info<cl_bool>(CL_DEVICE_AVAILABLE) == CL_FALSE) {
        return "its driver reports it as unavailable";
    }
    if (source.get_info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
        return "it has no compiler";
    }
    // OpenCL 1.0 cannot answer the second query.
    for (const cl_device_info query : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION}) {
        if (const auto version = source.get_info<std::string>(query); is_too_old(version)) {
            return concat("it has ", version, ", and kiln needs 1.2");
        }
    }
    if (source.profile() != "FULL_PROFILE" && !source.supports_extension("cles_khr_int64")) {
        return "it has the embedded profile, without 64-bit integers";
    }
    if (const auto bytes = source.get_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE);
        bytes < 1024) {
        return concat("its kernels take ", bytes, " bytes of arguments, and kiln needs 1024");
    }
    if (const cl_ulong bytes = source.local_memory_size(); bytes < 16384) {
        return concat("it has ", bytes, " bytes of local memory, and kiln needs 16384");
    }
    return {};
}

device query(const compute::platform& platform, const compute::device& source) {
    device result;
    result.id = source.id();

    device_info& info = result.info;
    info.name = source.name();
    info.platform = platform.name();
    info.driver_version = source.driver_version();
    info.is_gpu = (source.type() & CL_DEVICE_TYPE_GPU) != 0;
    info.is_cpu = (source.type() & CL_DEVICE_TYPE_CPU) != 0;
    info.has_double = source.supports_extension("cl_khr_fp64");
    info.shares_host_memory = (info.is_cpu && !info.is_gpu) ||
                              source.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
    info.compute_units = static_cast<int>(source.compute_units());
    info.memory_bytes = source.global_memory_size();
    info.max_allocation_bytes = source.max_memory_alloc_size();

    ir::target& target = result.target;
    target.cpu_form = info.is_cpu && !info.is_gpu;
    target.has_double = info.has_double;
    target.has_wide_atomics = source.supports_extension("cl_khr_int64_base_atomics");
    target.compute_units = std::max(info.compute_units, 1);
    target.float_vector_width =
        static_cast<int>(source.get_info<cl_uint>(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT));
    target.max_group_size = at_most(source.max_work_group_size(), 1024);
    const auto extents = source.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    for (std::size_t i = 0; i < target.max_group_extents.size(); ++i) {
        target.max_group_extents[i] = at_most(extents.at(i), target.max_group_size);
    }
    // The specification promises one argument for every 8 bytes, up to 255. Some drivers enforce no
    // limit.
    target.max_argument_bytes =
        at_most(source.get_info<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE), 4096);
    target.max_arguments = std::min(target.max_argument_bytes / 8, 255);

    result.local_memory_bytes = source.local_memory_size();
    target.has_little_local_memory = result.local_memory_bytes < 32768;
    result.obstacle = obstacle_in(source);
    result.rounds_divide_and_sqrt =
        (source.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
         CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    result.target.prefetches = is_pocl(result.info) && result.info.is_cpu;
    result.keeps_addresses = is_pocl(result.info) && result.info.is_cpu;
    result.miscounts_launches = is_pocl(result.info);
    result.takes_register_limit = source.supports_extension("cl_nv_compiler_options");
    result.checks_bounds = info.platform == "Oclgrind";
    result.runs_host_functions =
        target.cpu_form &&
        (source.get_info<cl_device_exec_capabilities>(CL_DEVICE_EXECUTION_CAPABILITIES) &
         CL_EXEC_NATIVE_KERNEL) != 0;
    result.takes_null_buffers = info.platform == "NVIDIA CUDA";
    return result;
}

std::string lower_case(std::string_view text) {
    std::string result{text};
    for (char& c : result) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return result;
}

/// The positions of the devices that `choice` names, the preferred ones first.
std::vector<std::size_t> positions_of(const std::string& choice, const std::vector<device>& all) {
    // A number past the last index is part of a name, as in "4090".
    std::size_t index = all.size();
    const char* const end = choice.data() + choice.size();
    if (!choice.empty() && std::from_chars(choice.data(), end, index).ptr == end &&
        (index < all.size() || choice.size() < 3)) {
        return {index};
    }
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const device_info& info = all[i].info;
        const std::string names =
            concat(info.name, '\n', info.platform, is_pocl(info) ? "\nPoCL" : "");
        if (choice == "gpu"   ? info.is_gpu
            : choice == "cpu" ? info.is_cpu
                              : lower_case(names).find(choice) != std::string::npos) {
            found.push_back(i);
        }
    }
    if (choice.empty()) {
        std::ranges::stable_partition(found, [&](std::size_t i) { return all[i].info.is_gpu; });
    }
    return found;
}

bool wants_cpu_form(kernel_form form, bool by_default) {
    if (form != kernel_form::automatic) {
        return form == kernel_form::cpu;
    }
    const std::string asked = lower_case(environment("KILN_KERNEL_FORM"));
    if (!asked.empty() && asked != "cpu" && asked != "gpu") {
        fail<value_error>("context: KILN_KERNEL_FORM is \"", asked, "\", and must be cpu or gpu");
    }
    return asked.empty() ? by_default : asked == "cpu";
}

/// The first device at `positions` that can run kiln, under `options`. `wanted` is how the user
/// asked for it.
device pick(const std::vector<device>& all, const std::vector<std::size_t>& positions,
            const std::string& wanted, const context_options& options) {
    if (all.empty()) {
        fail<device_error>(
            "context: no OpenCL platform with a device was found. Install your GPU's "
            "OpenCL driver, or PoCL to run on the CPU: `apt install pocl-opencl-icd` "
            "on Debian and Ubuntu, the package `pocl` elsewhere");
    }
    if (positions.empty() || positions.front() >= all.size()) {
        std::vector<std::string> names;
        names.reserve(all.size());
        for (const device& one : all) {
            names.push_back(
                concat(names.size(), ": ", one.info.name, " (", one.info.platform, ')'));
        }
        fail<device_error>("context: no device matches ", wanted, ". The devices are ",
                           join(names, "; "));
    }
    std::vector<std::string> refusals;
    for (const std::size_t position : positions) {
        device chosen = all[position];
        if (!chosen.obstacle.empty()) {
            refusals.push_back(concat(chosen.info.name, " cannot run kiln: ", chosen.obstacle));
            continue;
        }
        for (const std::string& refusal : refusals) {
            warn_once(refusal, concat(refusal, ". Using ", chosen.info.name));
        }
        chosen.main_queues = options.queues;
        chosen.target.fast_math = options.fast_math;
        chosen.target.cpu_form = wants_cpu_form(options.form, chosen.target.cpu_form);
        find_ptx_features(chosen);
        return chosen;
    }
    fail<device_error>("context: ", join(refusals, "; "));
}

} // namespace

std::vector<device> find_devices() {
    check_not_forked();
    // Some drivers start up on the first query, and not in a thread-safe way.
    static std::mutex starting;
    const std::lock_guard lock{starting};

    constexpr cl_int no_platform = -1001; // The loader's CL_PLATFORM_NOT_FOUND_KHR.
    cl_uint count = 0;
    const cl_int status = clGetPlatformIDs(0, nullptr, &count);
    check("listing platforms", status == no_platform ? CL_SUCCESS : status);
    if (count == 0) {
        return {};
    }
    std::vector<cl_platform_id> platforms(count);
    check("listing platforms", clGetPlatformIDs(count, platforms.data(), nullptr));
    return translating("listing devices", [&] {
        std::vector<device> all;
        for (cl_platform_id id : platforms) {
            const compute::platform platform{id};
            for (const compute::device& source : platform.devices()) {
                all.push_back(query(platform, source));
            }
        }
        return all;
    });
}

device choose_device(std::string_view choice, const context_options& options) {
    const std::vector<device> all = find_devices();
    const std::string wanted = choice.empty() ? environment("KILN_DEVICE") : std::string{choice};
    return pick(all, positions_of(lower_case(wanted), all),
                concat(choice.empty() ? "KILN_DEVICE=" : "", '"', wanted, '"'), options);
}

device choose_device(std::int64_t index, const context_options& options) {
    return pick(find_devices(), {static_cast<std::size_t>(index)}, concat("index ", index),
                options);
}

device device_of(_cl_command_queue* queue, const context_options& options) {
    check_not_forked();
    auto* const id = ask<cl_device_id>(queue, CL_QUEUE_DEVICE);
    const device found = translating("describing a device", [&] {
        const compute::device source{id};
        return query(source.platform(), source);
    });
    return pick({found}, {0}, "", options);
}

} // namespace kiln::detail::runtime
