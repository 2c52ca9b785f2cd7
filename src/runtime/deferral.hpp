// How a batch or a recording keeps a thread's commands from the queues.
#pragma once

#include "runtime/command.hpp"

namespace kiln::detail::runtime {

class deferral {
public:
    deferral() = default;
    deferral(const deferral&) = delete;
    deferral& operator=(const deferral&) = delete;
    virtual ~deferral() = default;

    /// Sees each command of its thread first. Returns true if it keeps `next` for later.
    virtual bool take(const command& next) = 0;

    /// A batch issues what it holds. A recording throws a `value_error` that names `operation`.
    virtual void settle(const char* operation) = 0;
};

/// This thread's, or null.
inline constinit thread_local deferral* active_deferral = nullptr;

/// To be called before anything that cannot be put off: a wait, a transfer that uses the user's
/// memory, an event, a change of stream, or handing storage to foreign code.
inline void settle_deferred(const char* operation) {
    if (active_deferral != nullptr) {
        active_deferral->settle(operation);
    }
}

} // namespace kiln::detail::runtime
