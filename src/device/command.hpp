// What a queue can be asked to do without waiting, as plain data.
#pragma once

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

/// How data flows through a launch that runs many statements.
struct dataflow {
    /// Bit `i` of each set stands for buffer `i`.
    struct statement {
        std::uint32_t reads;
        std::uint32_t writes;
        std::uint32_t overwrites; ///< Those of `writes` that it overwrites whole.
        bool checks_indices;
        /// User code might never end if it ran on the values that failed work left behind.
        bool calls_user_code;
    };

    std::span<const storage* const> buffers;
    std::span<const statement> statements;
};

/// For a launch whose statements an earlier one has accounted for.
inline constexpr dataflow no_dataflow;

struct launch_command {
    kernel* entry;
    std::span<const argument> arguments;
    work_range range;
    /// The bytes that it reads and writes, for the profiler; 0 stands for all of its buffers.
    std::uint64_t traffic = 0;
    /// The first of the two arguments through which it reaches its `ir::queue_buffer`, or -1.
    int faults_at = -1;
    /// If this is null, everything that the launch writes depends on everything that it reads.
    const dataflow* flows = nullptr;
    /// It checks no index, although a grid takes that buffer for its counters.
    bool is_faultless = false;

    [[nodiscard]] bool may_fault() const noexcept { return faults_at >= 0 && !is_faultless; }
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

/// The storage that `next` uses. The result may point into `room`.
std::span<const argument> touched_by(const command& next, std::array<argument, 2>& room) noexcept;

/// A command that owns its values, and keeps its storage and its program alive.
class stored_command {
public:
    explicit stored_command(const command& original);
    stored_command(const stored_command& other);
    stored_command(stored_command&& other) noexcept = default;
    stored_command& operator=(const stored_command&) = delete;
    stored_command& operator=(stored_command&&) = delete;
    ~stored_command() = default;

    /// Leaves only the first `count` statements in a launch's dataflow.
    void shorten_dataflow(std::size_t count) noexcept;

    [[nodiscard]] command& get() noexcept { return command_; }
    [[nodiscard]] const command& get() const noexcept { return command_; }
    /// A launch's arguments, or the storage that another command uses. The caller may change the
    /// values, but not the buffers.
    [[nodiscard]] std::span<argument> arguments() noexcept { return arguments_; }
    [[nodiscard]] std::span<const argument> arguments() const noexcept { return arguments_; }

private:
    struct owned_dataflow {
        std::vector<const storage*> buffers;
        std::vector<dataflow::statement> statements;
        dataflow used{buffers, statements};
    };

    // Storage keeps its context alive, which must outlast the program.
    std::vector<storage_ptr> memory_;
    std::shared_ptr<const program> program_;
    std::vector<argument> arguments_;
    std::vector<node_ptr> live_;
    std::vector<std::byte> bytes_;
    std::unique_ptr<foreign_work> work_;
    std::unique_ptr<owned_dataflow> flows_;
    command command_;
};

} // namespace kiln::detail::runtime
