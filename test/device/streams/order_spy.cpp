#include "order_spy.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <utility>

#include "support/opencl_calls.hpp"

namespace {

using kiln_test::spy::driver;
using kiln_test::spy::stand_in;

/// For each queue, how many of its commands are known to come first.
using vector_clock = std::map<int, long>;

struct command {
    int queue = -1;
    long number = 0;
};

struct queue_record {
    int id = 0;
    vector_clock clock;
    long flushed = 0;
};

struct event_record {
    command own;
    vector_clock clock;
};

struct buffer_record {
    command write;
    std::map<int, long> reads;
};

struct use {
    cl_mem buffer;
    bool writes;
};

struct wait_list {
    cl_uint count;
    const cl_event* events;
};

void merge(vector_clock& into, const vector_clock& other) {
    for (const auto& [queue, number] : other) {
        into[queue] = std::max(into[queue], number);
    }
}

struct model {
    std::recursive_mutex mutex;
    std::map<cl_command_queue, int> queue_ids;
    std::map<int, queue_record> queues;
    std::map<cl_event, event_record> events;
    std::map<cl_mem, buffer_record> buffers;
    std::map<cl_kernel, std::map<cl_uint, use>> arguments;
    vector_clock host; ///< What the host has seen complete.
    std::set<int> kernel_queues;
    kiln_test::order::findings found;
    std::atomic<bool> hides_profiling{false};

    queue_record& queue_of(cl_command_queue handle) { return queues.at(queue_ids.at(handle)); }

    void check_order(queue_record& queue, const command& earlier, const char* what) {
        if (earlier.queue >= 0 && earlier.queue != queue.id) {
            ++found.conflicts_across_queues;
            if (queue.clock[earlier.queue] < earlier.number) {
                found.faults.emplace_back(what);
            }
        }
    }

    event_record add(cl_command_queue handle, std::span<const use> uses, wait_list waits) {
        queue_record& queue = queue_of(handle);
        merge(queue.clock, host);
        for (cl_event awaited : std::span{waits.events, waits.count}) {
            const event_record& other = events.at(awaited);
            if (other.own.queue != queue.id) {
                ++found.waits_across_queues;
                if (queues.at(other.own.queue).flushed < other.own.number) {
                    found.faults.emplace_back("a wait for a queue that was not flushed");
                }
            }
            merge(queue.clock, other.clock);
        }
        const command own{queue.id, ++queue.clock[queue.id]};
        for (const use& one : uses) {
            buffer_record& buffer = buffers[one.buffer];
            check_order(queue, buffer.write, one.writes ? "write after write" : "read after write");
            if (one.writes) {
                for (const auto& [other, number] : std::exchange(buffer.reads, {})) {
                    check_order(queue, {other, number}, "write after read");
                }
                buffer.write = own;
            } else {
                buffer.reads[own.queue] = own.number;
            }
        }
        return {own, queue.clock};
    }
};

/// Never destroyed, because kiln calls OpenCL at exit.
model& seen() {
    static auto* const only = new model;
    return *only;
}

/// Records a command, which `call` enqueues.
template <class Call>
cl_int enqueue(cl_command_queue queue, const std::vector<use>& uses, wait_list waits,
               cl_event* event, const Call& call, cl_bool blocks = CL_FALSE) {
    model& all = seen();
    std::unique_lock lock{all.mutex};
    const event_record record = all.add(queue, uses, waits);
    if (blocks != CL_FALSE) {
        lock.unlock();
    }
    const cl_int status = call();
    if (blocks != CL_FALSE) {
        lock.lock();
        merge(all.host, record.clock);
    }
    if (event != nullptr && status == CL_SUCCESS) {
        ++all.found.events;
        all.events[*event] = record;
    }
    return status;
}

void note_complete(cl_event event) {
    const std::lock_guard lock{seen().mutex};
    merge(seen().host, seen().events.at(event).clock);
}

cl_command_queue create_command_queue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
    cl_command_queue made = driver<clCreateCommandQueue>()(context, device, properties, status);
    const std::lock_guard lock{seen().mutex};
    const int id = seen().queue_ids[made] = static_cast<int>(seen().queues.size());
    seen().queues[id].id = id;
    return made;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                     cl_int* status) {
    cl_mem made = driver<clCreateBuffer>()(context, flags, size, host, status);
    const std::lock_guard lock{seen().mutex};
    seen().buffers.erase(made);
    return made;
}

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices,
                     const char* options, void(CL_CALLBACK* notify)(cl_program, void*),
                     void* data) {
    const std::string more =
        std::string{options != nullptr ? options : ""} + " -cl-kernel-arg-info";
    return driver<clBuildProgram>()(program, device_count, devices, more.c_str(), notify, data);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    cl_kernel made = driver<clCreateKernel>()(program, name, status);
    const std::lock_guard lock{seen().mutex};
    seen().arguments.erase(made);
    return made;
}

