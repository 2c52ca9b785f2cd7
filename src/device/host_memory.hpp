// Pinned host memory, which a device reaches without a copy by the driver.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device/native.hpp"

namespace kiln::detail::runtime {

class context;

/// OpenCL has no call that pins memory, but drivers pin a host buffer while it is mapped.
class pinned_block {
public:
    pinned_block(_cl_context* context, native_queue queue, std::size_t size);
    pinned_block(const pinned_block&) = delete;
    pinned_block& operator=(const pinned_block&) = delete;
    ~pinned_block();

    [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

private:
    native_queue queue_;
    native_buffer buffer_;
    std::span<std::byte> bytes_;
};

/// The pinned memory that one context's transfers pass through. Any thread may use it.
class host_memory {
public:
    static constexpr std::size_t chunk_bytes = 2 << 20;

    /// What one thread stages through: a queue of its own, and room for two chunks.
    struct relay {
        native_queue queue;
        std::shared_ptr<pinned_block> room;
    };

    explicit host_memory(context& owner) noexcept : owner_{owner} {}

    /// A queue that holds no long work, for mapping.
    native_queue idle_queue();

    std::shared_ptr<pinned_block> pin(std::size_t size);
    /// The block that holds `address`, whichever context pinned it, or null.
    static std::shared_ptr<pinned_block> find(const std::byte* address);

    relay borrow_relay();
    void give_back(relay spare);

    /// A bounce buffer: pinned memory that a whole transfer of `size` bytes passes through. It is
    /// returned when the pointer dies. Null if it would not be quicker, if too much is lent, or if
    /// there is no room.
    std::shared_ptr<std::byte> borrow_bounce(std::size_t size);

    /// Releases the spare relays and bounce buffers.
    void clear() noexcept;

private:
    struct bounce_shelf {
        std::mutex mutex;
        std::multimap<std::size_t, std::unique_ptr<pinned_block>> spare; ///< By size.
        std::size_t bytes = 0;                                           ///< Lent or spare.
    };

    context& owner_;
    std::mutex mutex_;
    native_queue idle_queue_;
    std::vector<relay> relays_;
    std::shared_ptr<bounce_shelf> bounces_ = std::make_shared<bounce_shelf>();
};

} // namespace kiln::detail::runtime
