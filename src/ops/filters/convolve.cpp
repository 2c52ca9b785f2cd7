// NumPy's rules for windows and convolutions, and the launches of overlap_save.cl.
#include "ops/filters/convolve.hpp"

#include <algorithm>
#include <bit>

#include <kiln/error.hpp>
#include <kiln/windows.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/staging.hpp"
#include "device/storage_lock.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "ops/scan/slabs.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The base-2 logarithm of `count`, rounded up.
int bits_for(std::int64_t count) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

/// Transforms take a dozen launches, so only a large job repays them. But one work-item sums a
/// whole window, which is too slow for a very long one however few there are.
bool prefers_transforms(const ir::target& device, std::int64_t taps, std::int64_t outputs) {
    const std::int64_t least_taps = device.cpu_form ? 160 : 80;
    const std::int64_t least_products = std::int64_t{1} << (device.cpu_form ? 22 : 28);
    return taps > 2048 || (taps > least_taps && outputs > least_products / taps);
}

/// `is_correlation` reverses and conjugates `y`.
view_data convolve_vectors(const char* operation, const operand& x, const operand& y,
                           convolve_mode mode, bool is_correlation) {
    if (shape_of(x).size() > 1 || shape_of(y).size() > 1) {
        fail<shape_error>(operation, ": shapes ", shape_of(x), " and ", shape_of(y),
                          " must be vectors; ndimage::", operation, " takes more axes");
    }
    const std::int64_t x_length = element_count(shape_of(x));
    const std::int64_t y_length = element_count(shape_of(y));
    if (x_length == 0 || y_length == 0) {
        fail<value_error>(operation, ": the vectors have ", x_length, " and ", y_length,
                          " elements, and neither can be empty");
    }
    context_state& context =
        context_or_current(common_context(operation, context_of(x), context_of(y)));
    const dtype result = promote(x.type.type, y.type.type);
    // Sums of integers wrap to the same values in any wider type.
    const dtype type = is_inexact(result) ? working_type(result) : dtype::uint64;
    const line_convolver convolver{operation, context, type};
    const auto staged = [&](const operand& value) {
        view_data vector = contiguous(operation, context, value, type);
        vector.layout.shape = {element_count(shape_of(value))};
        return vector;
    };
    const auto mirrored = [&] {
        const node_ptr reversed = mapped(y, flipped_map(operation, shape_of(y), nullptr));
        return is_complex(reversed->type) ? combine(op::conj, reversed) : reversed;
    };
    view_data longer = staged(x);
    view_data shorter = is_correlation ? staged(operand_of(mirrored())) : staged(y);
    if (x_length < y_length) {
        std::swap(longer, shorter);
    }
    const auto [m, n] = std::minmax(x_length, y_length);
    // NumPy reverses the correlation of swapped vectors, which moves the middle of an even one.
    const std::int64_t middle = is_correlation && x_length < y_length ? m / 2 : (m - 1) / 2;
    const view_data sums =
        mode == convolve_mode::full   ? convolver.run(longer, 0, shorter, 0, n + m - 1)
        : mode == convolve_mode::same ? convolver.run(longer, 0, shorter, middle, n)
                                      : convolver.run(longer, 0, shorter, m - 1, n - m + 1);
    return type == result ? sums : evaluate(operand_of(sums, type), result);
}

} // namespace

line_convolver::line_convolver(const char* operation, context_state& context, dtype type)
    : operation_{operation}, type_{type}, direct_{operation, context, "window_sum", type, type} {
    if (is_inexact(type)) {
        transforms_.emplace(context, codegen::library_key{"overlap_save", {type}});
    }
}

view_data line_convolver::run(const view_data& input, int axis, const view_data& taps,
                              std::int64_t start, std::int64_t count) const {
    const shape& extents = input.layout.shape;
    const std::int64_t tap_count = element_count(taps.layout.shape);
    const std::int64_t outputs = element_count(extents) / extents[axis] * count;
    if (transforms_ && prefers_transforms(transforms_->device(), tap_count, outputs)) {
        return overlap_save(*transforms_, input, axis, taps, start, count);
    }
    window_request wanted = window_along(extents, axis, tap_count);
    wanted.before[axis] = tap_count - 1 - start;
    wanted.weights = &taps;
    wanted.reverses = true;
    wanted.skips_outside = true;
    if (count != extents[axis]) {
        wanted.length = count;
    }
    return direct_.run(input, wanted);
}

