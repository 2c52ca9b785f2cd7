// An in-order command queue that any thread may use, with a bounded depth.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/pool.hpp"
#include "runtime/program.hpp"

namespace kiln::detail::runtime {

struct work_range {
    unsigned dimensions;
    const std::array<std::size_t, 3>& global;
    const std::array<std::size_t, 3>& local;
};

/// `count` runs of `length` bytes, `pitch` apart in both buffers.
struct byte_runs {
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t length;
    std::uint64_t count = 1;
    std::uint64_t pitch = 0;
};

/// Offsets and sizes are in bytes.
class queue {
public:
    /// The host waits once it is this many commands ahead of the device.
    static constexpr int max_depth = 2048;

    /// `spares` is emptied if the device runs out of memory.
    queue(_cl_context* context, const device& target, pool& spares);
    queue(const queue&) = delete;
    queue& operator=(const queue&) = delete;
    ~queue();

    void launch(kernel& entry, std::span<const argument> arguments, const work_range& range);
    void fill(const storage& target, std::span<const std::byte> pattern, std::uint64_t size);
    void copy(const storage& source, const storage& target, const byte_runs& runs);

    /// `bytes` may be reused on return. Small writes are copied aside; large ones wait.
    void write(const storage& target, std::span<const std::byte> bytes);
    /// Waits.
    void read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes);

    void finish();

private:
    class state;
    std::unique_ptr<state> state_;
};

} // namespace kiln::detail::runtime
