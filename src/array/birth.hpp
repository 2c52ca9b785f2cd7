// Tokens, which tell values apart, and also whether a value is older than a batch or a recording.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "cache/tally.hpp"
#include "device/deferral.hpp"
#include "support/solo.hpp"

namespace kiln::detail {

/// A thread takes its tokens in blocks, which spares each an atomic update.
inline constexpr std::uint64_t tokens_in_block = 1024;
inline constinit thread_local std::uint64_t next_token = 0;

/// A token above all that exist, and below all that this thread will make.
std::uint64_t skip_to_newest_token() noexcept;

[[gnu::always_inline]] inline std::uint64_t new_token() noexcept {
    return next_token % tokens_in_block != 0 ? next_token++ : skip_to_newest_token();
}

/// The token with which this thread began to defer its work, or 0 while it does not.
inline constinit thread_local std::uint64_t deferred_since = 0;

/// Whether this thread records statements only to show them.
inline constinit thread_local bool is_inspecting = false;

struct birth {
    std::uint64_t token;
    const void* thread;

    static birth now() noexcept { return {new_token(), this_thread_key()}; }

    [[nodiscard]] bool is_here() const noexcept { return thread == this_thread_key(); }

    /// Whether this thread is deferring work that the value cannot depend on.
    [[nodiscard]] bool precedes_deferral() const noexcept {
        return deferred_since != 0 && (!is_here() || token < deferred_since);
    }
};

/// Marks the start of a batch or a recording, and at its death the end.
class deferral_period {
public:
    explicit deferral_period(std::uint64_t first_token) noexcept
        : outer_{std::exchange(deferred_since, first_token)} {}
    deferral_period(const deferral_period&) = delete;
    deferral_period& operator=(const deferral_period&) = delete;
    ~deferral_period() { deferred_since = outer_; }

private:
    std::uint64_t outer_;
};

/// While it lives, this thread's work runs at once, without disturbing what has been deferred. That
/// suits work on a value which precedes the deferral: a graph must not repeat it, and other threads
/// may need its result before a batch ends.
class bypassing_deferral {
public:
    bypassing_deferral() noexcept;
    bypassing_deferral(const bypassing_deferral&) = delete;
    bypassing_deferral& operator=(const bypassing_deferral&) = delete;
    ~bypassing_deferral();

private:
    runtime::deferring_to none_{nullptr};
    deferral_period no_period_{0};
    cache::storing_launches counted_{nullptr};
    bool was_recording_;
};

/// Bypasses the deferral if `born` precedes it.
inline std::optional<bypassing_deferral> bypass_for(const birth& born) noexcept {
    return born.precedes_deferral() ? std::optional<bypassing_deferral>{std::in_place}
                                    : std::nullopt;
}

} // namespace kiln::detail