view_data line_convolver::overlap_save(const plan::library_program& program, const view_data& input,
                                       int axis, const view_data& taps, std::int64_t start,
                                       std::int64_t count) const {
    context_state& context = program.context();
    const slabs whole = slabs_around(input.layout.shape, axis);
    const std::int64_t tap_count = element_count(taps.layout.shape);
    const std::int64_t pieces = is_complex(type_) ? 1 : 2;
    // A pass takes three bits, so blocks are as long as the same number of passes allows.
    const int bits = std::clamp(bits_for(divide_up(count, pieces) + tap_count - 1), 6,
                                static_cast<int>(round_up(bits_for(3 * tap_count), 3)));
    const std::int64_t points = std::int64_t{1} << bits;
    const std::int64_t per_line = divide_up(count, pieces * (points - tap_count + 1));
    const std::int64_t block_count = whole.outer * whole.inner * per_line;

    shape extents = input.layout.shape;
    extents[axis] = count;
    view_data output = allocate_array(operation_, context, type_, extents);
    const dtype point = complex_type(type_);
    const view_data blocks = allocate_array(operation_, context, point, {1 + block_count, points});
    const view_data roots = allocate_array(operation_, context, point, {points / 8});
    const runtime::storage_lock atomic{plan::input(input.memory), plan::input(taps.memory)};
    program.launch_each("make_roots", points / 8, roots.memory, points);

    const auto pass = [&](const char* kernel, int stride_bits, std::int64_t item_count,
                          const auto&... more) {
        program.launch_each(kernel, item_count, blocks.memory, plan::input(roots.memory), bits,
                            stride_bits, item_count, plan::input(input.memory), input.layout.offset,
                            whole.length, whole.inner, plan::input(taps.memory), taps.layout.offset,
                            tap_count, start, per_line, more...);
    };
    const std::int64_t item_count = block_count * points / 8;
    int span_bits = bits;
    for (; span_bits > 3; span_bits -= 3) {
        pass("transform_blocks", span_bits - 3, item_count + points / 8);
    }
    program.launch_each("multiply_spectra", item_count, blocks.memory, bits, 1 << span_bits,
                        item_count);
    for (; span_bits < bits; span_bits += 3) {
        pass("restore_blocks", span_bits, item_count, output.memory, count);
    }
    return output;
}

axis_map sliding_window_map(const shape& source, const shape& window, const axes* along) {
    const char* const name = "sliding_window_view";
    if (window.size() != (along != nullptr ? along->size() : source.size())) {
        fail<value_error>(name, ": window ", window, " needs an extent for each of ",
                          along != nullptr ? concat("axes ", *along)
                                           : concat("the axes of shape ", source));
    }
    axis_map map = identity_map(source);
    for (int i = 0; i < ndim_of(window); ++i) {
        const int axis = along != nullptr ? ir::checked_axis(name, (*along)[i], source) : i;
        if (window[i] < 0 || window[i] > map.shape[axis]) {
            fail<value_error>(name, ": window ", window, " does not fit in shape ", source);
        }
        map.shape[axis] -= window[i] - 1;
        add_axis(map, window[i], axis, 1);
    }
    if (ir::checked_count(name, map.shape) < 0) {
        fail<shape_error>(name, ": shape ", map.shape, " has too many elements");
    }
    return map;
}

view_data convolution(const operand& x, const operand& y, convolve_mode mode) {
    return convolve_vectors("convolve", x, y, mode, false);
}

view_data correlation(const operand& x, const operand& y, convolve_mode mode) {
    return convolve_vectors("correlate", x, y, mode, true);
}

} // namespace kiln::detail
