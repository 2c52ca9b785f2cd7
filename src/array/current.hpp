// Which context new arrays go to.
#pragma once

#include <kiln/detail/operand.hpp>

#include "plan/context_state.hpp"

namespace kiln::detail {

/// Reaches the private parts of `context`.
struct context_access {
    /// This thread's current context.
    static const context& current();
    static context_state& state_of(const context& source) noexcept { return *source.state_; }
    /// Another handle on `state`.
    static context handle_of(context_state& state) { return {std::in_place, state.shared()}; }
    /// A new context that shares a queue with foreign code, as device/context.hpp describes.
    static context on_queue(_cl_command_queue* theirs, const context_options& options);
};

/// `preferred`, or this thread's current context if that is null.
context_state& context_or_current(context_state* preferred = nullptr);

/// A new array's data, uninitialised.
view_data allocate_array(const char* operation, context_state& context, dtype type,
                         const shape& extents);

} // namespace kiln::detail
