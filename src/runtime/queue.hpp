// An in-order command queue that any thread may use, with a bounded depth.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/command.hpp"
#include "runtime/pool.hpp"

namespace kiln::detail::runtime {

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

    /// Every command comes through here, and goes to this thread's deferral if it has one.
    void submit(const command& next);

    void launch(kernel& entry, std::span<const argument> arguments, const work_range& range) {
        submit(launch_command{&entry, arguments, range});
    }
    void fill(const storage& target, std::span<const std::byte> pattern, std::uint64_t size) {
        submit(fill_command{&target, pattern, size});
    }
    void copy(const storage& source, const storage& target, const byte_runs& runs) {
        submit(copy_command{&source, &target, runs});
    }
    /// `bytes` may be reused on return. Small writes are copied aside; large ones wait.
    void write(const storage& target, std::span<const std::byte> bytes) {
        submit(write_command{&target, bytes});
    }

    /// Waits.
    void read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes);

    void finish();

private:
    void enqueue(const launch_command& next);
    void enqueue(const fill_command& next);
    void enqueue(const copy_command& next);
    void enqueue(const write_command& next);
    void enqueue(const foreign_command& next);

    class state;
    std::unique_ptr<state> state_;
};

} // namespace kiln::detail::runtime
