// What every benchmark shares: its command line, its data, its clock and its table.
//
//     int main(int argc, char** argv) {
//         return perf::run(argc, argv, [](perf::bench& bench) {
//             const perf::contender copy = bench.copy(bytes);
//             const perf::table table{{"work", 24}, {"GB/s"}, {"of copy"}, {"result"}};
//             if (bench.wants("twice")) {
//                 const auto seconds = bench.time({perf::kiln_contender([&] { b = 2 * a; }),
//                 copy}); table.print({"twice", perf::rate(2 * bytes, seconds[0]),
//                              perf::percent(seconds[1] / seconds[0]), bench.verdict(is_right)});
//             }
//         });
//     }
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "support/raw_device.hpp"

namespace perf {

/// One way to do a job. `start` may only enqueue it; `wait` returns when it is done.
struct contender {
    std::function<void()> start;
    std::function<void()> wait = [] {};
};

/// A contender that runs kiln statements.
contender kiln_contender(std::function<void()> statements);

/// One run of a benchmark program, on kiln's default device. The command line is
/// `[--log2-size=N] [--rounds=N] [part of a row's name]...`.
class bench {
public:
    explicit bench(const std::vector<std::string>& arguments);

    [[nodiscard]] const kiln::device_info& device() const noexcept { return device_; }
    [[nodiscard]] const raw_device& raw() const noexcept { return raw_; }

    /// Whether the command line selects this row.
    [[nodiscard]] bool wants(std::string_view row) const;

    /// The base-2 logarithm of the element count: `--log2-size`, or else the device kind's default.
    [[nodiscard]] int log2_size(int on_gpu = 28, int on_cpu = 26) const noexcept;

    /// The median seconds of one job, for each contender. All are warmed up first, and then take
    /// turns, so that a change in the machine's load falls on them alike.
    [[nodiscard]] std::vector<double> time(const std::vector<contender>& contenders) const;

    /// The driver's own copy between two buffers of `bytes`, which moves twice that many.
    [[nodiscard]] contender copy(std::size_t bytes) const;

    /// "ok" or "WRONG", for a table. One wrong result makes the program fail.
    std::string verdict(bool is_right);
    [[nodiscard]] bool all_right() const noexcept { return all_right_; }

private:
    kiln::device_info device_;
    raw_device raw_;
    std::vector<std::string> filters_;
    int log2_size_ = 0;
    int rounds_ = 11;
    bool all_right_ = true;
};

/// Prints the device, calls `measure` and returns the exit status.
int run(int argc, char** argv, const std::function<void(bench&)>& measure);

/// Repeatable values in [0.5, 1.5).
std::vector<float> random_floats(std::size_t count, std::uint32_t seed);
/// Repeatable values from 0 to 255.
std::vector<std::uint8_t> random_bytes(std::size_t count, std::uint32_t seed);

/// A table in Markdown. It prints its headings when it is made, and each row as soon as it is
/// known. A column headed "of X" gives kiln's speed as a percentage of X's, and one headed "lead
/// over X" gives the same as a ratio. figures.py summarises those columns.
class table {
public:
    struct column {
        std::string heading;
        int width = 9;
    };

    table(std::initializer_list<column> columns) : table{std::vector<column>(columns)} {}
    explicit table(std::vector<column> columns);

    void print(const std::vector<std::string>& cells) const;

private:
    std::vector<column> columns_;
};

std::string fixed(double value, int decimals);
/// In GB/s.
std::string rate(std::size_t bytes, double seconds);
std::string percent(double share);

} // namespace perf
