#include "runtime/native.hpp"

#include "runtime/deliveries.hpp"
#include "runtime/lifetime.hpp"
#include "runtime/opencl.hpp"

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

namespace kiln::detail::runtime {

namespace {

cl_int status_of(const native_event& event) noexcept {
    cl_int status = CL_COMPLETE;
    const cl_int asked = event ? clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof status, &status, nullptr)
                               : CL_SUCCESS;
    return asked == CL_SUCCESS ? status : asked;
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
    check("flushing a queue", clFlush(earlier));
    enqueue_wait(later, marker);
}

bool has_ended(const native_event& event) noexcept { return status_of(event) <= CL_COMPLETE; }

void wait_for(const native_event& event) {
    // PoCL hangs in a wait for an event that has failed.
    cl_int status = status_of(event);
    if (status > CL_COMPLETE) {
        cl_event awaited = event.get();
        status = clWaitForEvents(1, &awaited);
    }
    check("waiting for the device", status);
    deliver_arrived();
}

void wait_for(_cl_command_queue* queue) {
    check("waiting for the queue", clFinish(queue));
    deliver_arrived();
}

} // namespace kiln::detail::runtime
