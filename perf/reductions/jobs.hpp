// The reductions that are measured, and the peers that run them too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace perf {

enum class work : std::uint8_t { sum, squared_distance, max, argmax, softmax };

/// One reduction of a matrix in C order.
struct job {
    static constexpr int all_axes = -1;

    std::string name;
    work what;
    std::int64_t rows;
    std::int64_t columns;
    int axis;
};

/// Runs `task` on one thread, into `results`.
void run_with_eigen(const job& task, const float* a, const float* b, std::vector<float>& results);

/// The median seconds that NumPy takes for `task`, if `python3` has NumPy.
std::optional<double> time_with_numpy(const job& task);

} // namespace perf
