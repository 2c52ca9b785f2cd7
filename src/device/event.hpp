// Events and failures. Neither a user event nor an error ever enters an OpenCL wait list, where
// drivers hang on them: whatever depends on an event stays on the host until that is resolved.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "device/native.hpp"
#include "device/storage.hpp"

namespace kiln::detail::runtime {

/// Why some work did not run.
struct failure {
    std::exception_ptr error;
    std::shared_ptr<failure> cause; ///< Reporting this reports that too.
    /// The `report_count()` just after its first report, or 0.
    std::atomic<std::uint64_t> reported_at{0};
    /// Whether it has never been reported, or has cancelled more work since its last report.
    std::atomic<bool> is_news{true};

    /// Whether it was unreported when `report_count()` was `moment`.
    [[nodiscard]] bool was_unreported_at(std::uint64_t moment) const noexcept {
        const std::uint64_t reported = reported_at;
        return reported == 0 || moment < reported;
    }

    [[noreturn]] void report();
};

using failure_ptr = std::shared_ptr<failure>;

failure_ptr make_failure(std::exception_ptr error);

/// Calls `work`. Gives what it throws, or null.
template <class Work>
failure_ptr failure_of(const Work& work) noexcept {
    try {
        work();
        return nullptr;
    } catch (...) {
        return make_failure(std::current_exception());
    }
}

/// How many times failures have been reported. Comparing two counts tells whether some work was
/// issued before a report or after it.
std::uint64_t report_count() noexcept;

/// What an event resolves to. With neither a failure nor a device event, it is simply complete.
struct outcome {
    failure_ptr failed{};
    native_event device{}; ///< Its queue has been flushed.
    stamp at{};            ///< Of `device`, only to order events: the queue may be gone.
};

using continuation = std::function<void()>;

class event_state {
public:
    /// `domain` is the OpenCL context whose work this stands for, or null.
    explicit event_state(const _cl_context* domain) noexcept : domain_{domain} {}

    [[nodiscard]] const _cl_context* domain() const noexcept { return domain_; }
    [[nodiscard]] bool is_resolved() const noexcept { return is_resolved_; }
    /// May be called only once the event is resolved.
    [[nodiscard]] const outcome& result() const noexcept { return result_; }

    /// Resolves the event and runs its continuations. Returns false, and does nothing, if it is
    /// resolved already.
    bool resolve(outcome result);
    /// As `resolve`, for a caller that holds a lock. It appends the continuations to `due`, for the
    /// caller to run after unlocking.
    bool publish(outcome result, std::vector<continuation>& due);

    /// Calls `next`, which must not throw or block, at once or on the thread that resolves this.
    void when_resolved(continuation next);

    /// Blocks until the event is resolved. A callback that waits here lets the next callback run.
    void wait_until_resolved() const;
    /// The same, but a callback that waits lets no other run. So the event must depend on no
    /// callback.
    void wait_keeping_turn() const;
    /// Waits for the device too, and reports a failure.
    void wait() const;
    /// Whether `wait` would not block.
    [[nodiscard]] bool is_ready() const noexcept;

private:
    const _cl_context* domain_;
    std::atomic<bool> is_resolved_{false};
    outcome result_;
    std::vector<continuation> continuations_;
};

using event_ptr = std::shared_ptr<event_state>;

} // namespace kiln::detail::runtime
