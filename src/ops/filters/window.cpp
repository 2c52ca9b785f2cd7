// Plans and launches the kernels of window.cl.
#include "ops/filters/window.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <kiln/error.hpp>

#include "ops/numerics/real_argument.hpp"
#include "ops/scan/slabs.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

// In the GPU form, each work-item of a team makes a share of a row's elements.
constexpr std::int64_t item_share = 8;
constexpr std::int64_t team = 32;
constexpr std::int64_t tile_width = team * item_share;

/// What window.cl calls a row, and the window along it.
struct window_rows {
    slabs whole;
    std::int64_t taps = 1;
    std::int64_t before = 0;
    /// The extent, the window and the `before` of each further axis that the window spans.
    std::vector<std::int64_t> axes;
};

/// If it `cuts_long_runs`, the elements at one place of the window's last axis may form a row.
window_rows rows_for(const shape& extents, const window_request& wanted, bool cuts_long_runs) {
    if (extents.empty()) {
        return {};
    }
    int axis = ndim_of(extents) - 1;
    while (axis > 0 && wanted.window[axis] == 1) {
        --axis;
    }
    const slabs whole = slabs_around(extents, axis);
    window_rows rows{whole, wanted.window[axis], wanted.before[axis], {}};
    if (cuts_long_runs && whole.inner >= 64) {
        rows = {{whole.outer * whole.length, whole.inner, 1}, 1, 0, {}};
        ++axis;
    }
    for (std::int64_t taps = rows.taps; taps < element_count(wanted.window);) {
        --axis;
        rows.axes.insert(rows.axes.end(),
                         {extents[axis], wanted.window[axis], wanted.before[axis]});
        taps *= wanted.window[axis];
    }
    return rows;
}

/// The local memory that `fold_tiles` needs for `rows` with one further axis, or 0 if that kernel
/// does not suit them.
std::int64_t tile_bytes(const plan::library_program& program, const window_rows& rows,
                        dtype folded) {
    const std::int64_t teams = program.sizes().group / team;
    if (teams == 0 || rows.axes.size() != 3 || rows.axes[0] < teams ||
        rows.whole.length * rows.whole.inner < tile_width / 2) {
        return 0;
    }
    const std::int64_t pitch = tile_width + (rows.taps - 1) * rows.whole.inner;
    const std::int64_t most = program.device().has_little_local_memory ? 15 << 10 : 31 << 10;
    const std::int64_t lines = teams + rows.axes[1] - 1;
    return pitch <= most / size_of(folded) / lines ? lines * pitch * size_of(folded) : 0;
}

} // namespace

scalar border_value(const char* operation, double cval, dtype type) {
    if (is_inexact(type)) {
        return scalar{cval};
    }
    if (std::isnan(cval)) {
        fail<value_error>(operation, ": cval is NaN, which ", type, " cannot hold");
    }
    const auto whole = static_cast<wide_int>(std::clamp(cval, -0x1p65, 0x1p65));
    return ir::integer_scalar(std::clamp(whole, ir::lowest_of(type), ir::highest_of(type)));
}

window_request window_along(const shape& extents, int axis, std::int64_t size) {
    window_request wanted;
    for (int other = 0; other < ndim_of(extents); ++other) {
        wanted.window.push_back(other == axis ? size : 1);
        wanted.before.push_back(other == axis ? size / 2 : 0);
    }
    return wanted;
}

