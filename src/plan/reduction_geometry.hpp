// How a launch spreads reductions, and the stores that follow them, over work-items.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/reduction.hpp"
#include "ir/target.hpp"
#include "plan/iteration.hpp"

namespace kiln::detail::plan {

enum class reduction_mode : std::uint8_t {
    plain,     ///< Gives results, or partial ones if it cuts the work into parts.
    partial,   ///< Must give partial results.
    nested,    ///< As `plain`, with a short reduction inside.
    combining, ///< Reads partial results.
};

struct reduction_request {
    /// The last walk marks the axes: its stride is 0 along those that are reduced.
    const iteration& loops;
    const ir::target& device;
    const ir::blocking& sizes;
    int group_limit;
    int slot_count;          ///< CPU form: scratch slots for each work-item.
    std::int64_t most_parts; ///< The work for one output is cut into at most so many.
    reduction_mode mode;
    bool may_hold; ///< The launch is the whole statement, and there is a `held` kernel.
};

struct reduction_geometry {
    ir::entry kernel = ir::entry::reduce;
    ir::reduction_settings settings;
    std::array<std::size_t, 3> global{1, 1, 1};
    std::array<std::size_t, 3> local{1, 1, 1};
    std::int64_t parts = 1;
    std::int64_t scratch_bytes = 0;

    /// The axes of an operand's `_stride` and `_outer` arguments; -1 where there is none.
    std::array<int, 2> inner{-1, -1};
    std::array<int, 2> outer{-1, -1};
    /// The axes that the kernel reads from a table, the reduced ones first.
    axes tabled;
};

reduction_geometry plan_reduction(const reduction_request& request);

/// For each tabled axis: its extent, then the stride of each walk but the last.
void write_axis_table(const reduction_geometry& planned, const iteration& loops,
                      std::vector<std::int64_t>& table);

} // namespace kiln::detail::plan
