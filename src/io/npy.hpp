// Arrays to and from the bytes of a .npy file, a block at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kiln/files.hpp>

#include "array/node.hpp"
#include "device/storage.hpp"
#include "io/file.hpp"
#include "io/npy_header.hpp"

namespace kiln::detail::io {

/// The most that a load or a save holds on the host at once.
inline constexpr std::int64_t block_bytes = 4 << 20;

/// Cuts a shape into boxes of at most `block_bytes` that follow each other in C order.
class block_walker {
public:
    block_walker(const shape& extents, dtype type);

    [[nodiscard]] bool is_done() const noexcept { return done_ == count_; }
    axis_map next();

private:
    shape extents_;
    std::int64_t limit_; ///< In elements, as are the others.
    std::int64_t count_;
    std::int64_t done_ = 0;
};

npy_header read_header(byte_source& source);
npy_info read_info(byte_source& source);

/// A new array of `type` in the current context.
view_data read_array(byte_source& source, dtype type);

/// Gives the bytes of the .npy file of a value. They all show the arrays as they were at one
/// moment, whatever other threads write meanwhile.
class npy_encoder {
public:
    explicit npy_encoder(node_ptr value);

    /// The size of the whole file, in bytes.
    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    /// The next bytes, which last until the next call. The first call gives just the header, and
    /// the span is empty at the end.
    std::span<const std::byte> next();

private:
    void freeze();

    node_ptr value_;
    /// The last writes to the arrays of a value that there was no room to freeze.
    std::vector<std::pair<const storage*, runtime::stamp>> watched_;
    std::string header_;
    std::uint64_t size_;
    block_walker blocks_;
    bool gave_header_ = false;
    std::vector<std::byte> block_;
};

} // namespace kiln::detail::io
