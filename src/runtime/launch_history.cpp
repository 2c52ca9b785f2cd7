#include "runtime/launch_history.hpp"

#include <algorithm>

#include "runtime/command.hpp"
#include "runtime/lane.hpp"

namespace kiln::detail::runtime {

void launch_history::order(lane& chosen, const work_range& range) {
    const stamp own{&chosen, chosen.enqueued() + 1};
    const auto wait = [&](const stamp& other) {
        // One that the driver refused never took its position.
        if (other.position <= other.where->enqueued()) {
            chosen.wait_for(other, false);
        }
    };
    auto known = std::ranges::find(records_, range.local, &record::group);
    if (known == records_.end()) {
        known = records_.insert(known, {range.local});
    }
    const std::size_t width = std::ranges::max(range.global);
    if (width > known->width) {
        known->before_widest = known->latest;
        known->width = width;
        known->first_widest = own;
    }
    if (width < known->width) {
        wait(known->first_widest);
    } else {
        std::ranges::for_each(known->before_widest, wait);
    }
    merge(known->latest, own);
}

} // namespace kiln::detail::runtime
