#include "array/birth.hpp"

#include <atomic>

#include <kiln/detail/moves.hpp>

namespace kiln::detail {

std::uint64_t skip_to_newest_token() noexcept {
    static std::atomic<std::uint64_t> next_block{tokens_in_block};
    next_token = next_block.fetch_add(tokens_in_block, std::memory_order_relaxed);
    return next_token++;
}

bypassing_deferral::bypassing_deferral() noexcept
    : was_recording_{std::exchange(is_recording, false)} {}

bypassing_deferral::~bypassing_deferral() { is_recording = was_recording_; }

} // namespace kiln::detail
