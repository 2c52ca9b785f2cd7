// What the distributions share.
#pragma once

#include <kiln/random.hpp>

#include "array/node.hpp"

namespace kiln::detail {

/// Takes a draw, and gives a new array of two uint64: its start and its key.
view_data stream_of_next_draw(const char* operation, const random_state_ptr& state,
                              context_state& context);

/// The numbers below `count` in a random order.
view_data random_order(const char* operation, const random_state_ptr& state, context_state& context,
                       std::int64_t count);

} // namespace kiln::detail
