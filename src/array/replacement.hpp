// A graph binds storage and params, so a recording must not replace the storage of an array which
// outlives it, nor the value of a param.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <kiln/detail/operand.hpp>

#include "device/storage.hpp"

namespace kiln::detail {

/// Watches this thread's arrays while it lives. Moves and swaps cannot throw, so they leave an
/// older array as it was where they can, and `check` reports them.
class replacement_watch {
public:
    replacement_watch() noexcept;
    replacement_watch(const replacement_watch&) = delete;
    replacement_watch& operator=(const replacement_watch&) = delete;
    ~replacement_watch();

    /// Throws `value_error` if an older array was moved or swapped, or a param was set.
    void check() const;

    /// Records a copy back to its own storage for each older array that a statement has moved.
    void bring_arrays_back();

    [[nodiscard]] bool is_older(const view_state* state) const noexcept;

    view_ref take(view_ref& source) noexcept;
    bool refuses_move(view_ref& target, const view_ref& source, bool is_in_place) noexcept;
    void swap(view_ref& first, view_ref& second) noexcept;
    void note_move(view_state& state, dtype type);
    void note_replacement(view_state* old, const view_ref& fresh);

    bool saw_param_set = false;

private:
    struct moved_array {
        view_ref state;
        dtype type;
        storage_ptr home;
    };

    void note_offender(const view_ref& older) noexcept;

    replacement_watch* outer_;
    std::uint64_t first_token_;
    std::optional<shape> offender_;
    /// The older array that was last moved from, as it was, since `std::swap` comes back to it.
    const view_ref* emptied_ = nullptr;
    view_ref contents_;
    std::vector<moved_array> moved_;
    /// The states that have taken the place of older arrays', and what each goes back to.
    std::vector<std::pair<view_ref, view_ref>> replaced_;
};

void note_param_was_set() noexcept;

// The rest do nothing outside a recording.

bool is_older_than_recording(const view_state* state) noexcept;

/// Whether a move assignment must leave both arrays alone, because no replay could repeat it.
bool refuses_move(view_ref& target, const view_ref& source, bool is_in_place) noexcept;

/// To be called before a statement moves an array to other storage.
void note_move(view_state& state, dtype type);

/// To be called before `fresh` takes the place of an array's state, which may be null. If the
/// statement is only inspected, `fresh` becomes the old array again afterwards.
void note_replacement(view_state* old, const view_ref& fresh);

/// Throws `value_error` if a recording forbids giving `target` new storage, of shape `wanted`.
void check_replaceable(const view_state* target, const shape& wanted);

} // namespace kiln::detail
