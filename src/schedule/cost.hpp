// What launches and resident steps cost, in nanoseconds. perf/batch measures the figures behind
// these constants.
#pragma once

#include <array>
#include <cstdint>

#include "ir/target.hpp"

namespace kiln::detail::schedule {

/// An offset plus a distance, both within this, fits in the 32 bits that tables hold.
inline constexpr std::int64_t largest_index = (std::int64_t{1} << 29) - 1;

/// Larger statements come from main memory, and take much longer than their launches.
inline constexpr std::int64_t most_resident_elements = 1 << 22;

inline constexpr const char* too_large = "it is quicker in a launch of its own";

/// How long a launch may run. A display's watchdog allows a GPU a hundred times that, which leaves
/// room for devices that are much slower than the estimates.
inline double longest_launch(const ir::target& device) noexcept {
    return device.cpu_form ? 5e8 : 2e7;
}

inline double launch_cost(const ir::target& device) noexcept {
    return device.cpu_form ? 15000 : 5500;
}

/// The elements in a vector of the CPU form, for most formulas.
inline int usual_vector(const ir::target& device) noexcept {
    return device.float_vector_width > 8 ? 16 : 8;
}

/// What a step has to do.
struct step_work {
    std::array<std::int64_t, 3> extents;
    int weight;    ///< The machine instructions for an element.
    int scattered; ///< The arrays whose neighbours along x lie apart.
};

/// What one work-group takes.
double cost_of(const step_work& work, const ir::target& device) noexcept;

/// Whether a step of that cost is quicker on the whole device, and what it then takes.
bool is_worth_sharing(double cost, const ir::target& device) noexcept;
double shared_cost(double cost, const ir::target& device) noexcept;

/// Whether a step is worth sharing in a run whose groups wait for each other anyway.
bool is_worth_sharing_in_grid(double cost) noexcept;

/// The most rounds that one launch may run over `count` elements; at least 1.
std::int64_t most_rounds(const ir::target& device, std::int64_t count, int weight) noexcept;

} // namespace kiln::detail::schedule
