#include "device/context.hpp"

#include <utility>

#include <kiln/error.hpp>

#include "device/boost_compute.hpp"
#include "device/deferral.hpp"
#include "device/foreign.hpp"
#include "device/host_memory.hpp"
#include "device/scheduler.hpp"
#include "device/shortage.hpp"
#include "device/timeline.hpp"
#include "support/counted.hpp"
#include "support/text.hpp"

namespace kiln::detail {

void retain(storage* memory) noexcept { add_references(memory->references, 1); }

void release(storage* memory) noexcept {
    if (add_references(memory->references, -1) == 0) {
        const std::shared_ptr<runtime::context> owner = std::move(memory->owner);
        // They die outside the pool's lock, because that runs foreign code.
        const runtime::loans borrowed =
            memory->usage.is_shared ? runtime::take_loans(*memory) : runtime::loans{};
        owner->pool().give_back(memory);
    }
}

} // namespace kiln::detail

namespace kiln::detail::runtime {

namespace {

_cl_context* open(const device& chosen) {
    return translating("creating a context", [&] {
        compute::context made{compute::device{chosen.id}};
        return std::exchange(made.get(), nullptr);
    });
}

_cl_context* retained_context_of(_cl_command_queue* queue) {
    auto* const handle = ask<cl_context>(queue, CL_QUEUE_CONTEXT);
    clRetainContext(handle);
    return handle;
}

/// Mesa's llvmpipe loads through a pointer even in a loop of no turns, and so crashes on a null
/// one.
native_buffer make_placeholder(_cl_context* handle, const device& chosen) {
    if (chosen.takes_null_buffers) {
        return {};
    }
    constexpr std::size_t bytes = 256;
    cl_int status = CL_SUCCESS;
    native_buffer made =
        native_buffer::adopt(clCreateBuffer(handle, CL_MEM_READ_ONLY, bytes, nullptr, &status));
    check("creating a context", status);
    return made;
}

} // namespace

void context::releaser::operator()(_cl_context* handle) const noexcept { clReleaseContext(handle); }

context::context(runtime::device chosen, _cl_command_queue* theirs)
    : device_{std::move(chosen)},
      handle_{theirs != nullptr ? retained_context_of(theirs) : open(device_)},
      placeholder_{make_placeholder(handle(), device_)}, pool_{handle(), device_},
      timeline_{std::make_unique<runtime::timeline>()},
      host_memory_{std::make_unique<runtime::host_memory>(*this)},
      scheduler_{std::make_unique<runtime::scheduler>(*this, theirs)},
      main_{std::make_shared<runtime::stream_state>(*scheduler_, "main", device_.main_queues)} {}

context::~context() = default;

storage_ptr context::allocate(const char* operation, std::uint64_t bytes) {
    if (active_deferral != nullptr) {
        return active_deferral->allocate(*this, operation, bytes);
    }
    const device_info& info = device_.info;
    if (bytes > info.max_allocation_bytes) {
        fail<out_of_memory>(operation, ": ", bytes,
                            " bytes are more than the largest allocation of ", info.name,
                            ", which is ", info.max_allocation_bytes);
    }
    const std::span<command_queue* const> queues = stream().queues();
    const command_queue* const user = queues.size() == 1 ? queues.front() : nullptr;
    storage* memory = pool_.take(bytes, user);
    if (memory == nullptr) {
        release_spare_memory(*this);
        memory = pool_.take(bytes, user);
    }
    if (memory == nullptr) {
        fail<out_of_memory>(operation, ": no room for ", bytes, " bytes on ", info.name, ", where ",
                            pool_.bytes_in_use(), " of ", info.memory_bytes, " are in use");
    }
    memory->references.store(1, std::memory_order_relaxed);
    memory->owner = shared_from_this();
    return storage_ptr::adopt(memory);
}

_cl_command_queue* context::shared_queue() { return scheduler_->shared_queue(); }

storage_ptr context::adopt(_cl_mem* buffer) {
    if (ask<cl_context>(buffer, CL_MEM_CONTEXT) != handle()) {
        fail<value_error>("sharing a buffer: it belongs to another OpenCL context than the queue");
    }
    shared_queue();
    return storage_ptr::adopt(pool_.adopt(buffer, shared_from_this()));
}

_cl_mem* context::hand_over(const char* operation, const storage& memory) {
    settle_deferred(operation);
    scheduler_->share(memory);
    pool_.publish(memory);
    return memory.buffer;
}

} // namespace kiln::detail::runtime
