// Following the variants of a kernel that PoCL compiles when it first launches them.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "device/native.hpp"

namespace kiln::detail::runtime {

/// When a driver's binary of a program holds all the code that its launches need.
enum class binary_timing : std::uint8_t {
    after_build,
    /// The binary has the variants that ran before it was first asked for. A new build of the same
    /// source finds all that have run since in the driver's own cache.
    after_launches,
    /// The driver's own cache is off, so the first query is the only chance.
    after_last_launch,
};

binary_timing binary_timing_of(const device& target);

/// All that a binary depends on besides its source and its options, in one line.
std::string binary_identity(const device& target);

/// The first launch of one variant of an entry point.
class first_launch {
public:
    /// `marker` follows that launch.
    first_launch(std::string variant, native_event marker)
        : variant_{std::move(variant)}, marker_{std::move(marker)} {}

    [[nodiscard]] const std::string& variant() const noexcept { return variant_; }
    /// Never waits.
    [[nodiscard]] bool has_run() const noexcept { return has_ended(marker_); }
    void wait() const { wait_for(marker_); }

private:
    std::string variant_;
    native_event marker_;
};

} // namespace kiln::detail::runtime
