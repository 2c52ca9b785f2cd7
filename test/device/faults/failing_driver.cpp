#include "failing_driver.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "support/opencl_calls.hpp"

namespace kiln_test::failing {

namespace {

using spy::driver;
using spy::is;

constexpr cl_int crash_status = CL_OUT_OF_RESOURCES;

struct event_record {
    bool has_failed = false;
    bool was_asked = false;
    long born = 0; ///< The `sightings` when it was made.
};

struct spare_context {
    cl_device_id device;
    cl_context context;
};

struct state {
    std::mutex mutex;
    bool is_armed = false;
    int calls_to_go = 0;
    fault kind = fault::refusal;
    filter only = nullptr;
    std::string first_failed;
    std::set<std::string> functions_failed;

    std::map<std::pair<std::string_view, const void*>, int> references;
    std::map<cl_event, event_record> events;
    long sightings = 0; ///< How often the host has seen some command complete.
    std::set<cl_command_queue> transferring;
    std::vector<std::string> misuses;
    std::vector<spare_context> contexts;
    bool is_sub_device = false;

    void count(std::string_view what, const void* object, int change) {
        const int now = references[{what, object}] += change;
        if (now < 0) {
            misuses.push_back("one release too many of a " + std::string{what});
        }
        if (now <= 0) {
            references.erase({what, object});
        }
    }
};

/// Never destroyed, because kiln calls OpenCL at exit.
state& the_state() {
    static auto* const only = new state;
    return *only;
}

template <class Work>
auto locked(const Work& work) {
    const std::lock_guard lock{the_state().mutex};
    return work(the_state());
}

void count(std::string_view what, const void* object, int change) {
    locked([&](state& all) { all.count(what, object, change); });
}

// clang-format off
constexpr const char* kind_of(cl_command_queue /*unused*/) { return "queue"; }
constexpr const char* kind_of(cl_context /*unused*/) { return "context"; }
constexpr const char* kind_of(cl_device_id /*unused*/) { return "device"; }
constexpr const char* kind_of(cl_event /*unused*/) { return "event"; }
constexpr const char* kind_of(cl_kernel /*unused*/) { return "kernel"; }
constexpr const char* kind_of(cl_mem /*unused*/) { return "buffer"; }
constexpr const char* kind_of(cl_program /*unused*/) { return "program"; }
// clang-format on

/// What becomes of one call.
struct verdict {
    cl_int status = CL_SUCCESS; ///< What it reports at once.
    bool lasts = false;         ///< The device is gone, so no command is left running.
    bool fails_later = false;
};

verdict judge(std::string_view function, bool waits) {
    state& all = the_state();
    const std::lock_guard lock{all.mutex};
    const bool is_command = function.starts_with("clEnqueue");
    const bool is_late = all.kind == fault::crash || all.kind == fault::slip;
    const bool is_chosen = all.is_armed && (all.only == nullptr || all.only(function));
    const bool is_first = is_chosen && (is_command || !is_late) && --all.calls_to_go == 0;
    if (is_first) {
        all.first_failed = function;
        all.functions_failed.emplace(function);
    }
    const bool has_begun = all.is_armed && !all.first_failed.empty();
    if (all.kind == fault::crash && has_begun) {
        return {waits ? crash_status : CL_SUCCESS, true, is_command};
    }
    if (all.kind == fault::famine && has_begun && is_chosen) {
        return {CL_OUT_OF_HOST_MEMORY, true};
    }
    if (!is_first) {
        return {};
    }
    if (is_late) {
        return {.fails_later = true};
    }
    return {all.kind == fault::refusal ? CL_INVALID_OPERATION : CL_OUT_OF_HOST_MEMORY};
}

bool has_failed(cl_event event) {
    return locked([&](state& all) { return all.events[event].has_failed; });
}

void note_sighting() {
    locked([](state& all) { ++all.sightings; });
}

/// The parts that all commands have.
struct command {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event* waits;
    cl_event* event;
};

void note_enqueued(const command& made, bool fails_later) {
    state& all = the_state();
    const std::lock_guard lock{all.mutex};
    for (cl_event awaited : std::span{made.waits, made.wait_count}) {
        if (!all.is_armed && all.events[awaited].has_failed) {
            all.misuses.emplace_back("a failed event in a wait list");
        }
    }
    if (made.event != nullptr) {
        all.count("event", *made.event, 1);
        all.events[*made.event] = {.has_failed = fails_later, .born = all.sightings};
    }
}

/// Reports `status` as a function with this `Result` does.
template <class Result, class... Arguments>
Result refuse(cl_int status, Arguments... arguments) {
    if constexpr (std::is_pointer_v<Result>) {
        if (cl_int* const place = std::get<sizeof...(Arguments) - 1>(std::tuple{arguments...})) {
            *place = status;
        }
        return nullptr;
    } else {
        return status;
    }
}

template <auto Function, class Result, class... Arguments>
Result enqueue(Arguments... arguments) {
    constexpr bool is_map = is<Function, clEnqueueMapBuffer>;
    constexpr bool is_read = is<Function, clEnqueueReadBuffer>;
    constexpr bool is_transfer = is_read || is<Function, clEnqueueWriteBuffer>;
    constexpr std::size_t last = sizeof...(Arguments) - (is_map ? 2 : 1);
    const std::tuple given{arguments...};
    const command made{std::get<0>(given), std::get<last - 2>(given), std::get<last - 1>(given),
                       std::get<last>(given)};
    bool blocks = false;
    if constexpr (is_map || is_transfer) {
        blocks = std::get<2>(given) != CL_FALSE;
    }
    const verdict fate = judge(spy::name_of<Function>, blocks);
    if constexpr (is<Function, clEnqueueUnmapMemObject>) {
        // A device that is gone has taken its mappings with it.
        const std::pair<std::string_view, const void*> key{"mapping", std::get<2>(given)};
        const bool is_mapped = locked([&](state& all) { return all.references.contains(key); });
        if (fate.status == CL_SUCCESS || (fate.lasts && is_mapped)) {
            count(key.first, key.second, -1);
            const cl_int status = driver<Function>()(arguments...);
            return fate.status != CL_SUCCESS ? fate.status : status;
        }
    }
    if (fate.status != CL_SUCCESS) {
        return refuse<Result>(fate.status, arguments...);
    }
    // Other commands that fail later do run, or their successors might fault for real.
    Result result{};
    if (is_read && fate.fails_later) {
        driver<clEnqueueMarkerWithWaitList>()(made.queue, made.wait_count, made.waits, made.event);
    } else {
        result = driver<Function>()(arguments...);
    }
    if constexpr (is_map) {
        count("mapping", result, result != nullptr ? 1 : 0);
    } else if (result == CL_SUCCESS) {
        note_enqueued(made, fate.fails_later);
    }
    if (blocks) {
        note_sighting();
    } else if (is_transfer) {
        locked([&](state& all) { all.transferring.insert(made.queue); });
    }
    return result;
}

template <auto Function, class Result, class... Arguments>
Result any_call(Arguments... arguments) {
    constexpr std::string_view name = spy::name_of<Function>;
    if constexpr (name.starts_with("clEnqueue")) {
        return enqueue<Function, Result>(arguments...);
    } else if constexpr (name.starts_with("clRetain") || name.starts_with("clRelease")) {
        const verdict fate = judge(name, false);
        count(kind_of(arguments...), arguments..., name.starts_with("clRetain") ? 1 : -1);
        const cl_int status = driver<Function>()(arguments...);
        return fate.status != CL_SUCCESS ? fate.status : status;
    } else {
        if (const verdict fate = judge(name, false); fate.status != CL_SUCCESS) {
            return refuse<Result>(fate.status, arguments...);
        }
        const Result result = driver<Function>()(arguments...);
        if constexpr (name.starts_with("clCreate")) {
            count(kind_of(result), result, result != nullptr ? 1 : 0);
        }
        return result;
    }
}

/// A GPU takes tenths of a second to make a context, so those that were released serve again.
cl_context create_context(const cl_context_properties* properties, cl_uint device_count,
                          const cl_device_id* devices,
                          void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*),
                          void* data, cl_int* status) {
    if (const verdict fate = judge("clCreateContext", false); fate.status != CL_SUCCESS) {
        return refuse<cl_context>(fate.status, status);
    }
    state& all = the_state();
    const std::lock_guard lock{all.mutex};
    auto spare = std::ranges::find_if(all.contexts, [&](const spare_context& one) {
        return one.device == devices[0] && !all.references.contains({"context", one.context});
    });
    if (spare == all.contexts.end()) {
        cl_context made =
            driver<clCreateContext>()(properties, device_count, devices, notify, data, status);
        if (made == nullptr) {
            return nullptr;
        }
        spare = all.contexts.insert(spare, {devices[0], made});
    }
    *status = driver<clRetainContext>()(spare->context);
    all.count("context", spare->context, 1);
    return spare->context;
}

cl_int describe_device(cl_device_id device, cl_device_info what, size_t size, void* value,
                       size_t* used) {
    const cl_int status = any_call<clGetDeviceInfo, cl_int>(device, what, size, value, used);
    if (status == CL_SUCCESS && what == CL_DEVICE_PARENT_DEVICE && value != nullptr &&
        locked([](state& all) { return all.is_sub_device; })) {
        *static_cast<cl_device_id*>(value) = device;
    }
    return status;
}

cl_int finish_queue(cl_command_queue queue) {
    const verdict fate = judge("clFinish", true);
    if (fate.status != CL_SUCCESS && !fate.lasts) {
        return fate.status;
    }
    const cl_int status = driver<clFinish>()(queue);
    note_sighting();
    locked([&](state& all) { all.transferring.erase(queue); });
    return fate.status != CL_SUCCESS ? fate.status : status;
}

cl_int wait_for_events(cl_uint event_count, const cl_event* events) {
    const verdict fate = judge("clWaitForEvents", false);
    if (fate.status != CL_SUCCESS && !fate.lasts) {
        return fate.status;
    }
    const cl_int status = driver<clWaitForEvents>()(event_count, events);
    note_sighting();
    if (fate.status == CL_SUCCESS && std::any_of(events, events + event_count, has_failed)) {
        return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return fate.status != CL_SUCCESS ? fate.status : status;
}

/// A command is still running when it is first asked about, unless the host could know better. So
/// the calls that follow are reached however quick the device is.
cl_int describe_event(cl_event event, cl_event_info what, size_t size, void* value, size_t* used) {
    if (const verdict fate = judge("clGetEventInfo", false); fate.status != CL_SUCCESS) {
        if (fate.lasts) {
            driver<clWaitForEvents>()(1, &event);
        }
        return fate.status;
    }
    const cl_int status = driver<clGetEventInfo>()(event, what, size, value, used);
    if (status == CL_SUCCESS && what == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        cl_int& progress = *static_cast<cl_int*>(value);
        locked([&](state& all) {
            event_record& own = all.events[event];
            if (!std::exchange(own.was_asked, true) && own.born == all.sightings) {
                progress = CL_RUNNING;
            } else if (progress == CL_COMPLETE) {
                ++all.sightings;
                progress = own.has_failed ? crash_status : CL_COMPLETE;
            }
        });
    }
    return status;
}

template <auto Function, class Result, class... Parameters>
void stand_in_for(Result (* /*signature*/)(Parameters...)) {
    spy::stand_in<Function> = any_call<Function, Result, Parameters...>;
}

[[maybe_unused]] const bool stands_in = [] {
#define KILN_STAND_IN(name, count) stand_in_for<name>(name);
    KILN_OPENCL_CALLS(KILN_STAND_IN)
#undef KILN_STAND_IN
    spy::stand_in<clCreateContext> = create_context;
    spy::stand_in<clGetDeviceInfo> = describe_device;
    spy::stand_in<clFinish> = finish_queue;
    spy::stand_in<clWaitForEvents> = wait_for_events;
    spy::stand_in<clGetEventInfo> = describe_event;
    return true;
}();

} // namespace

void fail_call(int n, fault kind, filter only) {
    locked([&](state& all) {
        all.is_armed = true;
        all.calls_to_go = n;
        all.kind = kind;
        all.only = only;
        all.transferring.clear();
    });
}

std::string heal() {
    return locked([](state& all) {
        all.is_armed = false;
        return std::exchange(all.first_failed, {});
    });
}

std::set<std::string> functions_failed() {
    return locked([](state& all) { return all.functions_failed; });
}

std::map<std::string, int> references() {
    std::map<std::string, int> totals;
    locked([&](state& all) {
        for (const auto& [object, held] : all.references) {
            totals[std::string{object.first}] += held;
        }
    });
    return totals;
}

std::vector<std::string> take_misuses() {
    return locked([](state& all) { return std::exchange(all.misuses, {}); });
}

bool may_be_using_host_memory() {
    return locked([](state& all) { return !all.transferring.empty(); });
}

void pose_as_sub_device(bool is_posing) {
    locked([&](state& all) { all.is_sub_device = is_posing; });
}

} // namespace kiln_test::failing