cl_int set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    cl_kernel_arg_address_qualifier space = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    const std::lock_guard lock{seen().mutex};
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           nullptr) != CL_SUCCESS ||
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers,
                           &qualifiers, nullptr) != CL_SUCCESS) {
        seen().found.faults.emplace_back("a kernel does not describe its arguments");
    }
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
        // The placeholder for unused buffers is read-only, whatever the parameter says.
        cl_mem buffer = *static_cast<const cl_mem*>(value);
        cl_mem_flags flags = 0;
        clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
        seen().arguments[kernel][index] = {buffer, (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0 &&
                                                       (flags & CL_MEM_READ_ONLY) == 0};
    }
    return driver<clSetKernelArg>()(kernel, index, size, value);
}

cl_int enqueue_range_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t* offset, const size_t* global, const size_t* local,
                            cl_uint count, const cl_event* waits, cl_event* event) {
    const std::lock_guard lock{seen().mutex};
    std::vector<use> uses;
    for (const auto& [index, one] : seen().arguments[kernel]) {
        if (one.buffer != nullptr) {
            uses.push_back(one);
        }
    }
    seen().kernel_queues.insert(seen().queue_of(queue).id);
    return enqueue(queue, uses, {count, waits}, event, [&] {
        return driver<clEnqueueNDRangeKernel>()(queue, kernel, dimensions, offset, global, local,
                                                count, waits, event);
    });
}

cl_int enqueue_read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void* host, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    const auto call = [&] {
        return driver<clEnqueueReadBuffer>()(queue, buffer, blocks, offset, size, host, count,
                                             waits, event);
    };
    return enqueue(queue, {{buffer, false}}, {count, waits}, event, call, blocks);
}

cl_int enqueue_write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void* host, cl_uint count, const cl_event* waits,
                            cl_event* event) {
    const auto call = [&] {
        return driver<clEnqueueWriteBuffer>()(queue, buffer, blocks, offset, size, host, count,
                                              waits, event);
    };
    return enqueue(queue, {{buffer, true}}, {count, waits}, event, call, blocks);
}

cl_int enqueue_fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event* waits, cl_event* event) {
    return enqueue(queue, {{buffer, true}}, {count, waits}, event, [&] {
        return driver<clEnqueueFillBuffer>()(queue, buffer, pattern, pattern_size, offset, size,
                                             count, waits, event);
    });
}

cl_int enqueue_copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from,
                           size_t to, size_t size, cl_uint count, const cl_event* waits,
                           cl_event* event) {
    return enqueue(queue, {{source, false}, {target, true}}, {count, waits}, event, [&] {
        return driver<clEnqueueCopyBuffer>()(queue, source, target, from, to, size, count, waits,
                                             event);
    });
}