view_data window_folder::run(const view_data& input, const window_request& wanted) const {
    const shape& extents = input.layout.shape;
    context_state& context = program_.context();
    view_data output = allocate_array(operation_, context, stored_,
                                      wanted.length ? shape{*wanted.length} : extents);
    if (element_count(extents) == 0) {
        return output;
    }
    const std::int64_t all_taps = element_count(wanted.window);
    const view_data weights = wanted.weights != nullptr ? *wanted.weights : view_data{};
    const std::int64_t weight_step = wanted.weights == nullptr ? 0 : wanted.reverses ? -1 : 1;
    const auto launch = [&](const char* kernel, std::int64_t groups, const window_rows& rows,
                            const auto&... more) {
        program_.launch(kernel, groups, plan::input(input.memory), input.layout.offset,
                        output.memory, plan::input(weights.memory),
                        weights.layout.offset + (wanted.reverses ? all_taps - 1 : 0), weight_step,
                        real_argument(1, folded_), std::int32_t{wanted.skips_zeros ? 1 : 0},
                        static_cast<std::int32_t>(all_taps / rows.taps), rows.taps, rows.before,
                        rows.whole.length, rows.whole.inner,
                        static_cast<std::int32_t>(wanted.edge.mode),
                        real_argument(border_value(operation_, wanted.edge.cval, folded_), folded_),
                        real_argument(wanted.divisor, folded_), more...);
    };

    window_rows tiled = rows_for(extents, wanted, true);
    if (tiled.axes.empty()) {
        tiled.axes = {tiled.whole.outer, 1, 0};
    }
    if (const std::int64_t bytes = tile_bytes(program_, tiled, folded_);
        bytes > 0 && !wanted.length && !wanted.skips_outside) {
        const std::int64_t height = tiled.axes[0];
        const std::int64_t across = divide_up(tiled.whole.length * tiled.whole.inner, tile_width);
        const std::int64_t down = divide_up(height, program_.sizes().group / team);
        launch("fold_tiles", tiled.whole.outer / height * down * across, tiled,
               static_cast<std::int32_t>(tiled.axes[2]), height, static_cast<std::uint32_t>(across),
               static_cast<std::uint32_t>(down),
               runtime::argument::local(static_cast<std::uint32_t>(bytes)));
        return output;
    }

    // A CPU does better to find each long run's place once, as a row, than for each element. On a
    // GPU, a work-item's elements lie along the window if its neighbours can then still read side
    // by side. Otherwise those of a team interleave.
    const bool is_cpu_form = program_.device().cpu_form;
    const window_rows rows = rows_for(extents, wanted, is_cpu_form);
    const std::int64_t inner = rows.whole.inner;
    const std::int64_t row_size = wanted.length.value_or(rows.whole.length) * inner;
    const bool follows_window =
        inner >= team && inner < (1 << 24) && rows.whole.length >= item_share;
    const std::int64_t pitch =
        follows_window ? inner : std::min(team, divide_up(row_size, item_share));
    const std::int64_t per_row = is_cpu_form ? divide_up(row_size, program_.sizes().strip)
                                             : divide_up(row_size, pitch * item_share) * pitch;
    const std::int64_t items = rows.whole.outer * per_row;
    const view_data table = rows.axes.empty()
                                ? view_data{}
                                : upload_table<std::int64_t>(operation_, context, rows.axes);
    launch("fold_windows", program_.groups_for_each(items), rows,
           std::int32_t{wanted.skips_outside ? 1 : 0}, plan::input(table.memory),
           static_cast<std::int32_t>(rows.axes.size() / 3), row_size,
           static_cast<std::int32_t>(pitch), per_row, items);
    return output;
}

view_data window_folder::run_along(const view_data& input, int axis, std::int64_t size,
                                   images::border edge, double divisor) const {
    const shape& extents = input.layout.shape;
    // The other kernel reads neighbours side by side, and is the quicker up to about this size.
    constexpr std::int64_t longest_direct = 100;
    if (size <= longest_direct) {
        window_request wanted = window_along(extents, axis, size);
        wanted.edge = edge;
        wanted.divisor = divisor;
        return run(input, wanted);
    }
    view_data output = allocate_array(operation_, program_.context(), stored_, extents);
    const view_data ends = stored_ == folded_
                               ? output
                               : allocate_array(operation_, program_.context(), folded_, extents);
    const slabs whole = slabs_around(extents, axis);
    const std::int64_t blocks = divide_up(whole.length, size);
    const std::int64_t items = whole.outer * blocks * whole.inner;
    program_.launch_each("fold_long_windows", items, plan::input(input.memory), input.layout.offset,
                         output.memory, ends.memory, real_argument(1, folded_), size, size / 2,
                         whole.length, whole.inner, static_cast<std::int32_t>(edge.mode),
                         real_argument(border_value(operation_, edge.cval, folded_), folded_),
                         real_argument(divisor, folded_), blocks, items);
    return output;
}

} // namespace kiln::detail
