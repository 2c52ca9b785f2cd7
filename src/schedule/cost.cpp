#include "schedule/cost.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace kiln::detail::schedule {

namespace {

/// On one of a GPU's compute units, or on one core.
struct unit_costs {
    double empty_step;
    double instruction;      ///< For one element.
    double scattered_access; ///< Of an element with no neighbour beside it.
    double new_line;
    double dependent_round; ///< A round that waits for memory.
    double sharing;         ///< A barrier across a grid, or waking the other cores.
};

constexpr unit_costs gpu{300, 0.01, 0.1, 0, 600, 1200};
constexpr unit_costs cpu{20, 0.012, 0.6, 6, 10, 6000};

const unit_costs& costs_on(const ir::target& device) noexcept {
    return device.cpu_form ? cpu : gpu;
}

} // namespace

double cost_of(const step_work& work, const ir::target& device) noexcept {
    const unit_costs& each = costs_on(device);
    const auto [width, height, depth] = work.extents;
    const auto lanes =
        static_cast<double>(round_up(width, device.cpu_form ? usual_vector(device) : 4));
    return each.empty_step + static_cast<double>(height * depth) *
                                 (each.new_line + lanes * (work.weight * each.instruction +
                                                           work.scattered * each.scattered_access));
}

bool is_worth_sharing(double cost, const ir::target& device) noexcept {
    return (device.cpu_form || device.has_grid_barrier) && cost > 2.5 * costs_on(device).sharing;
}

double shared_cost(double cost, const ir::target& device) noexcept {
    return costs_on(device).sharing + cost / device.compute_units;
}

bool is_worth_sharing_in_grid(double cost) noexcept { return cost > gpu.sharing / 2; }

std::int64_t most_rounds(const ir::target& device, std::int64_t count, int weight) noexcept {
    const unit_costs& each = costs_on(device);
    const double round =
        static_cast<double>(count) * weight * each.instruction / device.compute_units;
    return std::max<std::int64_t>(
        static_cast<std::int64_t>(longest_launch(device) / (round + each.dependent_round)), 1);
}

} // namespace kiln::detail::schedule
