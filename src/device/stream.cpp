#include "device/stream.hpp"

#include <algorithm>
#include <utility>

#include "device/deferral.hpp"
#include "device/scheduler.hpp"
#include "device/transfers.hpp"

namespace kiln::detail::runtime {

stream_state::stream_state(scheduler& owner, std::string name, int width)
    : owner_{owner}, name_{std::move(name)}, queues_{owner.open_queues(name_, width)} {}

stream_state::~stream_state() { owner_.close_queues(queues_); }

void stream_state::submit(const command& next) {
    std::array<argument, 2> room;
    if (active_deferral != nullptr) {
        active_deferral->take(owner_.owner(), next);
    } else {
        issue(next, touched_by(next, room));
    }
}

void stream_state::issue(const command& next, std::span<const argument> touched) {
    const auto* const write = std::get_if<write_command>(&next);
    if (write != nullptr && write->bytes.size() > command_queue::largest_staged_write) {
        write_now(*this, *write->target, write->bytes);
    } else {
        owner_.submit(queues_, next, touched);
    }
}

void stream_state::launch(kernel& entry, std::span<const argument> arguments,
                          const work_range& range) {
    const auto log = std::ranges::find_if(arguments, &argument::is_fault_log);
    const int faults_at = log != arguments.end() ? static_cast<int>(log - arguments.begin()) : -1;
    submit(launch_command{&entry, arguments, range, 0, faults_at});
}

void stream_state::write_in_pieces(const storage& target, std::span<const std::byte> bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += command_queue::largest_staged_write) {
        const std::size_t size = std::min(bytes.size() - done, command_queue::largest_staged_write);
        submit(write_command{&target, bytes.subspan(done, size), done});
    }
}

void stream_state::read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes) {
    settle_deferred("reading on the host");
    read_now(*this, source, offset, bytes);
}

void stream_state::finish() { owner_.finish(queues_); }

} // namespace kiln::detail::runtime
