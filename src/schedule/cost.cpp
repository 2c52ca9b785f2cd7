#include "schedule/cost.hpp"

#include <algorithm>

namespace kiln::detail::schedule {

namespace {

// In nanoseconds: on one of a GPU's compute units, and on one core.
constexpr step_cost launch{5500, 15000};
constexpr step_cost empty_step{300, 20};
constexpr step_cost instruction{0.01, 0.03};  ///< For one element.
constexpr step_cost scattered_access{0.1, 1}; ///< Of an element with no neighbour beside it.
constexpr step_cost new_row{0, 10};           ///< For each operand, with its ragged end.
constexpr step_cost dependent_round{600, 10}; ///< A round that waits for memory.
constexpr int unravelling_weight = 6;         ///< The GPU form has to find an element's row.

} // namespace

step_cost cost_of(const step& next, int weight) noexcept {
    const auto [width, height, count] = next.extents;
    if (next.kind->is_fold) {
        const double work = static_cast<double>(width) * count * weight;
        return {empty_step.gpu + work * instruction.gpu, empty_step.cpu + work * instruction.cpu};
    }
    const auto scattered = std::ranges::count_if(next.operands, [](const step_operand& one) {
        return one.walk[1] != 0 && one.walk[1] != 1;
    });
    const double rows =
        static_cast<double>(count) / width * static_cast<double>(next.operands.size());
    const auto total = [&](double step_cost::*form, int instructions) {
        return empty_step.*form + rows * new_row.*form +
               count * (instructions * instruction.*form +
                        static_cast<double>(scattered) * scattered_access.*form);
    };
    return {total(&step_cost::gpu, weight + (width < count ? unravelling_weight : 0)),
            total(&step_cost::cpu, weight)};
}

double cost_of(const statement_list& all, const ir::target& device) noexcept {
    double time = 0;
    for (const statement_list::statement& next : all.statements) {
        time += cost_on(device, next.form->steps.cost);
    }
    return time;
}

bool beats_launches(const ir::target& device, const step_cost& cost, std::size_t passes) noexcept {
    return cost_on(device, cost) < cost_on(device, launch) * static_cast<double>(passes);
}

std::int64_t most_rounds(const ir::target& device, std::int64_t count, int weight) noexcept {
    const double round =
        static_cast<double>(count) * weight * cost_on(device, instruction) / device.compute_units;
    return std::max<std::int64_t>(
        static_cast<std::int64_t>(longest_launch(device) /
                                  (round + cost_on(device, dependent_round))),
        1);
}

} // namespace kiln::detail::schedule
