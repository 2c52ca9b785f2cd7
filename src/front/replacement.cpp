#include "front/replacement.hpp"

#include <utility>

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "front/node.hpp"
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
    innermost = outer_;
    is_recording = outer_ != nullptr;
}

void replacement_watch::check() const {
    if (saw_param_set) {
        fail<value_error>("record: a param was set, which a replay cannot repeat; set it before "
                          "graph::run, or use a plain scalar");
    }
    if (offender_) {
        fail<value_error>("record: an array of shape ", *offender_,
                          " that is older than the recording was moved or swapped, which a replay "
                          "cannot repeat; write into it instead, as in a[\"...\"] = b, or record a "
                          "step from a to b and another from b to a");
    }
}

void replacement_watch::move(view_data& target, view_data& source, bool is_new) noexcept {
    const bool was_emptied = !is_new && &target == emptied_ && !target.memory;
    if (!was_emptied && !is_older(target) && !is_older(source)) {
        target = std::exchange(source, {});
        return;
    }
    if (was_emptied) {
        target = std::exchange(contents_, {});
        emptied_ = nullptr;
        return;
    }
    if (&target != &source) {
        offender_ = offender_.value_or((is_older(source) ? source : target).layout.shape);
    }
    // The source of a construction may be about to die, as when a vector grows.
    if (is_new) {
        emptied_ = &source;
        contents_ = source;
        target = std::exchange(source, {});
    }
}

void replacement_watch::swap(view_data& first, view_data& second) noexcept {
    if (is_older(first) || is_older(second)) {
        offender_ = offender_.value_or((is_older(first) ? first : second).layout.shape);
    } else {
        std::swap(first, second);
    }
}

void move_while_recording(view_data& target, view_data& source, bool is_new) noexcept {
    innermost->move(target, source, is_new);
}

void swap_while_recording(view_data& first, view_data& second) noexcept {
    innermost->swap(first, second);
}

void note_param_was_set() noexcept {
    if (innermost != nullptr) {
        innermost->saw_param_set = true;
    }
}

void check_replaceable(const view_data& target, const shape& wanted) {
    if (innermost != nullptr && innermost->is_older(target)) {
        fail<value_error>("record: a value of shape ", wanted,
                          " would replace the storage of an array of shape ", target.layout.shape,
                          " that is older than the recording; give the array its shape before "
                          "recording, or broadcast with a[\"...\"] = x");
    }
}

} // namespace kiln::detail
