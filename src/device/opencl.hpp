// Turning OpenCL's failures into kiln's exceptions. For the runtime's source files only.
#pragma once

#include <string>

#include <boost/compute/cl.hpp>

namespace kiln::detail::runtime {

bool is_out_of_memory(cl_int status) noexcept;

/// Throws `out_of_memory` or `device_error`. `action` reads like "launching a kernel".
[[noreturn]] void throw_failure(const char* action, cl_int status);

inline void check(const char* action, cl_int status) {
    if (status != CL_SUCCESS) {
        throw_failure(action, status);
    }
}

/// An answer of fixed size from `query`, which is one of the `clGet...Info` functions.
template <class T, class Query, class Object>
T ask(const char* action, Query* query, Object object, cl_uint what) {
    T answer{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
    check(action, query(object, what, sizeof(T), &answer, nullptr));
    return answer;
}

/// The same for text.
template <class Query, class Object>
std::string ask_text(const char* action, Query* query, Object object, cl_uint what) {
    std::size_t size = 0;
    check(action, query(object, what, 0, nullptr, &size));
    std::string text(size, '\0');
    check(action, query(object, what, size, text.data(), nullptr));
    return text.substr(0, text.find('\0'));
}

template <class T>
T ask(cl_mem buffer, cl_mem_info what) {
    return ask<T>("describing a buffer", clGetMemObjectInfo, buffer, what);
}

template <class T>
T ask(cl_command_queue queue, cl_command_queue_info what) {
    return ask<T>("describing a queue", clGetCommandQueueInfo, queue, what);
}

} // namespace kiln::detail::runtime
