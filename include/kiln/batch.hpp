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
/// the same statements run one by one. If `body` throws, the statements before that still run.
template <std::invocable Body>
void batch(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    detail::run_batch(detail::block{&call});
}

/// Recorded statements. It keeps their storage alive. A default or moved-from graph does nothing.
class graph {
public:
    graph() noexcept;
    graph(graph&& other) noexcept;
    graph& operator=(graph&& other) noexcept;
    ~graph();

    /// Compiles and allocates all that `run` needs. The first `run` does so otherwise.
    void prepare() const;

    /// Enqueues the statements `times` times over, with the values that params have now.
    void run(std::int64_t times = 1) const;

private:
    friend graph detail::record(detail::block body);
    friend std::string explain(const graph& recorded);

    std::unique_ptr<detail::graph_state> state_;
};

/// Calls `body`, and keeps its statements instead of running them. Plain scalars are frozen.
/// Reading on the host, or replacing the storage of an older array, is a `value_error`.
template <std::invocable Body>
[[nodiscard]] graph record(Body&& body) {
    auto call = [&body] { static_cast<void>(body()); };
    return detail::record(detail::block{&call});
}

/// How each part of a graph runs, and why the parts are not one. It compiles nothing.
[[nodiscard]] std::string explain(const graph& recorded);

} // namespace kiln
