#include "array/replacement.hpp"

#include <algorithm>
#include <utility>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/staging.hpp"
#include "array/view_state.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constinit thread_local replacement_watch* innermost = nullptr;

} // namespace

replacement_watch::replacement_watch() noexcept
    : outer_{std::exchange(innermost, this)}, first_token_{skip_to_newest_token()} {
    is_recording = true;
}

replacement_watch::~replacement_watch() {
    for (moved_array& one : moved_) {
        relocate(*one.state, std::move(one.home));
    }
    for (const auto& [fresh, old] : replaced_) {
        take_place_of(*fresh, old.get());
    }
    innermost = outer_;
    is_recording = outer_ != nullptr;
}

void replacement_watch::check() const {
    if (saw_param_set) {
        fail<value_error>("record: a param was set, which a replay cannot repeat; set it before "
                          "graph::run, or use a plain scalar");
    }
    // What is only inspected is never replayed, so a refused move does no harm there.
    if (offender_ && !is_inspecting) {
        fail<value_error>("record: an array of shape ", *offender_,
                          " that is older than the recording was moved or swapped, which a replay "
                          "cannot repeat; write into it instead, as in a[\"...\"] = b, or record a "
                          "step from a to b and another from b to a");
    }
}

void replacement_watch::bring_arrays_back() {
    for (const moved_array& one : moved_) {
        const view_data home{one.home, one.state->data.layout};
        assign(std::array{destination{one.type, &home, nullptr}},
               std::array{operand_of(one.state->data, one.type)});
    }
}

bool replacement_watch::is_older(const view_state* state) const noexcept {
    return state != nullptr && state->data.memory && state->born.token < first_token_;
}

void replacement_watch::note_offender(const view_ref& older) noexcept {
    offender_ = offender_.value_or(shape_of(older));
}

view_ref replacement_watch::take(view_ref& source) noexcept {
    // The source of a construction may be about to die, as when a vector grows.
    if (is_older(source.get())) {
        if (is_inspecting) {
            return source; // Nothing will be written, so the two can share it.
        }
        note_offender(source);
        emptied_ = &source;
        contents_ = source;
    }
    return std::move(source);
}

bool replacement_watch::refuses_move(view_ref& target, const view_ref& source,
                                     bool is_in_place) noexcept {
    if (&target == emptied_ && !target) {
        target = std::move(contents_);
        emptied_ = nullptr;
        return true;
    }
    if (is_older(source.get()) || (is_older(target.get()) && !is_in_place)) {
        note_offender(is_older(source.get()) ? source : target);
        return true;
    }
    return false;
}

void replacement_watch::swap(view_ref& first, view_ref& second) noexcept {
    if (is_older(first.get()) || is_older(second.get())) {
        note_offender(is_older(first.get()) ? first : second);
    } else {
        std::swap(first, second);
    }
}

void replacement_watch::note_move(view_state& state, dtype type) {
    if (is_older(&state) && std::ranges::none_of(moved_, [&](const moved_array& one) {
            return one.state->data.memory.get() == state.data.memory.get();
        })) {
        // It gets a view of its own, so that the array may die meanwhile.
        moved_.push_back({add_view(&state, state.data.layout, {}), type, state.data.memory});
    }
}

void replacement_watch::note_replacement(view_state* old, const view_ref& fresh) {
    const auto earlier =
        std::ranges::find(replaced_, old, [](const auto& one) { return one.first.get(); });
    if (earlier != replaced_.end()) {
        earlier->first = fresh;
    } else if (old == nullptr || old->born.token < first_token_) {
        replaced_.emplace_back(fresh, old != nullptr ? view_ref::share(old) : view_ref{});
    }
}

view_ref take_while_recording(view_ref& source) noexcept { return innermost->take(source); }

void swap_while_recording(view_ref& first, view_ref& second) noexcept {
    innermost->swap(first, second);
}

bool is_older_than_recording(const view_state* state) noexcept {
    return is_recording && innermost->is_older(state);
}

bool refuses_move(view_ref& target, const view_ref& source, bool is_in_place) noexcept {
    return is_recording && innermost->refuses_move(target, source, is_in_place);
}

void note_move(view_state& state, dtype type) {
    if (is_recording) {
        innermost->note_move(state, type);
    }
}

void note_replacement(view_state* old, const view_ref& fresh) {
    if (is_inspecting) {
        innermost->note_replacement(old, fresh);
    }
}

void note_param_was_set() noexcept {
    if (innermost != nullptr) {
        innermost->saw_param_set = true;
    }
}

void check_replaceable(const view_state* target, const shape& wanted) {
    if (is_older_than_recording(target) && !is_inspecting) {
        fail<value_error>("record: a value of shape ", wanted,
                          " would replace the storage of an array of shape ",
                          target->data.layout.shape,
                          " that is older than the recording; give the array its shape before "
                          "recording, or broadcast with a[\"...\"] = x");
    }
}

} // namespace kiln::detail
