// A graph binds storage and params, so a recording must not replace the storage of an array which
// outlives it, nor the value of a param.
#pragma once

#include <cstdint>
#include <optional>

#include <kiln/detail/operand.hpp>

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

    [[nodiscard]] bool is_older(const view_data& data) const noexcept {
        return data.memory && data.token < first_token_;
    }

    void move(view_data& target, view_data& source, bool is_new) noexcept;
    void swap(view_data& first, view_data& second) noexcept;

    bool saw_param_set = false;

private:
    replacement_watch* outer_;
    std::uint64_t first_token_;
    std::optional<shape> offender_;
    /// The older array that was last moved from, as it was, since `std::swap` comes back to it.
    const view_data* emptied_ = nullptr;
    view_data contents_;
};

void note_param_was_set() noexcept;

/// Throws `value_error` if a recording forbids giving `target` new storage, of shape `wanted`.
void check_replaceable(const view_data& target, const shape& wanted);

} // namespace kiln::detail
