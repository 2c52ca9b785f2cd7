// What other libraries keep for a context, such as their plans.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "device/context.hpp"

namespace kiln::detail::plan {

/// Holds one object of each type that is asked for, until the context dies. Such an object must
/// keep no storage, which would keep the context alive for ever.
class attachments {
public:
    explicit attachments(runtime::context& owner) noexcept : owner_{owner} {}

    /// The context's `State`, which is made from the context on first use.
    template <class State>
    State& get() {
        static constexpr char identity = 0;
        const std::lock_guard lock{mutex_};
        std::shared_ptr<void>& held = states_[&identity];
        if (!held) {
            held = std::make_shared<State>(owner_);
        }
        return *static_cast<State*>(held.get());
    }

private:
    runtime::context& owner_;
    std::mutex mutex_;
    std::map<const void*, std::shared_ptr<void>> states_;
};

} // namespace kiln::detail::plan
