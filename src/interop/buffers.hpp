// Views of buffers that other code made.
#pragma once

#include <kiln/detail/foreign.hpp>

#include "plan/context_state.hpp"

namespace kiln::detail {

/// Whether the strides of `where` span few enough bytes for 64-bit arithmetic.
bool is_addressable(const layout& where) noexcept;

/// A view of `where` in `buffer`. Sub-buffers become parts of their parent's storage, so that
/// statements see where they overlap. Throws `value_error` if an element would lie outside.
view_data view_in_buffer(const char* operation, context_state& context,
                         const foreign_buffer& buffer, layout where);

} // namespace kiln::detail
