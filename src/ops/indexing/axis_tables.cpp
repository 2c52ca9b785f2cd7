#include "ops/indexing/axis_tables.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "array/current.hpp"
#include "device/deferral.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail {

namespace {

/// For numbers of this many bits, a multiplier fits in 32.
constexpr int small_bits = 31;

/// Granlund and Montgomery's division by an invariant integer.
void add_multiplier(table_divisor& divisor) {
    const auto extent = static_cast<std::uint64_t>(divisor.extent);
    divisor.shift = small_bits + static_cast<std::int64_t>(std::bit_width(extent - 1));
    divisor.multiplier = (std::int64_t{1} << divisor.shift) / divisor.extent + 1;
}

/// An axis of a table whose numbers and addresses fit in 32 bits. An address is the sum, over the
/// axes, of `weight` times the number divided by the product of the extents inside that axis. So no
/// axis waits for another, and there is no loop.
struct quick_axis {
    /// Of the division. The innermost axis has none, and 1 here says that the table is quick.
    std::uint32_t multiplier = 0;
    std::uint32_t shift = 0;  ///< After the product's low word is dropped.
    std::uint32_t weight = 0; ///< Its stride, less the whole of the next axis in, modulo 2^32.
    std::uint32_t unused = 0;
};

using quick_axes = std::array<quick_axis, 4>;

/// All zeros if the rows are too many or too large.
quick_axes quick_form(std::span<const axis_table::row> rows) {
    wide_int count = 1;
    wide_int reach = 0;
    for (const axis_table::row& one : rows) {
        count *= one.divisor.extent;
        reach += wide_int{one.divisor.extent - 1} * std::abs(one.stride);
    }
    quick_axes quick;
    if (rows.size() > quick.size() || count == 0 || std::max(count, reach) > INT32_MAX) {
        return quick;
    }
    quick[0] = {1, 0, static_cast<std::uint32_t>(rows[0].stride)};
    table_divisor inside;
    for (std::size_t i = 1; i < rows.size(); ++i) {
        const axis_table::row& inner = rows[i - 1];
        inside.extent *= inner.divisor.extent;
        add_multiplier(inside);
        quick[i] = {
            static_cast<std::uint32_t>(inside.multiplier),
            static_cast<std::uint32_t>(inside.shift - 32),
            static_cast<std::uint32_t>(rows[i].stride - inner.divisor.extent * inner.stride)};
    }
    return quick;
}

/// A table of one padded axis, whose numbers and addresses fit in 32 bits and whose padding repeats
/// no period. In the array and on either side of it, an address is then linear in the place.
struct quick_padding {
    std::int32_t is_quick = 0;
    std::int32_t before = 0;
    std::int32_t length = 0;
    std::int32_t stride = 0;
    std::int32_t start_in_front = 0; ///< The address that the front padding's line has at place 0.
    std::int32_t start_behind = 0;
    std::int32_t stride_outside = 0;
    std::int32_t unused = 0;
};

/// All zeros if the table is not of that kind.
quick_padding quick_form(std::span<const padded_axis_table::row> rows) {
    const padded_axis_table::row& axis = rows.front();
    // Outside the array, a place reads `direction` times itself, plus one of these two.
    const int direction = axis.period == 0 ? 0 : axis.mirror == 0 ? 1 : -1;
    const std::int64_t in_front = direction < 0 ? axis.mirror - axis.period : axis.period;
    const std::int64_t behind = direction == 0  ? axis.length - 1
                                : direction < 0 ? axis.mirror
                                                : -axis.period;
    const std::int64_t last = axis.divisor.extent - 1 - axis.before;
    const auto is_inside = [&](std::int64_t place) { return 0 <= place && place < axis.length; };
    if (rows.size() > 1 || axis.divisor.extent > INT32_MAX ||
        wide_int{axis.length} * std::abs(axis.stride) > INT32_MAX ||
        (axis.before > 0 && !is_inside(in_front - direction * axis.before)) ||
        (last >= axis.length && !is_inside(behind + direction * last))) {
        return {};
    }
    const auto low = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
    return {1,
            low(axis.before),
            low(axis.length),
            low(axis.stride),
            low(in_front * axis.stride + axis.mark),
            low(behind * axis.stride + axis.mark),
            low(direction * axis.stride)};
}

template <class Row>
void complete_divisors(std::span<Row> rows) {
    std::int64_t count = 1;
    for (std::size_t i = rows.size(); i-- > 0;) {
        // The numbers that are divided by this extent are below the product of it and the outer
        // ones.
        count *= rows[i].divisor.extent;
        if (count > 0 && count <= std::int64_t{1} << small_bits) {
            add_multiplier(rows[i].divisor);
        }
    }
    rows.back().divisor.extent = 0;
}

/// Copies a table to the device: its quick form, and then the first `count` of its rows.
template <class Row, std::size_t Capacity>
view_data upload_table(const char* operation, context_state& context,
                       const std::array<Row, Capacity>& rows, std::size_t count) {
    const auto quick = quick_form(std::span{rows}.first(count));
    struct {
        decltype(quick) head;
        std::array<Row, Capacity> rest;
    } whole{quick, rows};
    complete_divisors(std::span{whole.rest}.first(count));
    const std::size_t bytes = sizeof quick + count * sizeof(Row);
    // A table is a constant of its expression: no batch, recording or failed stream holds it back.
    const runtime::deferring_to none{nullptr};
    view_data table =
        allocate_array(operation, context, dtype::int64, {bytes / sizeof(std::int64_t)});
    table.memory->usage.is_status = true;
    context.stream().write(*table.memory, std::as_bytes(std::span{&whole, 1}).first(bytes));
    return table;
}

node_ptr look_up(const char* operation, op code, const view_data& table, node_ptr numbers) {
    return make_operation(operation, code, dtype::int64, make_buffer(dtype::int64, table),
                          std::move(numbers));
}

} // namespace

void axis_table::add(std::int64_t extent, std::int64_t stride) {
    row& inner = rows_[last_];
    if (inner.divisor.extent == 1) {
        inner = {{extent}, stride};
    } else if (stride == inner.stride * inner.divisor.extent) {
        inner.divisor.extent *= extent;
    } else if (extent != 1) {
        rows_.at(++last_) = {{extent}, stride};
    }
}

node_ptr axis_table::addresses(const char* operation, context_state& context,
                               node_ptr numbers) const {
    return look_up(operation, op::unravel, upload(operation, context), std::move(numbers));
}

view_data axis_table::upload(const char* operation, context_state& context) const {
    return upload_table(operation, context, rows_, last_ + 1);
}

node_ptr padded_axis_table::addresses(const char* operation, context_state& context,
                                      node_ptr numbers) const {
    return look_up(operation, op::unravel_padded,
                   upload_table(operation, context, rows_, std::max<std::size_t>(count_, 1)),
                   std::move(numbers));
}

} // namespace kiln::detail
