#include "runtime/queue.hpp"

#include <utility>

#include "runtime/deferral.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/transfers.hpp"

namespace kiln::detail::runtime {

queue::queue(scheduler& owner, std::string name, int width)
    : owner_{owner}, name_{std::move(name)}, lanes_{owner.open_lanes(name_, width)} {}

queue::~queue() { owner_.close_lanes(lanes_); }

void queue::submit(const command& next) {
    if (active_deferral != nullptr && active_deferral->take(next)) {
        return;
    }
    const auto* const write = std::get_if<write_command>(&next);
    if (write != nullptr && write->bytes.size() > lane::largest_staged_write) {
        write_now(*this, *write->target, write->bytes);
    } else {
        owner_.submit(lanes_, next);
    }
}

void queue::write_in_pieces(const storage& target, std::span<const std::byte> bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += lane::largest_staged_write) {
        const std::size_t size = std::min(bytes.size() - done, lane::largest_staged_write);
        submit(write_command{&target, bytes.subspan(done, size), done});
    }
}

void queue::read(const storage& source, std::uint64_t offset, std::span<std::byte> bytes) {
    settle_deferred("reading on the host");
    read_now(*this, source, offset, bytes);
}

void queue::finish() { owner_.finish(lanes_); }

} // namespace kiln::detail::runtime
