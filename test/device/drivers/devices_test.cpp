// Devices with other limits than the real one's, which is made to pose as them.
#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "support/captured_output.hpp"
#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/opencl_calls.hpp"

using namespace kiln_test;

namespace {

using answers = std::map<cl_device_info, std::string>;

template <class T>
std::string bytes_of(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string bytes_of(const char* text) { return {text, std::strlen(text) + 1}; }

/// While it lives, every device gives these answers. With `is_extra`, the real devices stay as they
/// are, and each platform lists one more before them that gives the answers.
class posing {
public:
    explicit posing(answers given, bool is_extra = false) {
        told() = std::move(given);
        spy::stand_in<clGetDeviceInfo> = describe;
        spy::stand_in<clGetDeviceIDs> = is_extra ? list : nullptr;
    }
    posing(const posing&) = delete;
    posing& operator=(const posing&) = delete;
    ~posing() {
        spy::stand_in<clGetDeviceInfo> = nullptr;
        spy::stand_in<clGetDeviceIDs> = nullptr;
    }

private:
    static answers& told() {
        static answers only;
        return only;
    }

    static cl_device_id extra() { return reinterpret_cast<cl_device_id>(&told()); }

    static cl_int list(cl_platform_id platform, cl_device_type type, cl_uint room,
                       cl_device_id* devices, cl_uint* count) {
        if (devices == nullptr) {
            const cl_int status = spy::driver<clGetDeviceIDs>()(platform, type, 0, nullptr, count);
            ++*count;
            return status;
        }
        devices[0] = extra();
        const cl_int status =
            spy::driver<clGetDeviceIDs>()(platform, type, room - 1, devices + 1, nullptr);
        model_ = devices[1];
        return status;
    }

    static cl_int describe(cl_device_id device, cl_device_info what, std::size_t size, void* value,
                           std::size_t* written) {
        const auto found = told().find(what);
        if (found == told().end() ||
            (spy::stand_in<clGetDeviceIDs> != nullptr && device != extra())) {
            return spy::driver<clGetDeviceInfo>()(device == extra() ? model_ : device, what, size,
                                                  value, written);
        }
        if (value != nullptr) {
            std::memcpy(value, found->second.data(), std::min(size, found->second.size()));
        }
        if (written != nullptr) {
            *written = found->second.size();
        }
        return CL_SUCCESS;
    }

    static inline cl_device_id model_ = nullptr;
};

/// The most that any launch has asked for.
struct demands {
    cl_uint arguments = 0;
    cl_ulong local_bytes = 0;
};

constinit demands most;

cl_int note_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                   const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                   cl_uint count, const cl_event* waits, cl_event* event) {
    demands own;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof own.arguments, &own.arguments, nullptr);
    cl_device_id device = nullptr;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the answer is a handle.
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, static_cast<void*>(&device),
                          nullptr);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof own.local_bytes,
                             &own.local_bytes, nullptr);
    most = {std::max(most.arguments, own.arguments), std::max(most.local_bytes, own.local_bytes)};
    return spy::driver<clEnqueueNDRangeKernel>()(queue, kernel, dimensions, offset, global, local,
                                                 count, waits, event);
}

template <class Action>
demands demands_of(const Action& action) {
    most = {};
    spy::stand_in<clEnqueueNDRangeKernel> = note_launch;
    action();
    kiln::finish();
    spy::stand_in<clEnqueueNDRangeKernel> = nullptr;
    return most;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_device_that_cannot_run_kiln_is_refused_with_the_reason) {
    const auto is_refused = [](const answers& given, const char* reason) {
        const posing device{given};
        return throws<kiln::device_error>([] { kiln::context{}; }, reason) &&
               throws<kiln::device_error>([] { kiln::context{0}; }, reason);
    };
    BOOST_TEST(is_refused({{CL_DEVICE_AVAILABLE, bytes_of<cl_bool>(CL_FALSE)}}, "unavailable"));
    BOOST_TEST(
        is_refused({{CL_DEVICE_COMPILER_AVAILABLE, bytes_of<cl_bool>(CL_FALSE)}}, "no compiler"));
    BOOST_TEST(is_refused({{CL_DEVICE_VERSION, bytes_of("OpenCL 1.1 Mesa 22.3")}},
                          "OpenCL 1.1 Mesa 22.3, and kiln needs 1.2"));
    BOOST_TEST(
        is_refused({{CL_DEVICE_OPENCL_C_VERSION, bytes_of("OpenCL C 1.0")}}, "OpenCL C 1.0"));
    BOOST_TEST(is_refused(
        {{CL_DEVICE_PROFILE, bytes_of("EMBEDDED_PROFILE")}, {CL_DEVICE_EXTENSIONS, bytes_of("")}},
        "64-bit integers"));
    BOOST_TEST(is_refused({{CL_DEVICE_MAX_PARAMETER_SIZE, bytes_of<std::size_t>(256)}},
                          "256 bytes of arguments"));
    BOOST_TEST(is_refused({{CL_DEVICE_LOCAL_MEM_SIZE, bytes_of<cl_ulong>(1024)}},
                          "1024 bytes of local memory"));

    const posing enough{{{CL_DEVICE_PROFILE, bytes_of("EMBEDDED_PROFILE")},
                         {CL_DEVICE_EXTENSIONS, bytes_of("cles_khr_int64")}}};
    BOOST_CHECK_NO_THROW(kiln::context{});
}

BOOST_AUTO_TEST_CASE(the_default_passes_over_such_a_gpu_and_says_why) {
    const with_variable no_choice{"KILN_DEVICE", nullptr};
    const std::string usual = kiln::context{}.device().name;
    const posing gpu{{{CL_DEVICE_NAME, bytes_of("Tiny")},
                      {CL_DEVICE_TYPE, bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)},
                      {CL_DEVICE_COMPILER_AVAILABLE, bytes_of<cl_bool>(CL_FALSE)}},
                     true};
    BOOST_TEST(kiln::devices().front().name == "Tiny");
    std::string chosen;
    const std::string said = log_of([&] { chosen = kiln::context{}.device().name; });
    BOOST_TEST(chosen == usual);
    BOOST_TEST(said ==
               "kiln: warning: Tiny cannot run kiln: it has no compiler. Using " + usual + '\n');
    BOOST_TEST(throws<kiln::device_error>([] { kiln::context{"tiny"}; }, "Tiny cannot run kiln"));
}

BOOST_AUTO_TEST_CASE(a_launch_has_at_most_255_arguments) {
    const posing roomy{{{CL_DEVICE_MAX_PARAMETER_SIZE, bytes_of<std::size_t>(4096)}}};
    const kiln::scope on{kiln::context{}};
    kiln::expr<int> chain = kiln::array<int>{1, 2};
    for (int i = 0; i < 400; ++i) {
        chain = chain + i;
    }
    BOOST_TEST(demands_of([&] { BOOST_TEST(holds(chain, {79801, 79802})); }).arguments <= 255U);
}

BOOST_AUTO_TEST_CASE(many_reductions_fit_16_kib_of_local_memory) {
    const posing small{{{CL_DEVICE_LOCAL_MEM_SIZE, bytes_of<cl_ulong>(16384)}}};
    const kiln::scope on{kiln::context{"", {.form = kiln::kernel_form::gpu}}};
    const kiln::array<int> x{3, 9, 1, 4};
    const demands asked = demands_of([&] {
        BOOST_TEST(holds(argmax(x) + argmin(x) + argmax(-x) + argmin(-x) + argmax(x * x), {7}));
    });
    BOOST_TEST(asked.local_bytes <= 16384U);
}
