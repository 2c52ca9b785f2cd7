// A stream as the rest of the library sees it. Any thread may use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/command.hpp"

namespace kiln::detail::runtime {

class scheduler;

/// Commands act as if they ran in the order of their submission to any queue of the context.
/// Offsets and sizes are in bytes.
class stream_state : public std::enable_shared_from_this<stream_state> {
public:
    /// The host waits once it is this many commands ahead of one of the device's queues.
    static constexpr int max_depth = 2048;

    /// Spreads independent commands over `width` of the device's queues. An empty name is made up.
    stream_state(scheduler& owner, std::string name, int width);
    stream_state(const stream_state&) = delete;
    stream_state& operator=(const stream_state&) = delete;
    /// It does not wait: the stream's commands go on running.
    ~stream_state();

    [[nodiscard]] scheduler& owner() const noexcept { return owner_; }
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] std::span<command_queue* const> queues() const noexcept { return queues_; }

    /// Every command comes through here, and goes to this thread's pending list if it has one.
    void submit(const command& next);
    /// Hands a command to the scheduler, with the storage that it uses.
    void issue(const command& next, std::span<const argument> touched);

    void launch(kernel& entry, std::span<const argument> arguments, const work_range& range);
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

    /// The same in pieces that are each copied aside, so that it need not wait.
    void write_in_pieces(const storage& target, std::span<const std::byte> bytes);

    /// Returns once `bytes` are filled.
    void read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes);

    /// Waits for this stream's commands. It reports no failure of an event.
    void finish();

private:
    scheduler& owner_;
    std::string name_;
    std::vector<command_queue*> queues_;
};

/// The stream of this thread's innermost scope that has one, or null.
inline constinit thread_local stream_choice* innermost_stream = nullptr;

} // namespace kiln::detail::runtime
