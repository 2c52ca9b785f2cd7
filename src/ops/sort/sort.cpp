// Plans and launches the kernels of sort*.cl.
#include "ops/sort/sort.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <kiln/error.hpp>
#include <kiln/indexing.hpp>
#include <kiln/manipulation.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/storage_lock.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "plan/library.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// Places within a row are 32-bit, which halves the traffic for indices.
constexpr std::int64_t longest_row = std::numeric_limits<std::uint32_t>::max();

struct sort_job {
    const char* operation;
    const plan::library_program& program;
    const view_data& input;
    const sorted_rows& output;
    std::int64_t rows;
    std::int64_t length;
    int element_bytes;
    std::int32_t descending;
};

/// Tells a kernel whether it has this buffer.
std::int32_t flag_for(const storage_ptr& memory) noexcept { return memory ? 1 : 0; }

void sort_short_rows(const sort_job& job) {
    const plan::library_program& program = job.program;
    const std::int64_t groups = program.device().cpu_form
                                    ? std::min(job.rows, program.groups_to_fill_device())
                                    : divide_up(job.rows, program.sizes().short_row / job.length);
    program.launch("sort_short_rows", groups, plan::input(job.input.memory),
                   job.input.layout.offset, job.output.values.memory, job.output.order.memory,
                   job.rows, static_cast<std::int32_t>(job.length), job.descending,
                   flag_for(job.output.values.memory), flag_for(job.output.order.memory));
}

void radix_sort(const sort_job& job) {
    const plan::library_program& program = job.program;
    const std::int64_t tile =
        program.device().cpu_form ? 16384 : program.sizes().group * program.sizes().unroll;
    const std::int64_t chunk =
        round_up(divide_up(job.length, divide_up(program.groups_to_fill_device(), job.rows)), tile);
    const std::int64_t chunks = divide_up(job.length, chunk);
    const auto allocate = [&](std::int64_t bytes) {
        return program.context().allocate(job.operation, static_cast<std::uint64_t>(bytes));
    };
    constexpr std::int64_t digits = 256;
    const storage_ptr table = allocate(job.rows * (chunks + 1) * digits * 4);
    const auto segments = static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(chunks / 4, 1, std::min(program.sizes().group, 64)))));

    // A pass's output is released once the next has read it, so the pool alternates two buffers.
    const std::int64_t count = job.rows * job.length;
    storage_ptr values = job.input.memory;
    std::int64_t offset = job.input.layout.offset;
    storage_ptr indices;
    for (int pass = 0; pass < job.element_bytes; ++pass) {
        const auto launch = [&](const char* kernel, const auto&... outputs) {
            program.launch(kernel, job.rows * chunks, plan::input(values), offset, table,
                           job.length, chunk, static_cast<std::uint32_t>(chunks), job.descending,
                           8 * pass, outputs...);
        };
        launch("count_digits");
        program.launch_each("sum_counts", job.rows * digits * segments, table, job.rows,
                            static_cast<std::uint32_t>(chunks), segments);

        const int passes_left = job.element_bytes - 1 - pass;
        const bool is_last = passes_left == 0;
        // The result's storage serves as one of those two buffers.
        storage_ptr moved_values = passes_left % 2 == 0 ? job.output.values.memory : storage_ptr{};
        if (!moved_values && !is_last) {
            moved_values = allocate(count * job.element_bytes);
        }
        if (job.output.order.memory) {
            storage_ptr moved_indices = is_last ? storage_ptr{} : allocate(count * 4);
            launch("scatter_pairs", moved_values, indices, moved_indices,
                   is_last ? job.output.order.memory : storage_ptr{}, flag_for(moved_values));
            indices = std::move(moved_indices);
        } else {
            launch("scatter_values", moved_values);
        }
        values = std::move(moved_values);
        offset = 0;
    }
}

/// Sorts `value`, as mapped by `there`, along the last axis.
sorted_rows sort_last_axis(const char* operation, const operand& value, const axis_map& there,
                           const sort_request& wanted) {
    const auto sort = [&](const operand& rows) {
        return sort_rows(operation, context_or_current(context_of(value)), rows, there.shape[-1],
                         wanted);
    };
    return value.data != nullptr ? sort(operand_of(mapped(*value.data, there), value.type.type))
                                 : sort(operand_of(mapped(value, there)));
}

/// Sorts along `axis`, and returns the one part that `wanted` names.
view_data sort_along(const char* operation, const operand& value, std::int64_t axis,
                     const sort_request& wanted) {
    const shape& extents = shape_of(value);
    const int along = ir::checked_axis(operation, axis, extents);
    context_state& context = context_or_current(context_of(value));
    const axis_map there = swapped_axes_map(operation, extents, along, -1);
    const sorted_rows both = sort_last_axis(operation, value, there, wanted);
    const view_data& sorted = wanted.values ? both.values : both.order;

    const view_data back = mapped(sorted, swapped_axes_map(operation, there.shape, along, -1));
    const dtype type = wanted.values ? value.type.type : dtype::int64;
    view_data result = contiguous(operation, context, operand_of(back, type), type);
    result.layout = ir::contiguous_layout(extents);
    return result;
}

