// What an array, a view or a named expression refers to. All that refer to one array form a ring,
// so that the array can move to other storage, or get its first, without any of them noticing.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "array/graph_copier.hpp"
#include "array/node.hpp"
#include "device/deferral.hpp"

namespace kiln::detail {

/// What it takes to write to an element, which keeps its value until then.
enum class element_rule : std::uint8_t {
    none,          ///< It is no element.
    by_type,       ///< Its C++ type tells a name from a `view<T>` parameter that is bound to it.
    needs_no_name, ///< It is a plain `view<T>`, and so must be a temporary.
    never,         ///< It is a view of an element that has a name.
};

struct view_state {
    std::atomic<int> references{0};
    view_data data;              ///< It has no memory while it is lazy.
    dtype type = dtype::boolean; ///< Set where there is a `value`.
    birth born{};                ///< That of its array.

    /// Whether `value` stands in for `data`. Only then do the next four need the graph lock.
    std::atomic<bool> has_value{false};
    node_ptr value;       ///< Of an element, or of a lazy expression or a view of one.
    bool is_lazy = false; ///< Its array has not been evaluated yet.
    view_ref whole;       ///< Of a lazy view: the expression itself.
    element_rule element = element_rule::none;

    view_state* next = this;
    view_state* previous = this;
    view_state* next_spare = nullptr;
};

/// That of a default array.
const view_data& no_data() noexcept;

inline const view_data& data_in(const view_state* state) noexcept {
    return state != nullptr ? state->data : no_data();
}

/// Whether `data` is all that there is to it.
inline bool is_plain(const view_state* state) noexcept {
    return state != nullptr && !state->has_value.load(std::memory_order_acquire);
}

void note_other_thread(const view_state& state) noexcept;

/// To be called before a state's storage is used without the graph lock. Only the thread that made
/// an array moves it, and only until another thread has used it.
inline view_state* noted(view_state* state) noexcept {
    if (state != nullptr && !state->born.is_here()) [[unlikely]] {
        note_other_thread(*state);
    }
    return state;
}

/// An expression gets its state on demand. That of a default array is null.
view_state* state_of(const operand_ref& source);

/// A state for `value`, which is not evaluated yet.
view_ref hold_lazily(node_ptr value, const birth& born);

/// A plain view of the same array as `member`, which must be evaluated.
view_ref view_in_ring(view_state& member, const layout& where);
/// A new view of `source` at `where`. `value` is its graph, if `source` has one.
view_ref add_view(view_state* source, const layout& where, node_ptr value);
/// Makes the new `state` keep the value that it has now.
void make_element(view_state& state, dtype type, element_rule rule);
/// Makes the element that `source` refers to a live view, if it is a temporary.
void enliven_temporary(const operand_ref& source);

/// Evaluates the expression that `state` is, or is a view of, unless that has been done. It gives
/// the loads that have taken the place of the lazy graphs.
std::vector<substitution> materialize(view_state* state);

[[noreturn]] void refuse_named_element(const char* operation);

/// The state that `target` writes to, materialized. Throws `value_error` if it is a named element.
view_state* open_for_writing(const char* operation, const operand_ref& target,
                             std::vector<substitution>& changes);

/// Whether nothing but its views could tell `memory` from new storage.
bool can_move(const storage* memory) noexcept;
/// The same, for a `target` that must be all of its array.
bool can_move(const view_data& target, dtype type) noexcept;
/// Makes the plain `state` a view of all that `other` is, or of nothing if that is null.
void take_place_of(view_state& state, view_state* other) noexcept;
/// Gives `state`, and all that refer to its array, other storage with the same layout.
void relocate(view_state& state, storage_ptr memory) noexcept;

/// Moves an array to new storage, which a statement is about to write. Unless that `finish`es, the
/// array goes back.
class array_move {
public:
    array_move() = default;
    array_move(array_move&&) noexcept = default;
    array_move& operator=(array_move&&) = delete;
    ~array_move() {
        if (old_) {
            relocate(*state_, std::move(old_));
        }
    }

    /// False, with nothing moved, if another thread has come to use the array.
    bool start(view_state& state, dtype type, storage_ptr fresh);
    /// To be called once the statement has been submitted.
    void finish() {
        if (old_) {
            const storage_ptr old = std::exchange(old_, {});
            if (runtime::active_deferral != nullptr) {
                runtime::active_deferral->note_move(*old, *state_->data.memory);
            }
        }
    }
    /// Null unless it has started.
    [[nodiscard]] storage* memory() const noexcept {
        return old_ ? state_->data.memory.get() : nullptr;
    }

private:
    view_state* state_ = nullptr;
    storage_ptr old_;
};

} // namespace kiln::detail
