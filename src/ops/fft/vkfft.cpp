#include "ops/fft/vkfft.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <mutex>
#include <string>

namespace kiln::detail::vkfft {

failure::failure(cause reason, int code)
    : std::runtime_error{"VkFFT failed with status " + std::to_string(code)}, why_{reason} {}

} // namespace kiln::detail::vkfft

#ifdef KILN_WITH_VKFFT

#include <CL/cl.h>

namespace {

/// The largest work-group that VkFFT may choose for the plan that this thread is making.
constinit thread_local std::size_t largest_group = SIZE_MAX;

/// The program builder of the plan that this thread is making.
constinit thread_local const kiln::detail::vkfft::program_builder* builder = nullptr;

/// Replaces VkFFT's calls to create and build a program, so that the program goes through kiln's
/// disk cache. VkFFT only borrows the program, which its kernel then keeps alive.
cl_program built_program(cl_context /*context*/, cl_uint /*count*/, const char** source,
                         const std::size_t* /*length*/, cl_int* status) {
    cl_program made = (*builder)(*source);
    *status = made != nullptr ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
    return made;
}

/// Lowers `largest_group` if the kernel cannot run in the group that VkFFT has written it for.
cl_kernel create_fitting_kernel(cl_program program, const char* name, cl_int* status) {
    cl_kernel made = clCreateKernel(program, name, status);
    std::array<std::size_t, 3> wanted{};
    std::size_t limit = 0;
    if (made != nullptr &&
        clGetKernelWorkGroupInfo(made, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof wanted,
                                 wanted.data(), nullptr) == CL_SUCCESS &&
        clGetKernelWorkGroupInfo(made, nullptr, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                                 nullptr) == CL_SUCCESS &&
        wanted[0] * wanted[1] * wanted[2] > limit) {
        largest_group = std::min(largest_group, limit);
    }
    return made;
}

/// Answers VkFFT's questions about a device, with lower limits. VkFFT fills local memory with the
/// points of one work-group. A CPU's driver keeps that group's private values on one stack, where
/// they take dozens of times as much room and can overflow it.
cl_int limited_device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                           std::size_t* written) {
    constexpr cl_ulong most_local_bytes_on_cpu = 32768;
    cl_int status = clGetDeviceInfo(device, name, size, value, written);
    if (status == CL_SUCCESS && name == CL_DEVICE_MAX_WORK_GROUP_SIZE) {
        std::size_t& items = *static_cast<std::size_t*>(value);
        items = std::min(items, largest_group);
    }
    if (status != CL_SUCCESS || name != CL_DEVICE_LOCAL_MEM_SIZE) {
        return status;
    }
    cl_device_type type = 0;
    status = clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    if ((type & CL_DEVICE_TYPE_CPU) != 0) {
        cl_ulong& bytes = *static_cast<cl_ulong*>(value);
        bytes = std::min(bytes, most_local_bytes_on_cpu);
    }
    return status;
}

} // namespace

#define clCreateProgramWithSource built_program
#define clBuildProgram(...) CL_SUCCESS
#define clReleaseProgram(program) CL_SUCCESS
#define clCreateKernel create_fitting_kernel
#define clGetDeviceInfo limited_device_info
// VkFFT switches the whole process to the C locale while it prints a kernel, and switches back
// through a pointer that has been freed. `plan` switches only its own thread instead.
#define setlocale(category, name) nullptr
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale
#undef clGetDeviceInfo
#undef clCreateKernel
#undef clReleaseProgram
#undef clBuildProgram
#undef clCreateProgramWithSource

namespace kiln::detail::vkfft {

namespace {

void check(VkFFTResult status) {
    switch (status) {
    case VKFFT_SUCCESS:
        return;
    case VKFFT_ERROR_UNSUPPORTED_FFT_LENGTH_R2C:
        throw failure{failure::cause::real_length, status};
    case VKFFT_ERROR_UNSUPPORTED_FFT_LENGTH:
        throw failure{failure::cause::length, status};
    case VKFFT_ERROR_MALLOC_FAILED:
    case VKFFT_ERROR_FAILED_TO_ALLOCATE:
        throw failure{failure::cause::memory, status};
    default:
        throw failure{failure::cause::other, status};
    }
}

VkFFTResult initialize_in_c_locale(VkFFTApplication& application,
                                   const VkFFTConfiguration& settings) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    if (plain == nullptr) {
        return VKFFT_ERROR_MALLOC_FAILED;
    }
    locale_t before = uselocale(plain);
    // VkFFT 1.2 raises the size of the temporary buffer to what it needs. Later versions refuse one
    // that is too small, with this status, and do not say how much they need.
    constexpr int too_small = 2016;
    VkFFTResult status = VKFFT_SUCCESS;
    for (largest_group = SIZE_MAX;; application = {}) {
        const std::size_t allowed = largest_group;
        status = initializeVkFFT(&application, settings);
        if (status == too_small) {
            *settings.tempBufferSize += (*settings.tempBufferSize + 1) / 2;
        } else if (status == VKFFT_SUCCESS && largest_group < allowed) {
            deleteVkFFT(&application);
        } else {
            break;
        }
    }
    uselocale(before);
    freelocale(plain);
    return status;
}

/// Whether a real transform runs as a complex one of half the length, with a pass of its own. The
/// field's name depends on the version.
template <class Plan>
bool is_halved(const Plan& made) noexcept {
    if constexpr (requires { made.bigSequenceEvenR2C; }) {
        return made.bigSequenceEvenR2C != 0;
    } else {
        return made.multiUploadR2C != 0;
    }
}

bool is_inverse(kind what) noexcept { return what == kind::inverse || what == kind::to_real; }

} // namespace

