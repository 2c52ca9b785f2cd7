#include "device/foreign.hpp"

#include <map>
#include <mutex>

#include <kiln/error.hpp>

#include "device/opencl.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

struct ledger {
    std::mutex mutex;
    std::map<const storage*, loans> entries;
};

/// Never destroyed, so that static views can outlive it in any order.
ledger& all_loans() {
    static auto* const only = new ledger;
    return *only;
}

} // namespace

buffer_region region_of(const char* operation, _cl_mem* buffer, _cl_context* home) {
    if (buffer == nullptr || ask<cl_mem_object_type>(buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
        fail<value_error>(operation, ": the memory object is ",
                          buffer == nullptr ? "null" : "not a buffer");
    }
    if (ask<cl_context>(buffer, CL_MEM_CONTEXT) != home) {
        fail<value_error>(operation,
                          ": the buffer belongs to another OpenCL context than the queue");
    }
    auto* const parent = ask<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    constexpr std::uintptr_t largest_vector = 128;
    const auto flags = ask<cl_mem_flags>(buffer, CL_MEM_FLAGS);
    const bool is_aligned =
        (flags & CL_MEM_USE_HOST_PTR) == 0 ||
        reinterpret_cast<std::uintptr_t>(ask<void*>(buffer, CL_MEM_HOST_PTR)) % largest_vector == 0;
    return {parent != nullptr ? parent : buffer,
            parent != nullptr ? ask<std::size_t>(buffer, CL_MEM_OFFSET) : 0,
            ask<std::size_t>(buffer, CL_MEM_SIZE), (flags & CL_MEM_READ_ONLY) != 0, is_aligned};
}

void add_loan(const storage& memory, std::shared_ptr<void> borrowed) {
    const std::lock_guard lock{all_loans().mutex};
    all_loans().entries[&memory].push_back(std::move(borrowed));
}

loans take_loans(const storage& dying) {
    const std::lock_guard lock{all_loans().mutex};
    auto entry = all_loans().entries.extract(&dying);
    return entry ? std::move(entry.mapped()) : loans{};
}

unsigned reference_count(_cl_command_queue* queue) {
    return ask<cl_uint>(queue, CL_QUEUE_REFERENCE_COUNT);
}

} // namespace kiln::detail::runtime
