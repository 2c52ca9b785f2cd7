#include "runtime/launch_history.hpp"

#include <algorithm>

#include "runtime/command.hpp"
#include "runtime/lane.hpp"

namespace kiln::detail::runtime {

void launch_history::order(lane& chosen, std::span<lane* const> all, const work_range& range) {
    const auto bit_of = [](const lane& one) { return std::uint64_t{1} << one.index() % 64; };
    const std::size_t width = std::ranges::max(range.global);
    // A launch that the driver refused never took its position.
    const bool was_refused =
        first_widest_.where != nullptr && first_widest_.position > first_widest_.where->enqueued();
    if (width > width_ || range.local != group_ || was_refused) {
        for (lane* const other : all) {
            if ((lanes_ & bit_of(*other)) != 0) {
                chosen.wait_for({other, other->enqueued()}, false);
            }
        }
        has_widened_ = lanes_ != 0;
        group_ = range.local;
        width_ = width;
        first_widest_ = {&chosen, chosen.enqueued() + 1};
    } else if (has_widened_ || width < width_) {
        chosen.wait_for(first_widest_, false);
    }
    lanes_ |= bit_of(chosen);
}

} // namespace kiln::detail::runtime
