#include "device/host_memory.hpp"

#include <bit>
#include <functional>
#include <utility>

#include <kiln/error.hpp>

#include "device/event.hpp"
#include "device/lifetime.hpp"
#include "device/opencl.hpp"
#include "device/shortage.hpp"
#include "support/text.hpp"

namespace kiln::detail::runtime {

namespace {

struct block_list {
    std::mutex mutex;
    std::map<const std::byte*, std::weak_ptr<pinned_block>> by_address;
};

/// Process-wide, because a transfer must keep another context's block alive too. Never destroyed.
block_list& pinned_blocks() {
    static auto* const only = new block_list;
    return *only;
}

} // namespace

pinned_block::pinned_block(_cl_context* context, native_queue queue, std::size_t size)
    : queue_{std::move(queue)} {
    cl_int status = CL_SUCCESS;
    buffer_ = native_buffer::adopt(
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, nullptr, &status));
    if (status == CL_SUCCESS) {
        void* const first =
            clEnqueueMapBuffer(queue_.get(), buffer_.get(), CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                               0, size, 0, nullptr, nullptr, &status);
        bytes_ = {static_cast<std::byte*>(first), size};
    }
    if (is_out_of_memory(status) || status == CL_OUT_OF_RESOURCES || status == CL_MAP_FAILURE) {
        fail<out_of_memory>("pinning host memory: no room for ", size, " bytes (OpenCL error ",
                            status, ')');
    }
    check("pinning host memory", status);
}

pinned_block::~pinned_block() {
    if (!is_exiting()) {
        // The buffer is released whether or not this fails.
        failure_of([&] { unmap(queue_.get(), buffer_.get(), bytes_.data()); });
    }
}

native_queue host_memory::idle_queue() {
    const std::lock_guard lock{mutex_};
    if (!idle_queue_) {
        idle_queue_ = open_queue(owner_.handle(), owner_.device());
    }
    return idle_queue_;
}

std::shared_ptr<pinned_block> host_memory::pin(std::size_t size) {
    std::shared_ptr<pinned_block> block;
    retry_if_short(owner_, "pinned_buffer", size, [&] {
        block = std::make_shared<pinned_block>(owner_.handle(), idle_queue(), size);
    });
    auto& [mutex, blocks] = pinned_blocks();
    const std::lock_guard lock{mutex};
    std::erase_if(blocks, [](const auto& entry) { return entry.second.expired(); });
    blocks[block->bytes().data()] = block;
    return block;
}

std::shared_ptr<pinned_block> host_memory::find(const std::byte* address) {
    auto& [mutex, blocks] = pinned_blocks();
    const std::lock_guard lock{mutex};
    auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) {
        return nullptr;
    }
    std::shared_ptr<pinned_block> block = (--after)->second.lock();
    return block != nullptr && std::less{}(address, std::to_address(block->bytes().end()))
               ? block
               : nullptr;
}

host_memory::relay host_memory::borrow_relay() {
    if (const std::lock_guard lock{mutex_}; !relays_.empty()) {
        relay spare = std::move(relays_.back());
        relays_.pop_back();
        return spare;
    }
    return {open_queue(owner_.handle(), owner_.device()),
            std::make_shared<pinned_block>(owner_.handle(), idle_queue(), 2 * chunk_bytes)};
}

void host_memory::give_back(relay spare) {
    const std::lock_guard lock{mutex_};
    relays_.push_back(std::move(spare));
}

std::shared_ptr<std::byte> host_memory::borrow_bounce(std::size_t size) {
    constexpr std::size_t least_size = 16 << 10;
    constexpr std::size_t most_bytes = 32 << 20;
    if (size < least_size || size >= 2 * chunk_bytes || owner_.device().info.shares_host_memory) {
        return nullptr;
    }
    const std::size_t capacity = std::bit_ceil(size);
    const native_queue queue = idle_queue();
    const std::lock_guard lock{bounces_->mutex};
    auto found = bounces_->spare.lower_bound(capacity);
    if (found == bounces_->spare.end()) {
        if (bounces_->bytes + capacity > most_bytes) {
            return nullptr;
        }
        try {
            found = bounces_->spare.emplace(
                capacity, std::make_unique<pinned_block>(owner_.handle(), queue, capacity));
        } catch (const out_of_memory&) {
            return nullptr;
        }
        bounces_->bytes += capacity;
    }
    struct loan {
        std::shared_ptr<bounce_shelf> shelf;
        decltype(bounce_shelf::spare)::node_type block;

        ~loan() {
            const std::lock_guard guard{shelf->mutex};
            shelf->spare.insert(std::move(block));
        }
    };
    const auto lent = std::make_shared<loan>();
    lent->shelf = bounces_;
    lent->block = bounces_->spare.extract(found);
    return {lent, lent->block.mapped()->bytes().data()};
}

void host_memory::clear() noexcept {
    const std::scoped_lock lock{mutex_, bounces_->mutex};
    for (const auto& [size, block] : std::exchange(bounces_->spare, {})) {
        bounces_->bytes -= size;
    }
    relays_.clear();
}

} // namespace kiln::detail::runtime
