#include "device/launch_history.hpp"

#include <algorithm>

#include "device/command.hpp"
#include "device/command_queue.hpp"

namespace kiln::detail::runtime {

void launch_history::order(command_queue& chosen, std::span<command_queue* const> all,
                           const work_range& range) {
    const auto bit_of = [](const command_queue& one) {
        return std::uint64_t{1} << one.index() % 64;
    };
    const std::size_t width = std::ranges::max(range.global);
    // A launch that the driver refused never took its position.
    const bool was_refused =
        first_widest_.where != nullptr && first_widest_.position > first_widest_.where->enqueued();
    if (width > width_ || range.local != group_ || was_refused) {
        for (command_queue* const other : all) {
            if ((queues_ & bit_of(*other)) != 0) {
                chosen.wait_for({other, other->enqueued()}, false);
            }
        }
        has_widened_ = queues_ != 0;
        group_ = range.local;
        width_ = width;
        first_widest_ = {&chosen, chosen.enqueued() + 1};
    } else if (has_widened_ || width < width_) {
        chosen.wait_for(first_widest_, false);
    }
    queues_ |= bit_of(chosen);
}

} // namespace kiln::detail::runtime
