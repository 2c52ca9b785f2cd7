#include "device/native.hpp"

#include <algorithm>

#include "device/deliveries.hpp"
#include "device/lifetime.hpp"
#include "device/opencl.hpp"
#include "support/progress.hpp"

using kiln::detail::runtime::is_exiting;

void retain(_cl_event* event) noexcept {
    if (!is_exiting()) {
        clRetainEvent(event);
    }
}

void release(_cl_event* event) noexcept {
    if (!is_exiting()) {
        clReleaseEvent(event);
    }
}

void retain(_cl_command_queue* queue) noexcept {
    if (!is_exiting()) {
        clRetainCommandQueue(queue);
    }
}

void release(_cl_command_queue* queue) noexcept {
    if (!is_exiting()) {
        clReleaseCommandQueue(queue);
    }
}

void release(_cl_mem* buffer) noexcept {
    if (!is_exiting()) {
        clReleaseMemObject(buffer);
    }
}

namespace kiln::detail::runtime {

namespace {

template <class Call>
cl_int with_second_try(const Call& call) noexcept {
    return call() == CL_SUCCESS ? CL_SUCCESS : call();
}

/// Positive while the command runs, and negative if it failed.
cl_int status_of(const native_event& event) noexcept {
    cl_int status = CL_COMPLETE;
    const cl_int asked = with_second_try([&] {
        return event ? clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                      &status, nullptr)
                     : CL_SUCCESS;
    });
    return asked == CL_SUCCESS ? status : asked;
}

/// Waits for the queue, with a second try if that fails. It returns the first status, which may be
/// a driver's only report of a command that failed.
cl_int finish_queue(cl_command_queue queue) noexcept {
    const cl_int status = clFinish(queue);
    if (status != CL_SUCCESS) {
        clFinish(queue);
    }
    return status;
}

} // namespace

native_queue open_queue(_cl_context* context, const device& target, bool is_timed) {
    cl_int status = CL_SUCCESS;
    cl_command_queue made =
        clCreateCommandQueue(context, target.id, is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    if (!is_timed) {
        check("creating a queue", status);
    }
    return native_queue::adopt(made);
}

native_event enqueue_marker(_cl_command_queue* queue) {
    cl_event marker = nullptr;
    check("marking a queue", clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker));
    return native_event::adopt(marker);
}

void enqueue_wait(_cl_command_queue* queue, const native_event& event) {
    cl_event awaited = event.get();
    check("ordering two queues", clEnqueueBarrierWithWaitList(queue, 1, &awaited, nullptr));
}

void chain(_cl_command_queue* earlier, _cl_command_queue* later) {
    const native_event marker = enqueue_marker(earlier);
    flush(earlier);
    enqueue_wait(later, marker);
}

void flush(_cl_command_queue* queue) { check("flushing a queue", clFlush(queue)); }

bool has_ended(const native_event& event) noexcept { return status_of(event) <= CL_COMPLETE; }

void throw_if_failed(const native_event& event) {
    check("running a command", std::min(status_of(event), CL_COMPLETE));
}

void wait_for(const native_event& event) {
    check_not_forked();
    const compile_progress shown{compile_progress::stage::first_run};
    const cl_int status = with_second_try([&] {
        // PoCL hangs in a wait for an event that has failed.
        const cl_int so_far = status_of(event);
        cl_event awaited = event.get();
        return so_far > CL_COMPLETE ? clWaitForEvents(1, &awaited) : so_far;
    });
    deliver_arrived();
    check("waiting for the device", status);
}

void wait_for(_cl_command_queue* queue) {
    const compile_progress shown{compile_progress::stage::first_run};
    const cl_int status = finish_queue(queue);
    deliver_arrived();
    check("waiting for the device", status);
}

void wait_quietly(_cl_command_queue* queue) noexcept { finish_queue(queue); }

void unmap(_cl_command_queue* queue, _cl_mem* buffer, void* first) {
    check("ending a mapping", with_second_try([&] {
              return clEnqueueUnmapMemObject(queue, buffer, first, 0, nullptr, nullptr);
          }));
    check("ending a mapping", finish_queue(queue));
}

} // namespace kiln::detail::runtime
