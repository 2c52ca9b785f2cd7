#include "support/harness.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace perf {

namespace {

/// Reads `argument` into `value` if it is this option, which takes 1 to `most`.
bool read_option(std::string_view argument, std::string_view option, int most, int& value) {
    if (!argument.starts_with(option)) {
        return false;
    }
    const char* const end = argument.data() + argument.size();
    if (std::from_chars(argument.data() + option.size(), end, value).ptr != end || value < 1 ||
        value > most) {
        throw std::invalid_argument{std::string{argument} + ": expected a number from 1 to " +
                                    std::to_string(most)};
    }
    return true;
}

double seconds_each(const contender& one, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) {
        one.start();
    }
    one.wait();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / repeats;
}

/// A hash rather than an engine, so that filling a gigabyte takes a fraction of a second.
std::uint32_t scrambled(std::size_t index, std::uint32_t seed) {
    std::uint32_t bits = static_cast<std::uint32_t>(index) + seed * 0x9e3779b9U;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits ^ (bits >> 16);
}

} // namespace

contender kiln_contender(std::function<void()> statements) {
    return {std::move(statements), [] { kiln::finish(); }};
}

bench::bench(const std::vector<std::string>& arguments)
    : device_{kiln::current_context().device()}, raw_{device_} {
    for (const std::string& argument : arguments) {
        if (read_option(argument, "--log2-size=", 30, log2_size_) ||
            read_option(argument, "--rounds=", 10000, rounds_)) {
            continue;
        }
        if (argument.starts_with("--")) {
            throw std::invalid_argument{
                argument + ": the arguments are [--log2-size=N] [--rounds=N] [row name]..."};
        }
        filters_.push_back(argument);
    }
}

bool bench::wants(std::string_view row) const {
    return filters_.empty() || std::ranges::any_of(filters_, [&](const std::string& part) {
               return row.find(part) != std::string_view::npos;
           });
}

int bench::log2_size(int on_gpu, int on_cpu) const noexcept {
    if (log2_size_ != 0) {
        return log2_size_;
    }
    return device_.is_cpu ? on_cpu : on_gpu;
}

std::vector<double> bench::time(const std::vector<contender>& contenders) const {
    // Short jobs are repeated within a turn, so that the wait at its end hardly counts.
    constexpr double least_turn_seconds = 0.01;
    // A contender that is far behind needs no more than a rough figure.
    constexpr double slow_turn_seconds = 0.1;
    constexpr int slow_rounds = 3;
    std::vector<int> repeats;
    std::vector<double> estimates;
    for (const contender& one : contenders) {
        seconds_each(one, 1);
        estimates.push_back(seconds_each(one, 1));
        const double wanted = std::ceil(least_turn_seconds / estimates.back());
        repeats.push_back(static_cast<int>(std::clamp(wanted, 1.0, 1000.0)));
    }
    std::vector<std::vector<double>> turns(contenders.size());
    for (int round = 0; round < rounds_; ++round) {
        for (std::size_t i = 0; i < contenders.size(); ++i) {
            const bool far_behind =
                estimates[i] > slow_turn_seconds && estimates[i] > 5 * std::ranges::min(estimates);
            if (round < slow_rounds || !far_behind) {
                turns[i].push_back(seconds_each(contenders[i], repeats[i]));
            }
        }
    }
    std::vector<double> medians;
    for (std::vector<double>& seconds : turns) {
        std::ranges::sort(seconds);
        medians.push_back(seconds[seconds.size() / 2]);
    }
    return medians;
}

contender bench::copy(std::size_t bytes) const {
    const raw_buffer source = raw_.upload(random_floats(bytes / sizeof(float) + 1, 1));
    const raw_buffer target = raw_.allocate(bytes);
    return {[=, this] { raw_.copy(source, target, bytes); }, [this] { raw_.finish(); }};
}

std::string bench::verdict(bool is_right) {
    all_right_ = all_right_ && is_right;
    return is_right ? "ok" : "WRONG";
}

int run(int argc, char** argv, const std::function<void(bench&)>& measure) {
    // What a benchmark measures must not depend on earlier runs.
    setenv("KILN_CACHE", "off", 0); // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
    try {
        bench setting{{argv + 1, argv + argc}};
        const kiln::device_info& device = setting.device();
        std::cout << (device.is_gpu ? "GPU: " : "CPU: ") << device.name << " (" << device.platform
                  << ' ' << device.driver_version << ", " << device.compute_units
                  << " compute units)\n";
        measure(setting);
        return setting.all_right() ? 0 : 1;
    } catch (const std::exception& failure) {
        std::cerr << "error: " << failure.what() << '\n';
        return 2;
    }
}

std::vector<float> random_floats(std::size_t count, std::uint32_t seed) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        values[i] = 0.5F + static_cast<float>(scrambled(i, seed) >> 9) * 0x1p-23F;
    }
    return values;
}

std::vector<std::uint8_t> random_bytes(std::size_t count, std::uint32_t seed) {
    std::vector<std::uint8_t> values(count);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < count; ++i) {
        bits = i % 4 == 0 ? scrambled(i / 4, seed) : bits >> 8;
        values[i] = static_cast<std::uint8_t>(bits);
    }
    return values;
}

table::table(std::vector<column> columns) : columns_{std::move(columns)} {
    std::vector<std::string> headings;
    std::vector<std::string> rule;
    for (column& one : columns_) {
        one.width = std::max(one.width, static_cast<int>(one.heading.size()));
        headings.push_back(one.heading);
        rule.push_back(std::string(one.width - 1, '-') + (rule.empty() ? '-' : ':'));
    }
    std::cout << '\n';
    print(headings);
    print(rule);
}

void table::print(const std::vector<std::string>& cells) const {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        std::cout << "| " << (i == 0 ? std::left : std::right) << std::setw(columns_.at(i).width)
                  << cells[i] << ' ';
    }
    std::cout << "|\n" << std::flush;
}

std::string fixed(double value, int decimals) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(decimals) << value;
    return text.str();
}

std::string rate(std::size_t bytes, double seconds) {
    const double gigabytes = static_cast<double>(bytes) / seconds / 1e9;
    return fixed(gigabytes, gigabytes < 1000 ? 1 : 0);
}

std::string percent(double share) { return fixed(100 * share, 1) + '%'; }

} // namespace perf
