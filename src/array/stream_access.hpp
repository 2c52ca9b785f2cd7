// Reaches the private parts of streams and events.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <kiln/stream.hpp>

#include "device/event.hpp"

namespace kiln::detail {

struct event_body {
    runtime::event_ptr state;
    /// If there is one, it runs once `state` is complete, and throws what the work found wrong.
    std::function<void()> check;
};

struct stream_access {
    static const std::shared_ptr<runtime::stream_state>& queue_of(const stream& source) noexcept {
        return source.queue_;
    }

    static stream make_stream(std::shared_ptr<runtime::stream_state> queue, const context& owner) {
        return {std::move(queue), owner};
    }

    /// Null for an event that was complete from the start.
    static runtime::event_ptr state_of(const event& source) noexcept {
        return source.body_ != nullptr ? source.body_->state : nullptr;
    }

    static event make_event(runtime::event_ptr state, std::function<void()> check = {}) {
        event made;
        made.body_ = std::make_shared<event_body>(event_body{std::move(state), std::move(check)});
        return made;
    }
};

} // namespace kiln::detail
