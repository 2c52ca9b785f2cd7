// Keeps released buffers for reuse: making one costs several times as much as using it.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "runtime/device.hpp"
#include "runtime/storage.hpp"

namespace kiln::detail::runtime {

/// A buffer may be handed out again while earlier commands still use it, which is safe because
/// the context's queue runs in order.
class pool {
public:
    pool(_cl_context* context, const device& properties) : context_{context}, device_{properties} {}
    pool(const pool&) = delete;
    pool& operator=(const pool&) = delete;
    ~pool() { clear(); }

    /// A buffer of at least `bytes`, or null if the device has no room for it.
    storage* take(std::uint64_t bytes);
    void give_back(storage* memory) noexcept;

    /// Releases every spare buffer.
    void clear() noexcept;

    [[nodiscard]] std::uint64_t bytes_in_use() const;

private:
    /// The spare buffers of one capacity.
    struct shelf {
        storage* top = nullptr;
        std::uint64_t last_used = 0;
    };

    void shrink_to(std::uint64_t spare_bytes) noexcept;
    storage* create(std::uint64_t capacity);

    _cl_context* context_;
    const device& device_;

    mutable std::mutex mutex_;
    std::array<shelf, 512> shelves_{};
    std::uint64_t used_bytes_ = 0;
    std::uint64_t peak_bytes_ = 0;
    std::uint64_t spare_bytes_ = 0;
    std::uint64_t clock_ = 0;
};

} // namespace kiln::detail::runtime
