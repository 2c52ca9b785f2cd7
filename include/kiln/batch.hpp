// Many statements in few launches: batches, and graphs that replay them.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>

namespace kiln {

class graph;

namespace detail {

class graph_state;

/// Borrows a function object that takes no arguments.
class block {
public:
    template <std::invocable Body>
    explicit block(Body* body) noexcept
        : body_{body}, call_{[](void* erased) { (*static_cast<Body*>(erased))(); }} {}

    void operator()() const { call_(body_); }

private:
    void* body_;
    void (*call_)(void*);
};

void run_batch(block body);
graph record(block body);

} // namespace detail

/// Calls `body`, and runs its statements together, where that is quicker. The results are those of
/// the same statements run one by one. Only floating sums and products may round differently. If
/// `body` throws, the statements before that still run. A batch belongs to its thread, and an inner
/// one joins the outer. Reading on the host, a transfer or a change of stream first issues the
/// statements so far.
/// \throws error or anything else that `body` or its statements throw.
/// \waitsif `body` does.
template <std::invocable Body>
void batch(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    detail::run_batch(detail::block{&call});
}

/// Recorded statements. It keeps their storage alive. A default or moved-from graph does nothing.
/// Any thread may run it. An assignment of the same shape to one of its arrays reaches the replays.
/// After an array is swapped or takes another shape, they go on using its old storage.
class graph {
public:
    /// A graph with no statements.
    graph() noexcept;
    graph(graph&& other) noexcept;
    graph& operator=(graph&& other) noexcept;
    ~graph();

    /// Compiles and allocates all that `run` needs. Without this call, the first `run` does that.
    /// \usual \nowait
    void prepare() const;

    /// Enqueues the statements `times` times over, with the values that params have now. They go to
    /// the current stream.
    /// \throws value_error if `times` is negative, or inside a recording.
    /// \nowait
    void run(std::int64_t times = 1) const;

private:
    friend graph detail::record(detail::block body);
    friend std::string explain(const graph& recorded);

    std::unique_ptr<detail::graph_state> state_;
};

/// Calls `body`, and keeps its statements instead of running them. Plain scalars, indices and sizes
/// are frozen, so use a `param` for what changes. Random draws are fresh at each replay. An array
/// that `body` makes has no values until the graph has run.
/// \throws value_error if `body` waits, reads on the host, calls `upload` or `download`, changes
/// the stream or the context, or runs a graph; if it makes, copies or sets a param; or if it swaps,
/// moves from or changes the shape of an older array.
/// \nowait
template <std::invocable Body>
[[nodiscard]] graph record(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    return detail::record(detail::block{&call});
}

/// How each part of a graph runs, and why it could not be joined with the others. It compiles
/// nothing.
/// \usual \nowait
[[nodiscard]] std::string explain(const graph& recorded);

} // namespace kiln
