// A product of matrices in the tiles of cl/product.cl, along with the stores that follow it.
#include <algorithm>
#include <cstdlib>

#include "ir/extract.hpp"
#include "ir/layout.hpp"
#include "ir/product.hpp"
#include "plan/reduction_planner.hpp"

namespace kiln::detail::plan {

namespace {

using std::int64_t;

// The places of the axes in a launch. Those of the stack follow.
enum : std::uint8_t { column_axis, row_axis, depth_axis, first_stack_axis };

ir::operand_set loads_under(const ir::formula& code, int root) {
    ir::operand_set found = 0;
    for (const int position : ir::cone_of(code, {root})) {
        const ir::instruction& one = code.instructions[position];
        found |= one.code == op::load ? ir::operand_set{1} << one.slot : 0;
    }
    return found;
}

/// Moves to `place` the longest later axis along which the operands `still` all have stride 0. If
/// there is none, it adds an axis of extent 1.
void bring_forward(iteration& loops, int place, ir::operand_set still) {
    int best = -1;
    for (int axis = place; axis < loops.ndim; ++axis) {
        bool suits = best < 0 || loops.extents[axis] > loops.extents[best];
        for_each_member(still,
                        [&](int slot) { suits = suits && loops.walks[slot].strides[axis] == 0; });
        best = suits ? axis : best;
    }
    if (best < 0) {
        best = loops.ndim++;
        loops.extents[best] = 1;
        for (walk& operand : loops.walks) {
            operand.strides[best] = 0;
        }
    }
    loops.swap_axes(place, best);
}

/// Whether most operands of a factor have a shorter stride along the depth than along `side`.
bool is_deep(const iteration& loops, ir::operand_set factor, int side) {
    int score = 0;
    for_each_member(factor, [&](int slot) {
        const int64_t deep = std::abs(loops.walks[slot].strides[depth_axis]);
        const int64_t wide = std::abs(loops.walks[slot].strides[side]);
        score += deep == 0 || wide == 0 ? 0 : deep <= wide ? 1 : -1;
    });
    return score >= 0;
}

reduction_geometry spread_tiles(const iteration& loops, const ir::product_blocking& sizes,
                                const ir::target& device) {
    reduction_geometry planned;
    ir::reduction_settings& set = planned.settings;
    set.columns = loops.extents[column_axis];
    set.rows = loops.extents[row_axis];
    set.length = loops.extents[depth_axis];
    int64_t matrices = 1;
    for (int axis = first_stack_axis; axis < loops.ndim; ++axis) {
        matrices *= loops.extents[axis];
        if (axis + 1 < loops.ndim) {
            planned.tabled.push_back(axis);
        }
    }
    set.outputs = matrices * set.rows * set.columns;
    set.kept_table_axes = std::ssize(planned.tabled);
    planned.inner = {column_axis, row_axis};
    planned.outer = {depth_axis, loops.ndim > first_stack_axis ? loops.ndim - 1 : -1};

    const auto count = [&](const ir::product_blocking::tile& tile) {
        return matrices * divide_up(set.rows, tile.rows) * divide_up(set.columns, tile.columns);
    };
    const auto time = [&](const ir::product_blocking::tile& tile) {
        return static_cast<double>(divide_up(count(tile), device.compute_units) * tile.rows *
                                   tile.columns);
    };
    const bool is_wide = sizes.wide && time(*sizes.wide) < sizes.narrow_cost * time(sizes.narrow);
    const ir::product_blocking::tile chosen = is_wide ? *sizes.wide : sizes.narrow;
    const int64_t tiles = count(chosen);
    planned.kernel = is_wide ? ir::entry::wide_product : ir::entry::product;

    // If there are too few tiles to occupy the device, the depth is cut into parts. A part's length
    // must also fit in 32 bits.
    constexpr int64_t least_depth = 256;
    const int64_t wanted =
        std::min((is_wide ? 1 : 3) * device.compute_units / tiles, set.length / least_depth);
    set.length_each = round_up(
        divide_up(set.length, std::max(wanted, divide_up(set.length, 1 << 30))), chosen.step);
    set.length_parts = divide_up(set.length, set.length_each);
    const int64_t group = int64_t{sizes.items_across} * sizes.items_across;
    planned.global = {static_cast<std::size_t>(tiles * group),
                      static_cast<std::size_t>(set.length_parts), 1};
    planned.local[0] = static_cast<std::size_t>(group);
    return planned;
}

} // namespace

/// How the stores walk the reduction's results. There is no value unless they read each result
/// once, and share no array of more than one element with the reduction's input.
std::optional<alignment> reduction_planner::align_stores() const {
    const shape& extents = original(sinks_.size() - 1).shape;
    const ir::operand_set reads = sinks_.reads_of(sinks_.stores());
    const ir::operand_set results = sinks_.results_of(1);
    const std::optional<alignment> axes = align(std::countr_zero(results), extents);
    bool fits = element_count(extents) == ir::distinct_elements(original(0));
    for_each_member(results, [&](int slot) { fits = fits && align(slot, extents) == axes; });
    for_each_member(sinks_.stores(),
                    [&](int store) { fits = fits && original(store).shape == extents; });
    for_each_member(reads & sinks_[0].reads, [&](int slot) {
        fits = fits && ir::distinct_elements(*originals_[slot]) == 1;
    });
    return fits ? axes : std::nullopt;
}

/// Leaves the axes of the product in `loops_`, or no axes if there are too many. With `stores`, the
/// operands of the stores are laid out along them too.
void reduction_planner::lay_out_tiles(const std::array<ir::operand_set, 2>& factors,
                                      const std::optional<alignment>& stores) {
    shape extents = original(0).shape;
    const int ndim = ndim_of(extents);
    const int64_t depth = std::exchange(extents[ndim - 1], 1);
    const ir::operand_set own = sinks_[0].reads | (stores ? 0 : sinks_.slots_of(1));
    const ir::operand_set later = stores
                                      ? (sinks_.reads_of(sinks_.stores()) & ~sinks_.results_of(1)) |
                                            sinks_.slots_of(sinks_.stores())
                                      : 0;
    const int store_ndim = ndim_of(original(sinks_.size() - 1).shape);
    launch_operands_ = work_->operands;
    // `write_axis_table` leaves out the last operand, so this one is only there to be left out.
    launch_operands_.push_back({nullptr, nullptr, dtype::int64, op::position});
    launch_layouts_.assign(launch_operands_.size(), {extents});
    for (int slot = 0; slot < std::ssize(launch_operands_); ++slot) {
        ir::strided_operand& operand = launch_operands_[slot];
        const layout* const whole = std::exchange(operand.where, &launch_layouts_[slot]);
        if (!ir::contains(own | later, slot)) {
            operand.source = no_source;
            continue;
        }
        launch_layouts_[slot].offset = whole->offset;
        for (int axis = 0; axis < ndim; ++axis) {
            launch_layouts_[slot].strides[axis] =
                ir::contains(own, slot) ? ir::broadcast_stride(*whole, axis, ndim)
                : stores && (*stores)[axis] >= 0
                    ? ir::broadcast_stride(*whole, (*stores)[axis], store_ndim)
                    : 0;
        }
    }
    merge_axes(loops_, extents, launch_operands_, sinks_[stores ? sinks_.size() - 1 : 0].slot);
    if (loops_.ndim + first_stack_axis > max_ndim) {
        loops_.ndim = 0;
        return;
    }
    bring_forward(loops_, column_axis, factors[0]);
    bring_forward(loops_, row_axis, factors[1]);
    loops_.extents[loops_.ndim] = depth;
    for (std::size_t slot = 0; slot < loops_.walks.size(); ++slot) {
        loops_.walks[slot].strides[loops_.ndim] = launch_layouts_[slot].strides[ndim - 1];
    }
    loops_.swap_axes(depth_axis, loops_.ndim++);
}

bool reduction_planner::try_tiles(bool with_stores) {
    const std::optional<ir::product_parts> parts =
        setting_.device->cpu_form ||
                work_->operands[sinks_[0].slot].product == ir::product_kind::none ||
                element_count(original(0).shape) == 0
            ? std::nullopt
            : ir::find_product(work_->code);
    const std::optional<alignment> stores = parts && with_stores ? align_stores() : std::nullopt;
    if (!parts || with_stores != stores.has_value()) {
        return false;
    }
    const std::array factors{loads_under(work_->code, parts->factors[0]),
                             loads_under(work_->code, parts->factors[1])};
    lay_out_tiles(factors, stores);
    const bool is_required = work_->code.instructions[parts->multiplication].code == op::matmul;
    if (loops_.ndim == 0 ||
        !(is_required || (ir::suits_tiles(loops_.extents[row_axis], loops_.extents[column_axis]) &&
                          ir::is_worth_a_program(work_->operands[sinks_[0].slot])))) {
        return false;
    }
    if (stores) {
        // A store's own loads may read the element that it overwrites, but a factor's may not. So
        // each set gets its own snapshot step.
        ir::statement reads = *work_;
        for (const bool of_factors : {true, false}) {
            for (int slot = 0; slot < std::ssize(reads.operands); ++slot) {
                const op role = work_->operands[slot].role;
                reads.operands[slot].role =
                    role == op::load && ir::contains(sinks_[0].reads, slot) != of_factors
                        ? op::position
                        : role;
            }
            setting_.backend->protect(reads, !of_factors);
            reads.buffers.clear();
        }
    }

    reduction_geometry planned =
        spread_tiles(loops_, setting_.backend->prepare_tiles(*parts), *setting_.device);
    ir::reduction_settings& set = planned.settings;
    set.active = stores ? 1 : 0;
    set.x_is_deep = is_deep(loops_, factors[0], row_axis) ? 1 : 0;
    set.y_is_deep = is_deep(loops_, factors[1], column_axis) ? 1 : 0;
    if (set.length_parts == 1) {
        setting_.backend->launch({planned, loops_, launch_operands_, 0, {}});
        return true;
    }
    const int partials = setting_.backend->reserve(
        reduction_backend::partials_purpose,
        set.length_parts * set.outputs * size_of(work_->operands[sinks_[0].slot].type));
    // The first launch writes no destination, so a failure between the two launches spoils none.
    std::vector<ir::strided_operand> inputs = launch_operands_;
    for (int slot = 0; slot < std::ssize(inputs); ++slot) {
        inputs[slot].source = ir::contains(sinks_[0].reads, slot) ? inputs[slot].source : no_source;
    }
    const int64_t active = std::exchange(set.active, 0);
    setting_.backend->launch({planned, loops_, inputs, partials, {}});
    set.active = active;
    planned.kernel = ir::entry::add_parts;
    planned.local[0] = std::min<std::size_t>(planned.local[0], 64);
    planned.global = {
        static_cast<std::size_t>(round_up(set.outputs, static_cast<int64_t>(planned.local[0]))), 1,
        1};
    setting_.backend->launch({planned, loops_, launch_operands_, partials, {}});
    return true;
}

} // namespace kiln::detail::plan