/// VkFFT keeps the addresses of all of these, and reads the buffers' handles at each launch.
struct plan::state {
    _cl_context* context = nullptr;
    _cl_device_id* device = nullptr;
    kind what = kind::forward;
    std::uint64_t complex_bytes = 0;
    std::uint64_t temporary_bytes = 0;
    buffers memory;
    VkFFTApplication application{};
    std::mutex launching;
};

bool is_available() noexcept { return true; }

plan::plan(_cl_context* context, _cl_device_id* device, const problem& wanted,
           const program_builder& build)
    : state_{std::make_unique<state>()} {
    builder = &build;
    const bool is_real = wanted.what == kind::from_real || wanted.what == kind::to_real;
    const std::uint64_t length = wanted.extents[0];
    const std::uint64_t complex_length = is_real ? length / 2 + 1 : length;
    const std::uint64_t element_bytes = wanted.is_double ? 16 : 8;
    state& own = *state_;
    own.context = context;
    own.device = device;
    own.what = wanted.what;
    own.complex_bytes =
        complex_length * wanted.extents[1] * wanted.extents[2] * wanted.batches * element_bytes;
    own.temporary_bytes = own.complex_bytes; // It grows if planning pads an axis.

    VkFFTConfiguration settings{};
    settings.context = &own.context;
    settings.device = &own.device;
    settings.FFTdim = wanted.ndim;
    std::ranges::copy(wanted.extents, settings.size);
    settings.omitDimension[0] = wanted.skips_first ? 1 : 0;
    settings.numberBatches = wanted.batches;
    settings.doublePrecision = wanted.is_double ? 1 : 0;
    settings.normalize = 1;
    (is_inverse(wanted.what) ? settings.makeInversePlanOnly : settings.makeForwardPlanOnly) = 1;
    settings.performR2C = is_real ? 1 : 0;
    // Two real rows in one complex transform would share their NaNs and their rounding errors. That
    // is harmless only where the next axis mixes those rows anyway.
    settings.disableMergeSequencesR2C = wanted.what == kind::from_real && wanted.ndim > 1 ? 0 : 1;
    settings.bufferSize = &own.complex_bytes;
    settings.userTempBuffer = 1;
    settings.tempBufferSize = &own.temporary_bytes;
    settings.isInputFormatted = 1;
    settings.inputBufferStride[0] = wanted.what == kind::from_real ? length : complex_length;
    if (wanted.what == kind::to_real) {
        settings.isOutputFormatted = 1;
        settings.outputBufferStride[0] = length;
    }
    check(initialize_in_c_locale(own.application, settings));

    const VkFFTPlan& made = is_inverse(wanted.what) ? *own.application.localFFTPlan_inverse
                                                    : *own.application.localFFTPlan;
    const bool has_passes =
        is_halved(made) || std::any_of(made.numAxisUploads + settings.omitDimension[0],
                                       made.numAxisUploads + wanted.ndim,
                                       [](std::uint64_t count) { return count > 1; });
    scratch_bytes_ = has_passes ? own.temporary_bytes : 0;
    overwrites_source_ = wanted.what == kind::to_real;
}

plan::~plan() { deleteVkFFT(&state_->application); }

void plan::enqueue(_cl_command_queue* queue, const buffers& memory) const {
    state& own = *state_;
    const std::lock_guard lock{own.launching};
    own.memory = memory;
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue;
    launch.inputBuffer = &own.memory.source;
    launch.tempBuffer = &own.memory.scratch;
    // A real target is too small for the complex values on the way to it. No third buffer will do,
    // because VkFFT's versions differ in which of the two the first kernels read.
    launch.buffer = overwrites_source_ ? &own.memory.source : &own.memory.target;
    launch.outputBuffer = &own.memory.target;
    check(VkFFTAppend(&own.application, is_inverse(own.what) ? 1 : -1, &launch));
}

} // namespace kiln::detail::vkfft

#else

namespace kiln::detail::vkfft {

struct plan::state {};

bool is_available() noexcept { return false; }

plan::plan(_cl_context* /*context*/, _cl_device_id* /*device*/, const problem& /*wanted*/,
           const program_builder& /*build*/) {
    throw std::logic_error{"kiln was built without VkFFT"};
}

plan::~plan() = default;

void plan::enqueue(_cl_command_queue* /*queue*/, const buffers& /*memory*/) const {}

} // namespace kiln::detail::vkfft

#endif
