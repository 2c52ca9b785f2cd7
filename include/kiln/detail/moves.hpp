// Moving storage between arrays, which views, graphs and recordings have to know about.
#pragma once

#include <utility>

#include <kiln/detail/operand.hpp>

namespace kiln::detail {

/// Whether this thread is inside `record`.
inline constinit thread_local bool is_recording = false;

view_ref take_while_recording(view_ref& source) noexcept;
void swap_while_recording(view_ref& first, view_ref& second) noexcept;

/// Moves the storage out of `source`, for the move constructor of an array.
inline view_ref take_storage(view_ref& source) noexcept {
    return is_recording ? take_while_recording(source) : std::move(source);
}

/// Gives `target` the storage of `source`, which is left empty. If the shapes are equal, and a
/// view, a graph or other code uses the target's storage, it copies the elements into that instead.
void move_assign(view_ref& target, view_ref& source, dtype type);
/// The same for a named expression.
void move_assign(operand_ref target, view_ref& source);

inline void swap_storage(view_ref& first, view_ref& second) noexcept {
    if (is_recording) {
        swap_while_recording(first, second);
    } else {
        std::swap(first, second);
    }
}

} // namespace kiln::detail
