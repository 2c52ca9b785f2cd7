// What ran when, collected while a profiler lives.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "device/native.hpp"
#include "support/call_site.hpp"

namespace kiln::detail::runtime {

class program;

/// A row of a trace. Its address is its identity.
using track_ptr = std::shared_ptr<const std::string>;

/// The host's steady clock, in nanoseconds.
std::int64_t host_clock() noexcept;

struct sample {
    enum class kind : std::uint8_t { launch, transfer, compile, host };

    kind what = kind::launch;
    track_ptr track{};
    std::string name{};
    std::uint64_t bytes = 0;
    /// On the host's clock. With events, `begin` is at first a moment before they were enqueued.
    std::int64_t begin = 0;
    std::int64_t end = 0;
    /// The command's own event. Work of several OpenCL calls is timed between two small commands
    /// instead, whose events are `in_front` and `last`.
    native_event last{};
    native_event in_front{};
    bool is_device_time = false;
};

/// Whether the driver gives times for an event that has ended.
bool has_times(const native_event& event) noexcept;

/// The samples of one context. Any thread may use it.
class timeline {
public:
    [[nodiscard]] bool is_on() const noexcept { return listeners_.load() > 0; }

    /// Turns it on, and returns the number of the next sample.
    std::size_t listen();
    /// The last listener to leave turns it off and empties it.
    void leave() noexcept;

    /// Names a program's launches, and notes that it was built from `begin` until now.
    void add_program(const program& built, std::string description, std::int64_t begin,
                     const call_site& caller);
    /// The file and line that first needed the program of this name, if they are known.
    [[nodiscard]] std::string place_of(const std::string& name) const;
    [[nodiscard]] std::string name_of(const program& built) const;

    /// The queue of `next.last` must have been flushed.
    void add(sample next);

    /// The samples from number `first` on, all on the host's clock. Waits for their commands.
    std::vector<sample> since(std::size_t first);

    /// Whether a queue has got times from the driver. The scheduler's lock guards it.
    bool driver_has_times = false;

private:
    void read_times(sample& ended);

    std::atomic<int> listeners_{0};
    mutable std::mutex mutex_;
    std::unordered_map<const program*, std::pair<std::string, call_site>> names_;
    std::deque<sample> samples_;
    std::size_t read_ = 0; ///< The samples before this hold no events.
    /// Added to the device's clock, it gives the host's.
    std::optional<std::int64_t> clock_offset_;
    track_ptr compiles_ = std::make_shared<const std::string>("compiles");
};

} // namespace kiln::detail::runtime
