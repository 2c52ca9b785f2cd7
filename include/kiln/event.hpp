// Events: points in time that the host, a stream or a callback can wait for.
#pragma once

#include <concepts>
#include <memory>
#include <string_view>
#include <utility>

#include <kiln/error.hpp>

namespace kiln {

namespace detail {

struct stream_access;
struct event_body;

/// A function of the user's, with its type erased.
class callback {
public:
    callback() = default;
    callback(const callback&) = delete;
    callback& operator=(const callback&) = delete;
    virtual ~callback() = default;
    virtual void run() = 0;
};

template <class Function>
class callback_of final : public callback {
public:
    explicit callback_of(Function function) : function_(std::move(function)) {}
    void run() override { static_cast<void>(function_()); }

private:
    Function function_;
};

} // namespace detail

/// The end of some work. Copies refer to the same event, and any thread may use it.
class event {
public:
    /// An event that is complete already.
    event() noexcept = default;

    /// Blocks until the work is complete.
    /// \throws event_error or whatever else made the work fail.
    /// \waits
    void wait() const;

    /// Whether `wait` would return, or throw, at once. \usual \nowait
    [[nodiscard]] bool ready() const;

    /// Calls `function` on a thread of kiln's once this event is complete, and never if it fails.
    /// The result is complete when the call has returned, and fails if it throws. Callbacks run one
    /// at a time, with no scope, in the order in which they become due. They may call kiln, but
    /// must not read on a stream that waits for them.
    /// \throws value_error inside a recording.
    /// \nowait
    template <std::invocable Function>
    event then(Function function) const {
        return call(std::make_unique<detail::callback_of<Function>>(std::move(function)));
    }

private:
    friend struct detail::stream_access;

    [[nodiscard]] event call(std::unique_ptr<detail::callback> function) const;

    std::shared_ptr<const detail::event_body> body_;
};

/// An event that the host completes. If its last copy is destroyed first, it fails. Work that waits
/// for it is kept on the host, with no limit on the amount.
class user_event : public event {
public:
    /// An event that is not complete yet. \usual \nowait
    user_event();

    // No move: a user event always refers to its state.
    user_event(const user_event&) = default;
    user_event& operator=(const user_event&) = default;
    ~user_event() = default;

    /// Completes it. Only the first call of `set` or `fail` has an effect.
    /// \throws value_error inside a recording.
    /// \nowait
    void set() const;

    /// Fails it and all that depends on it, with an `event_error` that quotes `reason`.
    /// \throws value_error inside a recording.
    /// \nowait
    void fail(std::string_view reason) const;

private:
    std::shared_ptr<void> promise_;
};

} // namespace kiln
