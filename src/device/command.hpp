// What a queue can be asked to do without waiting, as plain data.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "device/program.hpp"

namespace kiln::detail::runtime {

struct work_range {
    unsigned dimensions;
    std::array<std::size_t, 3> global;
    std::array<std::size_t, 3> local;
};

/// `count` runs of `length` bytes, `pitch` apart in the source.
struct byte_runs {
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t length;
    std::uint64_t count = 1;
    std::uint64_t pitch = 0;
    bool is_packed = false; ///< The copies lie side by side, rather than `pitch` apart.
};

struct launch_command {
    kernel* entry;
    std::span<const argument> arguments;
    work_range range;
    /// The bytes that it reads and writes, for the profiler; 0 stands for all of its buffers.
    std::uint64_t traffic = 0;
};

struct fill_command {
    const storage* target;
    std::span<const std::byte> pattern;
    std::uint64_t size;
};

struct copy_command {
    const storage* source;
    const storage* target;
    byte_runs runs;
};

struct write_command {
    const storage* target;
    std::span<const std::byte> bytes;
    std::uint64_t offset = 0; ///< Must be 0 in a write that is too large to be copied aside.
};

/// Work that another library enqueues. It may run later and many times, so it owns what it needs.
using foreign_work = std::function<void(_cl_command_queue*)>;

struct foreign_command {
    std::span<const argument> buffers; ///< All the storage that it touches.
    const foreign_work* enqueue;
};

/// Borrows all that it refers to.
using command =
    std::variant<launch_command, fill_command, copy_command, write_command, foreign_command>;

/// A command that owns its values, and keeps its storage and its program alive.
class stored_command {
public:
    explicit stored_command(const command& original);

    [[nodiscard]] const command& get() const noexcept { return command_; }
    /// A launch's arguments. Values may be changed, but not buffers.
    [[nodiscard]] std::span<argument> arguments() noexcept { return arguments_; }
    /// One reference for each use.
    [[nodiscard]] std::span<const storage_ptr> memory() const noexcept { return memory_; }

    /// Calls `visit` with the memory of each use, and whether it may be written.
    template <class Visit>
    void for_each_storage(const Visit& visit) const {
        const auto* const copy = std::get_if<copy_command>(&command_);
        for (const storage_ptr& one : memory_) {
            const auto is_output = [&](const argument& given) {
                return given.memory == one.get() && !given.is_read_only;
            };
            visit(one.get(), copy != nullptr ? one.get() == copy->target
                                             : arguments_.empty() ||
                                                   std::ranges::any_of(arguments_, is_output));
        }
    }

private:
    void keep(const storage* memory);
    std::span<const argument> keep(std::span<const argument> arguments);
    std::span<const std::byte> keep(std::span<const std::byte> bytes);

    // Storage keeps its context alive, which must outlast the program.
    std::vector<storage_ptr> memory_;
    std::shared_ptr<const program> program_;
    std::vector<argument> arguments_;
    std::vector<node_ptr> live_;
    std::vector<std::byte> bytes_;
    std::unique_ptr<foreign_work> work_;
    command command_;
};

} // namespace kiln::detail::runtime
