#include "runtime/context.hpp"

#include <utility>

#include <boost/compute/context.hpp>

#include <kiln/error.hpp>

#include "runtime/opencl.hpp"
#include "support/text.hpp"

namespace kiln::detail {

void retain(storage* memory) noexcept {
    memory->references.fetch_add(1, std::memory_order_relaxed);
}

void release(storage* memory) noexcept {
    if (memory->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
        const std::shared_ptr<runtime::context> owner = std::move(memory->owner);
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

} // namespace

void context::releaser::operator()(_cl_context* handle) const noexcept { clReleaseContext(handle); }

context::context(runtime::device chosen)
    : device_{std::move(chosen)}, handle_{open(device_)}, pool_{handle(), device_},
      queue_{handle(), device_, pool_} {}

context::~context() = default;

storage_ptr context::allocate(const char* operation, std::uint64_t bytes) {
    const device_info& info = device_.info;
    if (bytes > info.max_allocation_bytes) {
        fail<out_of_memory>(operation, ": ", bytes,
                            " bytes are more than the largest allocation of ", info.name,
                            ", which is ", info.max_allocation_bytes);
    }
    storage* memory = pool_.take(bytes);
    if (memory == nullptr) {
        pool_.clear();
        queue_.finish();
        memory = pool_.take(bytes);
    }
    if (memory == nullptr) {
        fail<out_of_memory>(operation, ": no room for ", bytes, " bytes on ", info.name, ", where ",
                            pool_.bytes_in_use(), " of ", info.memory_bytes, " are in use");
    }
    memory->references.store(1, std::memory_order_relaxed);
    memory->owner = shared_from_this();
    return storage_ptr::adopt(memory);
}

} // namespace kiln::detail::runtime
