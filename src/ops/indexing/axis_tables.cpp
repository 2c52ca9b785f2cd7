#include "ops/indexing/axis_tables.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "array/current.hpp"
#include "device/deferral.hpp"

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

/// Completes the divisors of `rows`, and copies them to the device.
template <class Row>
view_data upload_rows(const char* operation, context_state& context, std::span<Row> rows) {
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
    // A table is a constant of its expression: no batch, recording or failed stream holds it back.
    const runtime::deferring_to none{nullptr};
    view_data table = allocate_array(operation, context, dtype::int64,
                                     {rows.size_bytes() / sizeof(std::int64_t)});
    table.memory->usage.is_status = true;
    context.stream().write(*table.memory, std::as_bytes(rows));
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
    auto rows = rows_;
    return upload_rows(operation, context, std::span{rows}.first(last_ + 1));
}

node_ptr padded_axis_table::addresses(const char* operation, context_state& context,
                                      node_ptr numbers) const {
    auto rows = rows_;
    return look_up(
        operation, op::unravel_padded,
        upload_rows(operation, context, std::span{rows}.first(std::max<std::size_t>(count_, 1))),
        std::move(numbers));
}

} // namespace kiln::detail
