#include "device/pool.hpp"

#include <algorithm>
#include <bit>

#include "device/command_queue.hpp"
#include "device/opencl.hpp"
#include "support/counted.hpp"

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

bool is_free_for(const usage& last, const command_queue* user) noexcept {
    const auto is_behind = [&](const stamp& use) {
        return use.where == nullptr || use.where == user || use.where->has_completed(use.position);
    };
    return is_behind(last.write) && std::ranges::all_of(last.reads, is_behind);
}

} // namespace

/// The link to the spare to use, or null if a new buffer is better. Of those that other queues may
/// be using, the one that was released first is the likeliest to be idle.
storage** pool::choose_spare(shelf& spares, const command_queue* user, bool may_grow) noexcept {
    // A stream that spreads its work picks the queue later, so its buffers must be long idle.
    const int enough_to_rotate = user != nullptr ? 4 : 24;
    constexpr int longest_search = 32;
    storage** oldest = nullptr;
    int seen = 0;
    for (storage** link = &spares.top; *link != nullptr && seen < longest_search;
         link = &(*link)->next_spare, ++seen) {
        if (is_free_for((*link)->usage, user)) {
            return link;
        }
        oldest = link;
    }
    return may_grow && seen < enough_to_rotate ? nullptr : oldest;
}

storage* pool::take(std::uint64_t bytes, const command_queue* user) {
    const auto [index, rounded] = class_of(bytes);
    const std::lock_guard lock{mutex_};
    constexpr std::uint64_t always_kept = std::uint64_t{256} << 20;
    const std::uint64_t spare_limit =
        std::min(std::max(peak_bytes_, always_kept), device_.info.memory_bytes - used_bytes_);
    storage* memory = nullptr;
    if (storage** const link =
            choose_spare(shelves_[index], user, spare_bytes_ + rounded <= spare_limit)) {
        memory = *link;
        *link = memory->next_spare;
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
        shrink_to(std::min(spare_limit, device_.info.memory_bytes - used_bytes_ - capacity));
        memory = create(capacity);
        if (memory == nullptr) {
            return nullptr;
        }
    }
    memory->size = bytes;
    used_bytes_ += memory->capacity;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    return memory;
}

void pool::give_back(storage* memory) noexcept {
    const std::lock_guard lock{mutex_};
    used_bytes_ -= memory->is_adopted ? 0 : memory->capacity;
    if (memory->usage.is_shared || device_.checks_bounds) {
        const auto entry = published_.find(memory->buffer);
        if (entry != published_.end() && entry->second == memory) {
            published_.erase(entry);
        }
        destroy(memory);
        return;
    }
    memory->usage.failed.reset();
    memory->usage.checks.reset();
    memory->usage.is_status = memory->is_shard = false;
    memory->is_blank.store(false, std::memory_order_relaxed);
    memory->has_several_threads.store(false, std::memory_order_relaxed);
    shelf& spares = shelves_[class_of(memory->capacity).index];
    memory->next_spare = spares.top;
    spares = {memory, ++clock_};
    spare_bytes_ += memory->capacity;
}

storage* pool::adopt(_cl_mem* buffer, std::shared_ptr<context> owner) {
    const auto size = ask<std::size_t>(buffer, CL_MEM_SIZE);
    auto memory = std::make_unique<storage>();
    const std::lock_guard lock{mutex_};
    storage*& known = published_[buffer];
    if (known == nullptr || !add_unless_zero(known->references)) {
        clRetainMemObject(buffer);
        memory->references = 1;
        memory->owner = std::move(owner);
        memory->buffer = buffer;
        memory->capacity = memory->size = size;
        memory->serial = ++clock_;
        memory->is_adopted = memory->usage.is_shared = true;
        memory->pins = 1;
        known = memory.release();
    }
    return known;
}

void pool::publish(const storage& memory) {
    const storage_ptr writable = share(memory);
    const std::lock_guard lock{mutex_};
    if (std::exchange(published_[memory.buffer], writable.get()) != writable.get()) {
        ++writable->pins;
    }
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
    // Without ALLOC_HOST_PTR, PoCL allocates on first use and aborts if it cannot. With it, a
    // mapping copies nothing.
    const cl_mem_flags flags =
        CL_MEM_READ_WRITE | (device_.info.shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0);
    auto memory = std::make_unique<storage>();
    memory->usage.reads.reserve(4);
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
