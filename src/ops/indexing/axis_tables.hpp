// Small tables on the device that turn an element's number into its address. A table has a row for
// each axis, so a program does not depend on the number of axes. Before the rows stands a *quick
// form* of the same table, or zeros if it has none.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "array/node.hpp"

namespace kiln::detail {

/// An extent to divide by, as `divide_by` in gather.cl reads it.
struct table_divisor {
    std::int64_t extent = 1;
    std::int64_t multiplier = 0;
    std::int64_t shift = 0;
};

/// The table of `unravel` in gather.cl.
class axis_table {
public:
    struct row {
        table_divisor divisor;
        std::int64_t stride = 0;
    };

    /// Adds an axis outside all the earlier ones, and merges the two if it can.
    void add(std::int64_t extent, std::int64_t stride);

    /// The addresses of the elements that `numbers` count to in C order.
    [[nodiscard]] node_ptr addresses(const char* operation, context_state& context,
                                     node_ptr numbers) const;

    /// The table on the device, for a kernel that calls `unravel` itself.
    [[nodiscard]] view_data upload(const char* operation, context_state& context) const;

private:
    std::array<row, std::size_t{2} * max_ndim> rows_;
    std::size_t last_ = 0;
};

/// The table of `unravel_padded` in gather.cl.
class padded_axis_table {
public:
    struct row {
        table_divisor divisor; ///< The extent with its padding.
        std::int64_t stride = 0;
        std::int64_t before = 0; ///< The padding in front.
        std::int64_t length = 1; ///< The extent without padding.
        std::int64_t period = 0; ///< The padding's period, or 0 to repeat the edge.
        std::int64_t mirror = 0; ///< Within a period, a place past the end reads this minus itself.
        /// 1 sets bit 0 of the padding's addresses, and needs even strides.
        std::int64_t mark = 0;
    };

    /// Adds an axis outside all the earlier ones.
    void add(const row& axis) { rows_.at(count_++) = axis; }

    /// The addresses of the elements that `numbers` count to in C order.
    [[nodiscard]] node_ptr addresses(const char* operation, context_state& context,
                                     node_ptr numbers) const;

private:
    std::array<row, max_ndim> rows_;
    std::size_t count_ = 0;
};

} // namespace kiln::detail
