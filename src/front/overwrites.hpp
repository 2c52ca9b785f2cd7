// The log topic `overwrites`: finds a stored expression that is evaluated after an operand changed.
#pragma once

#include <atomic>
#include <cstdint>

#include "front/node.hpp"
#include "ir/statement.hpp"

namespace kiln::detail {

/// Stays 0 until a context starts with the topic on, and from then on counts writes.
inline constinit std::atomic<std::uint64_t> overwrite_clock{0};

inline bool watches_overwrites() noexcept {
    return overwrite_clock.load(std::memory_order_relaxed) != 0;
}

void watch_overwrites_if_asked();

/// To be called by whatever writes to an array that the user has.
void note_write(const view_data& target, dtype type);

/// Warns if elements that `root` reads were written after it was made. `work` holds it, flattened.
void warn_if_overwritten(node& root, const ir::statement& work);

} // namespace kiln::detail
