// Streams: queues of work that run side by side.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <kiln/context.hpp>
#include <kiln/event.hpp>

namespace kiln {

/// Set its members by name, since it may gain more: `{.queues = 4}`.
struct stream_options {
    /// How many device queues the stream spreads independent statements over, from 1 to 64.
    int queues = 1;
};

/// A queue of work in one context; a `scope` sends a thread's statements to it. Work on different
/// streams may overlap, and kiln orders whatever touches the same array. Copies refer to the same
/// stream, any thread may use it, and its work outlives it.
class stream {
public:
    /// A new stream of the current context.
    stream() : stream{current_context()} {}

    /// The same with a name, which a profiler shows.
    explicit stream(std::string_view name, const stream_options& options = {})
        : stream{current_context(), name, options} {}

    /// A new stream of `owner`.
    explicit stream(const kiln::context& owner, std::string_view name = {},
                    const stream_options& options = {});

    // No move: a stream always refers to a queue.
    stream(const stream&) = default;
    ~stream() = default;

    stream& operator=(stream other) noexcept {
        queue_.swap(other.queue_);
        std::swap(context_, other.context_);
        return *this;
    }

    /// The context that it belongs to.
    [[nodiscard]] const kiln::context& context() const noexcept { return context_; }
    /// What a profiler calls it.
    [[nodiscard]] const std::string& name() const noexcept;

    /// Makes later work on this stream start after `awaited`. The host does not wait.
    void wait(const event& awaited) const;

    /// An event that is complete when all the work issued to this stream so far is.
    event mark() const;

    /// Waits for the work issued to this stream, and throws if any of it was cancelled.
    void finish() const;

    friend bool operator==(const stream& left, const stream& right) noexcept {
        return left.queue_ == right.queue_;
    }

private:
    friend struct detail::stream_access;

    stream(std::shared_ptr<detail::runtime::stream_state> queue,
           const kiln::context& owner) noexcept
        : context_{owner}, queue_{std::move(queue)} {}

    kiln::context context_; // The queue must go first.
    std::shared_ptr<detail::runtime::stream_state> queue_;
};

/// Where this thread's statements in the current context go: the stream of the innermost scope
/// that names one, or else the context's main stream.
[[nodiscard]] stream current_stream();

} // namespace kiln
