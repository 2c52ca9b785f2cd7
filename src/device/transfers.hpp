// Moving bytes between storage and the user's memory, by the quickest route.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "device/command_queue.hpp"
#include "device/event.hpp"
#include "device/stream.hpp"

namespace kiln::detail::runtime {

/// Uploads `bytes` and waits. If the stream's commands are held, it keeps a copy of `bytes`
/// instead.
void write_now(stream_state& stream, const storage& target, std::span<const std::byte> bytes);
void read_now(stream_state& stream, const storage& source, std::uint64_t offset,
              std::span<std::byte> bytes);

/// Does not wait. The host memory is used at any time until the event is complete. A download
/// sets `checks`, for `scheduler::verify`.
event_ptr transfer(stream_state& stream, const host_copy& copy, check_ptr& checks);

/// Makes `copy` now, in chunks through pinned memory. Nothing else may be using its storage.
void copy_staged(context& owner, const host_copy& copy, const track_ptr& track);

/// A part of a storage in the host's address space, while this lives.
class mapped_region {
public:
    /// Waits for the work that conflicts with it.
    mapped_region(storage_ptr memory, std::uint64_t offset, std::size_t size, bool for_writing);
    mapped_region(const mapped_region&) = delete;
    mapped_region& operator=(const mapped_region&) = delete;
    ~mapped_region();

    [[nodiscard]] void* data() const noexcept { return data_; }

private:
    storage_ptr memory_;
    native_queue queue_;
    void* data_ = nullptr;
};

} // namespace kiln::detail::runtime
