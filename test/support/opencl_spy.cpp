#include "opencl_spy.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>

#include <CL/cl.h>
#include <dlfcn.h>

namespace {

struct record {
    std::atomic<int> builds{0};
    std::atomic<int> kernels{0};
    std::atomic<int> buffers{0};
    std::atomic<long long> buffer_bytes{0};
    std::atomic<int> copies{0};
    bool watching = false;
    std::deque<cl_event> unfinished;
    std::size_t most_unfinished = 0;
};

record& seen() {
    static record only;
    return only;
}

template <class Function>
Function* real(Function* /*ours*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool has_finished(cl_event event) {
    cl_int status = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status == CL_COMPLETE;
}

void follow(cl_event launch) {
    std::deque<cl_event>& unfinished = seen().unfinished;
    unfinished.push_back(launch);
    while (!unfinished.empty() && has_finished(unfinished.front())) {
        clReleaseEvent(unfinished.front());
        unfinished.pop_front();
    }
    seen().most_unfinished = std::max(seen().most_unfinished, unfinished.size());
}

} // namespace

namespace kiln_test::spy {

int builds() { return seen().builds; }
int kernels_created() { return seen().kernels; }
int buffers_created() { return seen().buffers; }
long long buffer_bytes_created() { return seen().buffer_bytes; }
int buffer_copies() { return seen().copies; }

int platform_count() {
    cl_uint count = 0;
    return clGetPlatformIDs(0, nullptr, &count) == CL_SUCCESS ? static_cast<int>(count) : 0;
}

void watch_launches() {
    seen().watching = true;
    seen().most_unfinished = 0;
}

int stop_watching_launches() {
    seen().watching = false;
    std::ranges::for_each(seen().unfinished, clReleaseEvent);
    seen().unfinished.clear();
    return static_cast<int>(seen().most_unfinished);
}

} // namespace kiln_test::spy

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id* devices,
                      const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                      void* data) {
    static auto* const next = real(clBuildProgram, "clBuildProgram");
    ++seen().builds;
    return next(program, device_count, devices, options, notify, data);
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
    static auto* const next = real(clCreateKernel, "clCreateKernel");
    ++seen().kernels;
    return next(program, name, status);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
    static auto* const next = real(clCreateBuffer, "clCreateBuffer");
    ++seen().buffers;
    seen().buffer_bytes += static_cast<long long>(size);
    return next(context, flags, size, host, status);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from,
                           size_t to, size_t size, cl_uint wait_count, const cl_event* waits,
                           cl_event* event) {
    static auto* const next = real(clEnqueueCopyBuffer, "clEnqueueCopyBuffer");
    ++seen().copies;
    return next(queue, source, target, from, to, size, wait_count, waits, event);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t* from, const size_t* to, const size_t* region,
                               size_t source_row, size_t source_slice, size_t target_row,
                               size_t target_slice, cl_uint wait_count, const cl_event* waits,
                               cl_event* event) {
    static auto* const next = real(clEnqueueCopyBufferRect, "clEnqueueCopyBufferRect");
    ++seen().copies;
    return next(queue, source, target, from, to, region, source_row, source_slice, target_row,
                target_slice, wait_count, waits, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint wait_count, const cl_event* waits, cl_event* event) {
    static auto* const next = real(clEnqueueNDRangeKernel, "clEnqueueNDRangeKernel");
    cl_event own = nullptr;
    const cl_int status = next(queue, kernel, dimensions, offset, global, local, wait_count, waits,
                               seen().watching && event == nullptr ? &own : event);
    if (own != nullptr) {
        follow(own);
    }
    return status;
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
