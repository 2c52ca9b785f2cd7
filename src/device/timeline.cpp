#include "device/timeline.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "device/opencl.hpp"

namespace kiln::detail::runtime {

namespace {

std::optional<std::int64_t> time_of(const native_event& event, cl_profiling_info moment) noexcept {
    cl_ulong time = 0;
    const cl_int status = clGetEventProfilingInfo(event.get(), moment, sizeof time, &time, nullptr);
    return status == CL_SUCCESS && time != 0 ? std::optional{static_cast<std::int64_t>(time)}
                                             : std::nullopt;
}

} // namespace

std::int64_t host_clock() noexcept {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

bool has_times(const native_event& event) noexcept {
    return time_of(event, CL_PROFILING_COMMAND_END).has_value();
}

std::size_t timeline::listen() {
    const std::lock_guard lock{mutex_};
    ++listeners_;
    return samples_.size();
}

void timeline::leave() noexcept {
    const std::lock_guard lock{mutex_};
    if (--listeners_ == 0) {
        samples_.clear();
        read_ = 0;
        clock_offset_.reset();
    }
}

void timeline::add_program(const program& built, std::string description, std::int64_t begin,
                           const call_site& caller) {
    add({sample::kind::compile, compiles_, description, 0, begin, host_clock()});
    const std::lock_guard lock{mutex_};
    names_[&built] = {std::move(description), caller};
}

std::string timeline::place_of(const std::string& name) const {
    const std::lock_guard lock{mutex_};
    const auto found =
        std::ranges::find_if(names_, [&](const auto& one) { return one.second.first == name; });
    return found != names_.end() ? found->second.second.file_and_line() : "";
}

std::string timeline::name_of(const program& built) const {
    const std::lock_guard lock{mutex_};
    const auto found = names_.find(&built);
    return found != names_.end() ? found->second.first : "a kernel";
}

void timeline::add(sample next) {
    const std::lock_guard lock{mutex_};
    if (!is_on()) {
        return;
    }
    samples_.push_back(std::move(next));
    // Events cost the driver memory, so old ones are read as new ones come.
    constexpr std::size_t most_unread = 4096;
    while (samples_.size() - read_ > most_unread && has_ended(samples_[read_].last)) {
        read_times(samples_[read_++]);
    }
}

std::vector<sample> timeline::since(std::size_t first) {
    std::unique_lock lock{mutex_};
    const std::size_t end = samples_.size();
    while (read_ < end) {
        if (const native_event last = samples_[read_].last; has_ended(last)) {
            read_times(samples_[read_++]);
        } else {
            lock.unlock();
            wait_for(last);
            lock.lock();
        }
    }
    std::vector<sample> found{samples_.begin() + static_cast<std::ptrdiff_t>(first),
                              samples_.begin() + static_cast<std::ptrdiff_t>(end)};
    for (sample& one : found) {
        if (one.is_device_time) {
            one.begin += *clock_offset_;
            one.end += *clock_offset_;
        }
    }
    return found;
}

void timeline::read_times(sample& ended) {
    const native_event last = std::move(ended.last);
    const native_event in_front = std::move(ended.in_front);
    if (!last) {
        return;
    }
    const auto queued = time_of(in_front ? in_front : last, CL_PROFILING_COMMAND_QUEUED);
    const auto begin = in_front ? time_of(in_front, CL_PROFILING_COMMAND_END)
                                : time_of(last, CL_PROFILING_COMMAND_START);
    const auto end = time_of(last, CL_PROFILING_COMMAND_END);
    if (queued && begin && end) {
        // Each command was queued after the host read its clock, so every gap understates the
        // offset between the clocks, and the largest is the closest.
        const std::int64_t gap = ended.begin - *queued;
        clock_offset_ = std::max(clock_offset_.value_or(gap), gap);
        ended.begin = *begin;
        ended.end = std::max(*begin, *end);
        ended.is_device_time = true;
    }
}

} // namespace kiln::detail::runtime
