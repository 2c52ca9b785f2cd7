// Streams and events.
#include <kiln/stream.hpp>

#include <exception>

#include "array/current.hpp"
#include "array/stream_access.hpp"
#include "device/callbacks.hpp"
#include "device/deferral.hpp"
#include "device/lifetime.hpp"
#include "device/scheduler.hpp"
#include "support/text.hpp"

namespace kiln {

namespace {

using detail::stream_access;
using detail::runtime::event_state;
using detail::runtime::settle_deferred;

void fail_with(event_state& state, const std::string& message) {
    state.resolve({detail::runtime::make_failure(std::make_exception_ptr(event_error{message}))});
}

/// Shared by the copies of a `user_event`, and not by the plain events made from it.
struct promise {
    detail::runtime::event_ptr state;

    ~promise() {
        if (!state->is_resolved() && !detail::runtime::is_exiting()) {
            fail_with(*state, "user_event: it was destroyed before it was set, so the work that "
                              "waited for it did not run");
        }
    }
};

} // namespace

void event::wait() const {
    settle_deferred("event::wait");
    if (body_ != nullptr) {
        body_->state->wait();
        if (body_->check) {
            body_->check();
        }
    }
}

bool event::ready() const { return body_ == nullptr || body_->state->is_ready(); }

event event::call(std::unique_ptr<detail::callback> function) const {
    settle_deferred("event::then");
    detail::runtime::event_ptr source = stream_access::state_of(*this);
    if (source == nullptr) {
        source = std::make_shared<event_state>(nullptr);
        source->resolve({});
    }
    auto work = [check = body_ != nullptr ? body_->check : nullptr,
                 own = std::shared_ptr{std::move(function)}] {
        if (check) {
            check();
        }
        own->run();
    };
    return stream_access::make_event(detail::runtime::call_after(source, std::move(work)));
}

user_event::user_event()
    : event{stream_access::make_event(std::make_shared<event_state>(nullptr))} {
    auto made = std::make_shared<promise>();
    made->state = stream_access::state_of(*this);
    promise_ = std::move(made);
}

void user_event::set() const {
    settle_deferred("user_event::set");
    stream_access::state_of(*this)->resolve({});
}

void user_event::fail(std::string_view reason) const {
    settle_deferred("user_event::fail");
    fail_with(*stream_access::state_of(*this),
              detail::concat("user_event: it failed, so the work that waited for it did not run: ",
                             reason));
}

stream::stream(const kiln::context& owner, std::string_view name, const stream_options& options)
    : context_{owner},
      queue_{std::make_shared<detail::runtime::stream_state>(
          detail::context_access::state_of(owner).scheduler(), std::string{name}, options.queues)} {
}

const std::string& stream::name() const noexcept { return queue_->name(); }

void stream::wait(const event& awaited) const {
    settle_deferred("stream::wait");
    if (detail::runtime::event_ptr state = stream_access::state_of(awaited)) {
        queue_->owner().wait(queue_->queues(), std::move(state));
    }
}

event stream::mark() const {
    settle_deferred("stream::mark");
    return stream_access::make_event(queue_->owner().mark(queue_->queues()));
}

void stream::finish() const {
    settle_deferred("finish");
    const event end = mark();
    queue_->finish();
    end.wait();
    queue_->owner().owner().after_wait(false);
    if (const auto failed = queue_->owner().find_index_error(queue_->queues())) {
        failed->report();
    }
}

stream current_stream() {
    const context& owner = detail::context_access::current();
    return stream_access::make_stream(
        detail::context_access::state_of(owner).stream().shared_from_this(), owner);
}

} // namespace kiln