cl_int enqueue_copy_buffer_rect(cl_command_queue queue, cl_mem source, cl_mem target,
                                const size_t* from, const size_t* to, const size_t* region,
                                size_t source_row, size_t source_slice, size_t target_row,
                                size_t target_slice, cl_uint count, const cl_event* waits,
                                cl_event* event) {
    return enqueue(queue, {{source, false}, {target, true}}, {count, waits}, event, [&] {
        return driver<clEnqueueCopyBufferRect>()(queue, source, target, from, to, region,
                                                 source_row, source_slice, target_row, target_slice,
                                                 count, waits, event);
    });
}

cl_int enqueue_marker_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                     cl_event* event) {
    return enqueue(queue, {}, {count, waits}, event, [&] {
        return driver<clEnqueueMarkerWithWaitList>()(queue, count, waits, event);
    });
}

cl_int enqueue_barrier_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                      cl_event* event) {
    return enqueue(queue, {}, {count, waits}, event, [&] {
        return driver<clEnqueueBarrierWithWaitList>()(queue, count, waits, event);
    });
}

cl_int flush_queue(cl_command_queue queue) {
    const std::lock_guard lock{seen().mutex};
    queue_record& record = seen().queue_of(queue);
    record.flushed = record.clock[record.id];
    return driver<clFlush>()(queue);
}

cl_int finish_queue(cl_command_queue queue) {
    std::unique_lock lock{seen().mutex};
    const vector_clock before = seen().queue_of(queue).clock;
    lock.unlock();
    const cl_int status = driver<clFinish>()(queue);
    lock.lock();
    merge(seen().host, before);
    return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
    const cl_int status = driver<clWaitForEvents>()(count, events);
    std::ranges::for_each(std::span{events, count}, note_complete);
    return status;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void* value, size_t* used) {
    const cl_int status = driver<clGetEventInfo>()(event, name, size, value, used);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE) {
        note_complete(event);
    }
    return status;
}

cl_int get_event_profiling_info(cl_event event, cl_profiling_info name, size_t size, void* value,
                                size_t* used) {
    return seen().hides_profiling
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : driver<clGetEventProfilingInfo>()(event, name, size, value, used);
}

[[maybe_unused]] const bool stands_in = [] {
    stand_in<clCreateCommandQueue> = create_command_queue;
    stand_in<clCreateBuffer> = create_buffer;
    stand_in<clBuildProgram> = build_program;
    stand_in<clCreateKernel> = create_kernel;
    stand_in<clSetKernelArg> = set_kernel_arg;
    stand_in<clEnqueueNDRangeKernel> = enqueue_range_kernel;
    stand_in<clEnqueueReadBuffer> = enqueue_read_buffer;
    stand_in<clEnqueueWriteBuffer> = enqueue_write_buffer;
    stand_in<clEnqueueFillBuffer> = enqueue_fill_buffer;
    stand_in<clEnqueueCopyBuffer> = enqueue_copy_buffer;
    stand_in<clEnqueueCopyBufferRect> = enqueue_copy_buffer_rect;
    stand_in<clEnqueueMarkerWithWaitList> = enqueue_marker_with_wait_list;
    stand_in<clEnqueueBarrierWithWaitList> = enqueue_barrier_with_wait_list;
    stand_in<clFlush> = flush_queue;
    stand_in<clFinish> = finish_queue;
    stand_in<clWaitForEvents> = wait_for_events;
    stand_in<clGetEventInfo> = get_event_info;
    stand_in<clGetEventProfilingInfo> = get_event_profiling_info;
    return true;
}();

} // namespace

namespace kiln_test::order {

findings take_findings() {
    const std::lock_guard lock{seen().mutex};
    seen().found.queues_with_kernels = static_cast<int>(seen().kernel_queues.size());
    seen().kernel_queues.clear();
    return std::exchange(seen().found, {});
}

void hide_profiling(bool is_hidden) { seen().hides_profiling = is_hidden; }

} // namespace kiln_test::order
