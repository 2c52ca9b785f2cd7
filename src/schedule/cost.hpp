// What launches and resident steps cost. perf/batch measures the figures behind these constants.
#pragma once

#include <cstdint>

#include "ir/target.hpp"
#include "schedule/statement_list.hpp"

namespace kiln::detail::schedule {

/// An offset plus a distance, both within this, fits in the 32 bits that tables hold.
inline constexpr std::int64_t largest_index = (std::int64_t{1} << 29) - 1;

/// No step of more elements beats a launch.
inline constexpr std::int64_t most_resident_elements = 1 << 16;

inline constexpr const char* too_large = "it is too large for one work-group";

/// How long a launch may run, in nanoseconds. A display's watchdog allows a GPU a hundred times
/// that, which leaves room for devices that are much slower than the estimates.
inline double longest_launch(const ir::target& device) noexcept {
    return device.cpu_form ? 5e8 : 2e7;
}

/// `weight` is the number of machine instructions for an element.
step_cost cost_of(const step& next, int weight) noexcept;

inline double cost_on(const ir::target& device, const step_cost& cost) noexcept {
    return device.cpu_form ? cost.cpu : cost.gpu;
}

/// What one work-group takes for all the statements.
double cost_of(const statement_list& all, const ir::target& device) noexcept;

/// Whether steps of this cost are quicker than the launches of a statement of so many passes.
bool beats_launches(const ir::target& device, const step_cost& cost, std::size_t passes) noexcept;

/// The most rounds that one launch may run over `count` elements; at least 1.
std::int64_t most_rounds(const ir::target& device, std::int64_t count, int weight) noexcept;

} // namespace kiln::detail::schedule
