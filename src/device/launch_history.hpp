// Keeps a kernel's first launch on a wider grid from running beside its narrower ones.
//
// PoCL loads a kernel's code again for each grid that is wider than all before it. It counts the
// users of each copy, but takes every finished launch off the count of the latest copy, and aborts
// when that count is already zero.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "device/storage.hpp"

namespace kiln::detail::runtime {

struct work_range;

/// Guarded by the scheduler's lock. It allocates nothing, so that a prepared graph need not.
class launch_history {
public:
    /// Makes the next command of `chosen`, a launch over `range`, wait where it has to.
    void order(command_queue& chosen, std::span<command_queue* const> all, const work_range& range);

private:
    std::array<std::size_t, 3> group_{};
    std::size_t width_ = 0; ///< The greatest since the group's size last changed.
    stamp first_widest_;
    bool has_widened_ = false;
    std::uint64_t queues_ = 0; ///< A bit for each that has launched it, by its index modulo 64.
};

} // namespace kiln::detail::runtime
