// What the device's code needs to know of a pending list, which keeps a thread's work from the
// queues.
#pragma once

#include <cstdint>
#include <utility>

#include "device/command.hpp"

namespace kiln::detail::runtime {

class context;

class deferral {
public:
    explicit deferral(bool is_recording) noexcept : is_recording_{is_recording} {}
    deferral(const deferral&) = delete;
    deferral& operator=(const deferral&) = delete;
    virtual ~deferral() = default;

    /// Whether it keeps every command, so that none runs.
    [[nodiscard]] bool is_recording() const noexcept { return is_recording_; }

    /// False while statements are only being inspected, outside any batch.
    bool joins_statements = true;

    virtual void take(context& owner, const command& next) = 0;

    /// Allocates in place of the context, since the list holds storage that would otherwise have
    /// gone back to the pool.
    virtual storage_ptr allocate(context& owner, const char* operation, std::uint64_t bytes) = 0;

    /// A batch issues what it holds. A recording throws a `value_error` that names `operation`.
    virtual void settle(const char* operation) = 0;

    /// Notes that the last statement moved an array from `old` to `fresh`. The array needs its old
    /// values back if that statement never runs.
    virtual void note_move(storage& old, const storage& fresh) = 0;

private:
    bool is_recording_;
};

/// This thread's deferral, or null.
inline constinit thread_local deferral* active_deferral = nullptr;

/// Whether this thread's statements may share a launch.
inline bool is_batching() noexcept {
    return active_deferral != nullptr && active_deferral->joins_statements;
}

/// Gives this thread another deferral, or none, while it lives.
class [[nodiscard]] deferring_to {
public:
    explicit deferring_to(deferral* chosen) noexcept
        : outer_{std::exchange(active_deferral, chosen)} {}
    deferring_to(const deferring_to&) = delete;
    deferring_to& operator=(const deferring_to&) = delete;
    ~deferring_to() { active_deferral = outer_; }

private:
    deferral* outer_;
};

/// To be called before anything that cannot be put off: a wait, a transfer that uses the user's
/// memory, an event, a change of stream, or handing storage to foreign code.
inline void settle_deferred(const char* operation) {
    if (active_deferral != nullptr) {
        active_deferral->settle(operation);
    }
}

} // namespace kiln::detail::runtime