/// NumPy's order, from three stable sorts: by imaginary part, by real part, and NaNs to the end.
sorted_rows sort_complex_rows(const char* operation, context_state& context, const operand& value,
                              std::int64_t length, const sort_request& wanted) {
    const dtype type = value.type.type;
    const shape& extents = shape_of(value);
    view_data rows = contiguous(operation, context, value, type);
    const std::int64_t offset = rows.layout.offset;
    rows.layout = ir::contiguous_layout({length > 0 ? element_count(extents) / length : 0, length});
    rows.layout.offset = offset;

    const auto order_by = [&](op key, const node_ptr& values, sort_order direction) {
        return sort_rows(operation, context, operand_of(combine(key, values)), length,
                         {.direction = direction, .order = true})
            .order;
    };
    const auto arranged = [](const view_data& data, dtype of, const view_data& places) {
        return take_along_axis(operand_of(data, of), operand_of(places, dtype::int64), -1);
    };
    view_data order = order_by(op::imag, make_load(type, rows), wanted.direction);
    for (const op key : {op::real, op::isnan}) {
        const view_data moves = order_by(key, arranged(rows, type, order),
                                         key == op::real ? wanted.direction : ascending);
        order = evaluate_in(operation, context, *arranged(order, dtype::int64, moves));
    }
    sorted_rows output;
    if (wanted.values) {
        output.values = evaluate_in(operation, context, *arranged(rows, type, order));
        output.values.layout = ir::contiguous_layout(extents);
    }
    if (wanted.order) {
        output.order = std::move(order);
        output.order.layout = ir::contiguous_layout(extents);
    }
    return output;
}

} // namespace

sorted_rows sort_rows(const char* operation, context_state& context, const operand& value,
                      std::int64_t length, const sort_request& wanted) {
    const shape& extents = shape_of(value);
    const std::int64_t count = element_count(extents);
    if (count > 0 && length > longest_row) {
        fail<value_error>(operation, ": cannot sort ", length,
                          " elements as one row; the limit is ", longest_row);
    }
    const dtype type = value.type.type;
    if (is_complex(type)) {
        return sort_complex_rows(operation, context, value, length, wanted);
    }
    const plan::library_program program{context, {"sort", {type}}};
    const view_data input = contiguous(operation, context, value, type);
    sorted_rows output;
    if (wanted.values) {
        output.values = allocate_array(operation, context, type, extents);
    }
    if (wanted.order) {
        output.order = allocate_array(operation, context, dtype::int64, extents);
    }
    if (count > 0) {
        const runtime::storage_lock whole{plan::input(input.memory)};
        const sort_job job{.operation = operation,
                           .program = program,
                           .input = input,
                           .output = output,
                           .rows = count / length,
                           .length = length,
                           .element_bytes = size_of(type),
                           .descending = wanted.direction == descending ? 1 : 0};
        if (length <= program.sizes().short_row) {
            sort_short_rows(job);
        } else {
            radix_sort(job);
        }
    }
    return output;
}

view_data sorted_values(const operand& value, std::int64_t axis, sort_order direction) {
    return sort_along("sort", value, axis, {.direction = direction, .values = true});
}

view_data sorted_indices(const operand& value, std::int64_t axis, sort_order direction) {
    return sort_along("argsort", value, axis, {.direction = direction, .order = true});
}

view_data partitioned(const operand& value, std::int64_t kth, std::int64_t axis,
                      bool wants_indices) {
    const char* const operation = wants_indices ? "argpartition" : "partition";
    const shape& extents = shape_of(value);
    const std::int64_t length = extents[ir::checked_axis(operation, axis, extents)];
    if (element_count(extents) > 0 && (kth < -length || kth >= length)) {
        fail<value_error>(operation, ": kth is ", kth, ", which is out of range for axis ", axis,
                          " of shape ", extents);
    }
    // A sorted line is partitioned at every place, and a radix sort takes linear time too.
    return sort_along(operation, value, axis, {.values = !wants_indices, .order = wants_indices});
}

std::pair<view_data, view_data> first_in_order(const operand& value, std::int64_t count,
                                               std::int64_t axis, sort_order direction) {
    const char* const operation = "top_k";
    const shape& extents = shape_of(value);
    const int along = ir::checked_axis(operation, axis, extents);
    if (count < 0 || count > extents[along]) {
        fail<value_error>(operation, ": cannot take ", count, " elements along axis ", axis,
                          " of shape ", extents);
    }
    context_state& context = context_or_current(context_of(value));
    const axis_map there = swapped_axes_map(operation, extents, along, -1);
    const sorted_rows sorted = sort_last_axis(operation, value, there, {direction, true, true});
    axis_map back = swapped_axes_map(operation, there.shape, along, -1);
    back.shape[along] = count;
    const auto first = [&](const view_data& rows, dtype type) {
        return evaluate_in(operation, context, *make_load(type, mapped(rows, back)));
    };
    return {first(sorted.values, value.type.type), first(sorted.order, dtype::int64)};
}

} // namespace kiln::detail
