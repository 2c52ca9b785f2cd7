// Counts of references that threads share.
#pragma once

#include <atomic>

#include "support/solo.hpp"

namespace kiln::detail {

/// Adds `change` to the count, and returns the new count.
[[gnu::always_inline]] inline int add_references(std::atomic<int>& references,
                                                 int change) noexcept {
    if (!solo::try_enter()) {
        return references.fetch_add(change, std::memory_order_acq_rel) + change;
    }
    const int count = references.load(std::memory_order_relaxed) + change;
    references.store(count, std::memory_order_relaxed);
    solo::leave();
    return count;
}

/// Adds a reference and returns true, unless the count has reached 0. That can happen to an object
/// that was found through a list which does not own it.
inline bool add_unless_zero(std::atomic<int>& references) noexcept {
    const bool is_solo = solo::try_enter();
    int count = references.load();
    while (count > 0 && !references.compare_exchange_weak(count, count + 1)) {
    }
    if (is_solo) {
        solo::leave();
    }
    return count > 0;
}

} // namespace kiln::detail
