#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>

#include "runtime/opencl.hpp"

namespace kiln::detail::runtime {

namespace {

struct size_class {
    std::size_t index;
    std::uint64_t capacity;
};

/// Eight classes for each power of two, so at most an eighth of a buffer is wasted.
size_class class_of(std::uint64_t bytes) {
    const std::uint64_t last_byte = std::max<std::uint64_t>(bytes, 256) - 1;
    const auto shift = static_cast<std::size_t>(std::bit_width(last_byte)) - 4;
    const std::uint64_t eighths = last_byte >> shift;
    return {8 * shift + eighths - 8, (eighths + 1) << shift};
}

void destroy(storage* memory) noexcept {
    clReleaseMemObject(memory->buffer);
    delete memory;
}

} // namespace

storage* pool::take(std::uint64_t bytes) {
    const auto [index, rounded] = class_of(bytes);
    const std::lock_guard lock{mutex_};
    storage* memory = shelves_[index].top;
    if (memory != nullptr) {
        shelves_[index].top = memory->next_spare;
        spare_bytes_ -= memory->capacity;
    } else {
        // Rounding up would hide overruns from a simulator. A buffer cannot be empty.
        const std::uint64_t capacity = device_.checks_bounds
                                           ? std::max<std::uint64_t>(bytes, 1)
                                           : std::min(rounded, device_.info.max_allocation_bytes);
        // GPUs allocate on first use, so only a budget can refuse in time.
        if (used_bytes_ + capacity > device_.info.memory_bytes) {
            return nullptr;
        }
        constexpr std::uint64_t always_kept = std::uint64_t{256} << 20;
        shrink_to(std::min(std::max(peak_bytes_, always_kept),
                           device_.info.memory_bytes - used_bytes_ - capacity));
        memory = create(capacity);
        if (memory == nullptr) {
            return nullptr;
        }
    }
    used_bytes_ += memory->capacity;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    return memory;
}

void pool::give_back(storage* memory) noexcept {
    const std::lock_guard lock{mutex_};
    used_bytes_ -= memory->capacity;
    if (device_.checks_bounds) {
        destroy(memory);
        return;
    }
    shelf& spares = shelves_[class_of(memory->capacity).index];
    memory->next_spare = spares.top;
    spares = {memory, ++clock_};
    spare_bytes_ += memory->capacity;
}

void pool::clear() noexcept {
    const std::lock_guard lock{mutex_};
    shrink_to(0);
}

std::uint64_t pool::bytes_in_use() const {
    const std::lock_guard lock{mutex_};
    return used_bytes_;
}

void pool::shrink_to(std::uint64_t spare_bytes) noexcept {
    while (spare_bytes_ > spare_bytes) {
        shelf& stalest = *std::ranges::min_element(shelves_, {}, [](const shelf& one) {
            return one.top != nullptr ? one.last_used : UINT64_MAX;
        });
        storage* const memory = stalest.top;
        stalest.top = memory->next_spare;
        spare_bytes_ -= memory->capacity;
        destroy(memory);
    }
}

storage* pool::create(std::uint64_t capacity) {
    // Without ALLOC_HOST_PTR, PoCL allocates on first use and aborts if it cannot.
    const bool is_host_memory = device_.info.is_cpu && !device_.info.is_gpu;
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (is_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
    auto memory = std::make_unique<storage>();
    cl_int status = CL_SUCCESS;
    memory->buffer = clCreateBuffer(context_, flags, capacity, nullptr, &status);
    if (is_out_of_memory(status) || status == CL_OUT_OF_RESOURCES) {
        return nullptr;
    }
    check("allocating a buffer", status);
    memory->capacity = capacity;
    memory->serial = ++clock_;
    return memory.release();
}

} // namespace kiln::detail::runtime
