// Keeps released buffers for reuse: making one costs several times as much as using it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "device/device.hpp"
#include "device/storage.hpp"

namespace kiln::detail::runtime {

/// A buffer may be handed out again while earlier commands still use it. It keeps its `usage`, so
/// the scheduler orders its next user after them.
class pool {
public:
    pool(_cl_context* handle, const device& properties) : context_{handle}, device_{properties} {}
    pool(const pool&) = delete;
    pool& operator=(const pool&) = delete;
    ~pool() { clear(); }

    /// A buffer of at least `bytes`, or null if the device has no room for it. It avoids one that
    /// would make `user` wait for another queue. A null `user` stands for any queue.
    storage* take(std::uint64_t bytes, const command_queue* user);
    void give_back(storage* memory) noexcept;

    /// Storage, with one reference, for a buffer of foreign code. While that storage lives, the
    /// same buffer gives it again, and `owner` is not used.
    storage* adopt(_cl_mem* buffer, std::shared_ptr<context> owner);
    /// Lets `adopt` find `memory`, which is pinned from now on, and never handed out again.
    void publish(const storage& memory);

    /// Releases every spare buffer.
    void clear() noexcept;

    [[nodiscard]] std::uint64_t bytes_in_use() const;

private:
    /// The spare buffers of one capacity.
    struct shelf {
        storage* top = nullptr;
        std::uint64_t last_used = 0;
    };

    static storage** choose_spare(shelf& spares, const command_queue* user, bool may_grow) noexcept;
    void shrink_to(std::uint64_t spare_bytes) noexcept;
    storage* create(std::uint64_t capacity);

    _cl_context* context_;
    const device& device_;

    mutable std::mutex mutex_;
    std::array<shelf, 512> shelves_{};
    std::unordered_map<_cl_mem*, storage*> published_;
    std::uint64_t used_bytes_ = 0;
    std::uint64_t peak_bytes_ = 0;
    std::uint64_t spare_bytes_ = 0;
    std::uint64_t clock_ = 0;
};

} // namespace kiln::detail::runtime
