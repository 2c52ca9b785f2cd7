// Streams: queues of work that run side by side.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <kiln/context.hpp>
#include <kiln/event.hpp>

namespace kiln {

/// The options of a stream. Set them by name, since there may be more later: `{.queues = 4}`.
struct stream_options {
    /// How many device queues the stream spreads independent statements over, from 1 to 64.
    int queues = 1;
};

/// A queue of work in one context; a `scope` sends a thread's statements to it. Work on different
/// streams may overlap, and kiln orders whatever touches the same array. Copies refer to the same
/// stream, any thread may use it, and its work outlives it. Streams that write different parts of
/// one array take turns, so give each its own array.
class stream {
public:
    /// A new stream of the current context. \usual \nowait
    stream() : stream{current_context()} {}

    /// The same with a name, which a profiler shows.
    /// \throws value_error unless `options.queues` is from 1 to 64.
    /// \nowait
    explicit stream(std::string_view name, const stream_options& options = {})
        : stream{current_context(), name, options} {}

    /// A new stream of `owner`. \likewise
    explicit stream(const kiln::context& owner, std::string_view name = {},
                    const stream_options& options = {});

    // No move: a stream always refers to a queue.
    stream(const stream&) = default;
    ~stream() = default;

    /// Makes this refer to the same stream as `other`.
    stream& operator=(stream other) noexcept {
        queue_.swap(other.queue_);
        std::swap(context_, other.context_);
        return *this;
    }

    /// The context that it belongs to.
    [[nodiscard]] const kiln::context& context() const noexcept { return context_; }
    /// What a profiler calls it.
    [[nodiscard]] const std::string& name() const noexcept;

    /// Makes later work on this stream start after `awaited`, which may belong to another context.
    /// If `awaited` fails, the stream cancels its work until some call has thrown the error.
    /// \inrecord \nowait
    void wait(const event& awaited) const;

    /// An event that is complete when all the work issued to this stream so far is.
    /// \inrecord \nowait
    event mark() const;

    /// Waits for the work that was issued to this stream.
    /// \throws event_error or whatever else cancelled some of it.
    /// \waits
    void finish() const;

    /// Whether the two are the same stream.
    friend bool operator==(const stream& left, const stream& right) noexcept {
        return left.queue_ == right.queue_;
    }

private:
    friend struct detail::stream_access;

    stream(std::shared_ptr<detail::runtime::stream_state> queue,
           const kiln::context& owner) noexcept
        : context_{owner}, queue_{std::move(queue)} {}

    kiln::context context_; // It comes first, so that it outlives the queue.
    std::shared_ptr<detail::runtime::stream_state> queue_;
};

/// Where this thread's statements in the current context go: the stream of the innermost scope that
/// names one, or else the context's main stream. \usual \nowait
[[nodiscard]] stream current_stream();

} // namespace kiln
