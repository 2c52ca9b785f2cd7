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

/// What window.cl calls a row, and the window along it.
struct window_rows {
    slabs whole;
    std::int64_t taps = 1;
    std::int64_t before = 0;
    int outer_axes = 0; ///< The array's axes that lie outside a row.
};

window_rows rows_for(const shape& extents, const window_request& wanted, bool is_cpu_form) {
    if (extents.empty()) {
        return {};
    }
    int axis = ndim_of(extents) - 1;
    while (axis > 0 && wanted.window[axis] == 1) {
        --axis;
    }
    const slabs whole = slabs_around(extents, axis);
    // A CPU does better to find each long run's place once, as a row, than for each element.
    if (is_cpu_form && whole.inner >= 64) {
        return {{whole.outer * whole.length, whole.inner, 1}, 1, 0, axis + 1};
    }
    return {whole, wanted.window[axis], wanted.before[axis], axis};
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
    const bool is_cpu_form = program_.device().cpu_form;
    const window_rows rows = rows_for(extents, wanted, is_cpu_form);
    const std::int64_t all_taps = element_count(wanted.window);
    std::vector<std::int64_t> axes;
    for (std::int64_t axis = rows.outer_axes - 1, taps = rows.taps; taps < all_taps; --axis) {
        axes.insert(axes.end(), {extents[axis], wanted.window[axis], wanted.before[axis]});
        taps *= wanted.window[axis];
    }
    const view_data table =
        axes.empty() ? view_data{} : upload_table<std::int64_t>(operation_, context, axes);

    // On a GPU, a work-item's elements lie along the window if its neighbours can then still read
    // side by side. Otherwise those of 32 work-items interleave.
    constexpr std::int64_t share = 8;
    const std::int64_t inner = rows.whole.inner;
    const std::int64_t row_size = wanted.length.value_or(rows.whole.length) * inner;
    const bool follows_window = inner >= 32 && inner < (1 << 24) && rows.whole.length >= share;
    const std::int64_t pitch =
        follows_window ? inner : std::min<std::int64_t>(32, divide_up(row_size, share));
    const std::int64_t per_row = is_cpu_form ? divide_up(row_size, program_.sizes().strip)
                                             : divide_up(row_size, pitch * share) * pitch;
    const std::int64_t items = rows.whole.outer * per_row;

    const view_data weights = wanted.weights != nullptr ? *wanted.weights : view_data{};
    const std::int64_t weight_step = wanted.weights == nullptr ? 0 : wanted.reverses ? -1 : 1;
    program_.launch_each(
        "fold_windows", items, plan::input(input.memory), input.layout.offset, output.memory,
        plan::input(weights.memory), weights.layout.offset + (wanted.reverses ? all_taps - 1 : 0),
        weight_step, real_argument(1, folded_), std::int32_t{wanted.skips_zeros ? 1 : 0},
        std::int32_t{wanted.skips_outside ? 1 : 0}, plan::input(table.memory),
        static_cast<std::int32_t>(axes.size() / 3), static_cast<std::int32_t>(all_taps / rows.taps),
        rows.taps, rows.before, rows.whole.length, inner, row_size,
        static_cast<std::int32_t>(wanted.edge.mode),
        real_argument(border_value(operation_, wanted.edge.cval, folded_), folded_),
        real_argument(wanted.divisor, folded_), static_cast<std::int32_t>(pitch), per_row, items);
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
