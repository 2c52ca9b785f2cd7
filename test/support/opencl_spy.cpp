#include "opencl_spy.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <tuple>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>

#include "opencl_calls.hpp"

namespace kiln_test::spy {

namespace {

/// A linker would drop the library if the program defined every function that it takes from it.
[[gnu::used]] const auto needs_the_library = clGetKernelArgInfo;

template <auto Function>
constinit std::atomic<int> calls{0};

constinit std::atomic<long long> buffer_bytes{0};

template <class Function>
struct signature;

template <class Result, class... Parameters>
struct signature<Result (*)(Parameters...)> {
    using result = Result;
    template <std::size_t Position>
    using parameter = std::tuple_element_t<Position, std::tuple<Parameters...>>;
};

template <auto Function>
using signature_of = signature<decltype(Function)>;

template <auto Function, class... Arguments>
auto pass_on(Arguments... arguments) {
    ++calls<Function>;
    if constexpr (is<Function, clCreateBuffer>) {
        buffer_bytes += static_cast<long long>(std::get<2>(std::tuple{arguments...}));
    }
    return (stand_in<Function> != nullptr ? stand_in<Function> : driver<Function>())(arguments...);
}

struct launches {
    std::deque<cl_event> unfinished;
    std::size_t most_unfinished = 0;
};

launches& watched() {
    static launches only;
    return only;
}

bool has_finished(cl_event event) {
    cl_int status = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status == CL_COMPLETE;
}

void follow(cl_event launch) {
    auto& [unfinished, most] = watched();
    unfinished.push_back(launch);
    while (!unfinished.empty() && has_finished(unfinished.front())) {
        clReleaseEvent(unfinished.front());
        unfinished.pop_front();
    }
    most = std::max(most, unfinished.size());
}

cl_int launch_and_follow(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                         const size_t* offset, const size_t* global, const size_t* local,
                         cl_uint wait_count, const cl_event* waits, cl_event* event) {
    cl_event own = nullptr;
    const cl_int status =
        driver<clEnqueueNDRangeKernel>()(queue, kernel, dimensions, offset, global, local,
                                         wait_count, waits, event == nullptr ? &own : event);
    if (own != nullptr) {
        follow(own);
    }
    return status;
}

} // namespace

int builds() { return calls<clBuildProgram>; }
int kernels_created() { return calls<clCreateKernel>; }
int buffers_created() { return calls<clCreateBuffer>; }
long long buffer_bytes_created() { return buffer_bytes; }
int buffer_copies() { return calls<clEnqueueCopyBuffer> + calls<clEnqueueCopyBufferRect>; }

int platform_count() {
    cl_uint count = 0;
    return clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS ? static_cast<int>(count) : 0;
}

void watch_launches() {
    stand_in<clEnqueueNDRangeKernel> = launch_and_follow;
    watched().most_unfinished = 0;
}

int stop_watching_launches() {
    stand_in<clEnqueueNDRangeKernel> = nullptr;
    std::ranges::for_each(watched().unfinished, clReleaseEvent);
    watched().unfinished.clear();
    return static_cast<int>(watched().most_unfinished);
}

} // namespace kiln_test::spy

#define KILN_PARAMETER(unused, position, name)                                                     \
    kiln_test::spy::signature_of<name>::parameter<position> argument##position

#define KILN_DEFINE_CALL(name, count)                                                              \
    kiln_test::spy::signature_of<name>::result name(BOOST_PP_ENUM(count, KILN_PARAMETER, name)) {  \
        return kiln_test::spy::pass_on<name>(BOOST_PP_ENUM_PARAMS(count, argument));               \
    }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
KILN_OPENCL_CALLS(KILN_DEFINE_CALL)
