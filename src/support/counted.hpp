// Counts of references that a list without a reference of its own can lead to.
#pragma once

#include <atomic>

namespace kiln::detail {

/// Adds a reference, unless the last one has gone.
inline bool add_unless_zero(std::atomic<int>& references) noexcept {
    int count = references.load();
    while (count > 0 && !references.compare_exchange_weak(count, count + 1)) {
    }
    return count > 0;
}

} // namespace kiln::detail
