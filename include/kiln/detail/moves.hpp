// Moving storage between arrays, which a recording has to know about.
#pragma once

#include <utility>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// Whether this thread is inside `record`.
inline constinit thread_local bool is_recording = false;

void move_while_recording(view_data& target, view_data& source, bool is_new) noexcept;
void swap_while_recording(view_data& first, view_data& second) noexcept;

/// `is_new` says that `target` is being constructed.
inline void move_storage(view_data& target, view_data& source, bool is_new) noexcept {
    if (is_recording) {
        move_while_recording(target, source, is_new);
    } else {
        target = std::exchange(source, {});
    }
}

inline void swap_storage(view_data& first, view_data& second) noexcept {
    if (is_recording) {
        swap_while_recording(first, second);
    } else {
        std::swap(first, second);
    }
}

} // namespace kiln::detail
