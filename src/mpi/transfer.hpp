// Moves whole rows between a device and the host, where MPI can reach them. None needs a program.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <kiln/event.hpp>

#include "mpi/replay.hpp"

namespace kiln::detail::sharding {

/// Overwrites the contiguous `target`, which starts where its memory does.
void overwrite(const view_data& target, std::span<const std::byte> bytes);

/// A copy on the device of some of this rank's rows.
row_block copy_of_rows(const shard& store, const range& rows);

/// Room on the host for some rows of a shard, which must outlive it.
class host_rows {
public:
    host_rows(const shard& store, const range& rows);
    host_rows(host_rows&&) noexcept = default;
    /// Waits for a download that is still under way.
    ~host_rows();

    [[nodiscard]] const shard& store() const noexcept { return *store_; }
    [[nodiscard]] std::span<std::byte> bytes() const noexcept { return {bytes_.get(), size_}; }

    /// Starts to fill it from this rank's own rows.
    void start_download();
    /// Waits for the download, if one has started.
    void wait();

    /// Puts the rows in new memory on the shard's device.
    [[nodiscard]] row_block upload_aside() const;

private:
    const shard* store_;
    range rows_;
    std::size_t size_;
    event download_;
    std::unique_ptr<std::byte[]> bytes_; // NOLINT(modernize-avoid-c-arrays): it is not zeroed.
};

} // namespace kiln::detail::sharding
