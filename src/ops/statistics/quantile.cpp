// `median` and `quantile`: sort each line, and read it at the same places.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>
#include <kiln/statistics.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "ops/numerics/parts.hpp"
#include "ops/sort/sort.hpp"
#include "ops/statistics/scalars.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// For each element of a result, the elements that go into it, in ascending order.
class sorted_lines {
public:
    sorted_lines(const char* operation, const operand& value, dtype result,
                 const reduce_options& options)
        : operation_{operation}, type_{value.type.type}, result_{result},
          context_{context_or_current(context_of(value))} {
        const shape& extents = shape_of(value);
        const ir::axis_set reduced = ir::checked_axes(operation, options.chosen, extents);
        axis_map lines;
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            if (!ir::contains(reduced, axis)) {
                add_axis(lines, extents[axis], axis, 1);
                extents_.push_back(extents[axis]);
            } else if (options.keeps_axes) {
                extents_.push_back(1);
            }
        }
        for (int axis = 0; axis < ndim_of(extents); ++axis) {
            if (ir::contains(reduced, axis)) {
                add_axis(lines, extents[axis], axis, 1);
                length_ *= extents[axis];
            }
        }
        const auto sort = [&](const operand& rows) {
            return sort_rows(operation, context_, rows, length_, {.values = true}).values;
        };
        sorted_ = value.data != nullptr ? sort(operand_of(mapped(*value.data, lines), type_))
                                        : sort(operand_of(mapped(value, lines)));
    }

    [[nodiscard]] std::int64_t length() const noexcept { return length_; }

    /// The element at `place` in each line, in a type fit for arithmetic.
    [[nodiscard]] node_ptr at(std::int64_t place) const {
        layout where = ir::contiguous_layout(extents_);
        where.offset = place;
        for (std::int64_t& stride : where.strides) {
            stride *= length_;
        }
        return convert(operation_, operand_of({sorted_.memory, where, new_token()}, type_),
                       working_type(result_));
    }

    /// A new array whose axes are `leading` and then those of the reduction's result. Part `i`
    /// along the leading axes holds `value_for(i)`. A line that has a NaN, which sorts last, gives
    /// NaN.
    template <class ValueFor>
    [[nodiscard]] view_data collect(shape leading, const ValueFor& value_for) const {
        const std::int64_t count = element_count(leading);
        for (const std::int64_t extent : extents_) {
            leading.push_back(extent);
        }
        if (length_ == 0) {
            const operand like = operand_of(sorted_, type_);
            return make_full(operation_, result_, leading,
                             scalar{std::numeric_limits<double>::quiet_NaN()}, &like);
        }
        view_data all = allocate_array(operation_, context_, result_, leading);
        for (std::int64_t i = 0; i < count; ++i) {
            view_data part{all.memory, ir::contiguous_layout(extents_), new_token()};
            part.layout.offset = i * element_count(extents_);
            const node_ptr last = at(length_ - 1);
            const node_ptr chosen =
                combine(op::where, combine(op::isnan, last), last, value_for(i));
            store(operation_, part, result_, chosen);
        }
        return all;
    }

private:
    const char* operation_;
    dtype type_;
    dtype result_;
    context_state& context_;
    shape extents_;
    std::int64_t length_ = 1;
    view_data sorted_;
};

/// The value that lies the share `fraction` of the way through each line.
node_ptr interpolate(const sorted_lines& lines, double fraction) {
    const std::int64_t last = lines.length() - 1;
    const double place = fraction * static_cast<double>(last);
    const auto below = static_cast<std::int64_t>(place);
    const double share = place - static_cast<double>(below);
    const node_ptr low = lines.at(below);
    const node_ptr high = lines.at(std::min(below + 1, last));
    // Measuring from the nearer element keeps the result between the two.
    const bool from_high = share >= 0.5;
    const node_ptr step =
        combine(op::multiply, combine(op::subtract, high, low), from_high ? share - 1 : share);
    const node_ptr between = combine(op::add, combine(op::where, from_high, high, low), step);
    return combine(op::where, share == 0, low, between);
}

} // namespace

view_data median_of(const operand& value, dtype result, const reduce_options& options) {
    const sorted_lines lines{"median", value, result, options};
    return lines.collect({}, [&](std::int64_t /*number*/) {
        const node_ptr low = lines.at((lines.length() - 1) / 2);
        const node_ptr between =
            combine(op::divide, combine(op::add, low, lines.at(lines.length() / 2)), 2);
        return combine(op::where, lines.length() % 2 != 0, low, between);
    });
}

view_data quantile_of(const char* operation, const operand& value, dtype result, double rank,
                      double highest_rank, const reduce_options& options) {
    return quantiles_of(operation, value, result, {&rank, 1}, {}, highest_rank, options);
}

view_data quantiles_of(const char* operation, const operand& value, dtype result,
                       std::span<const double> ranks, const shape& extents, double highest_rank,
                       const reduce_options& options) {
    for (const double rank : ranks) {
        if (std::isnan(rank) || rank < 0 || rank > highest_rank) {
            fail<value_error>(operation, ": q is ", rank, ", and must be from 0 to ", highest_rank);
        }
    }
    const sorted_lines lines{operation, value, result, options};
    return lines.collect(extents, [&](std::int64_t number) {
        return interpolate(lines, ranks[number] / highest_rank);
    });
}

view_data quantiles_of(const char* operation, const operand& value, dtype result,
                       const operand& ranks, double highest_rank, const reduce_options& options) {
    std::vector<double> each;
    for (const scalar& rank : scalars_of(ranks)) {
        each.push_back(ir::real_of(rank));
    }
    return quantiles_of(operation, value, result, each, shape_of(ranks), highest_rank, options);
}

} // namespace kiln::detail
