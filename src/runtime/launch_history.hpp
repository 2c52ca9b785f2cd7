// Keeps a kernel's first launch on a wider grid from running beside its narrower ones.
//
// PoCL loads a kernel's code again for each grid that is wider than all before it. It counts the
// users of each copy, but takes every finished launch off the count of the latest copy, and aborts
// when that count is already zero.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "runtime/storage.hpp"

namespace kiln::detail::runtime {

struct work_range;

/// Guarded by the scheduler's lock.
class launch_history {
public:
    /// Makes the next command of `chosen`, a launch over `range`, wait where it has to.
    void order(lane& chosen, const work_range& range);

private:
    struct record {
        std::array<std::size_t, 3> group;
        std::size_t width = 0; ///< The greatest so far.
        stamp first_widest{};
        std::vector<stamp> before_widest{}; ///< The last on each lane, as in `latest`.
        std::vector<stamp> latest{};
    };

    std::vector<record> records_;
};

} // namespace kiln::detail::runtime
