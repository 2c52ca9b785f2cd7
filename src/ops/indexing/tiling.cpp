// `tile`, `repeat` and `pad` as gathers. The axes that they leave alone are walked by strides, and
// the others are the rows of a table.
#include <kiln/tiling.hpp>

#include <algorithm>
#include <bit>
#include <functional>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>
#include <kiln/manipulation.hpp>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "ops/indexing/axis_tables.hpp"
#include "ops/indexing/readdress.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// A source, and the larger result that is gathered from it.
class enlargement {
public:
    /// The source gets leading axes until it has `least_ndim`.
    enlargement(const char* operation, const operand& value, int least_ndim = 0)
        : operation_{operation}, root_{convert(operation, value, value.type.type)},
          context_{context_or_current(root_->context)},
          raised_{raised_rank_map(shape_of(value), least_ndim)}, result_{raised_.shape} {}

    [[nodiscard]] const shape& source() const noexcept { return raised_.shape; }
    [[nodiscard]] const shape& result() const noexcept { return result_; }
    [[nodiscard]] ir::axis_set altered() const noexcept { return altered_; }
    [[nodiscard]] context_state& context() const noexcept { return context_; }

    void resize(int axis, wide_int extent) {
        altered_ |= extent != result_[axis] ? 1U << axis : 0;
        result_[axis] = static_cast<std::int64_t>(std::min<wide_int>(extent, INT64_MAX));
        if (ir::checked_count(operation_, result_) < 0) {
            fail<shape_error>(operation_, ": shape ", shape_of(*root_),
                              " would grow to too many elements");
        }
    }

    /// Makes the result one axis of `count` elements.
    void flatten(wide_int count) {
        result_ = {1};
        resize(0, count);
        altered_ = ~0U;
    }

    /// Counts through the `chosen` axes of the result.
    [[nodiscard]] node_ptr numbers(ir::axis_set chosen) const {
        return make_position(ir::numbering(result_, chosen));
    }

    /// The result as a gather. `distance` takes the layout of a leaf, and returns the part of each
    /// address that comes from the altered axes.
    template <class Distance>
    [[nodiscard]] node_ptr gather(const Distance& distance) const {
        const auto address_in = [&](const layout& where) {
            const layout whole = ir::apply_map(where, raised_, ndim_of(shape_of(*root_)));
            layout rest{result_, {}, whole.offset};
            for (int axis = 0; axis < ndim_of(result_); ++axis) {
                rest.strides[axis] = ir::contains(altered_, axis) ? 0 : whole.strides[axis];
            }
            return combine(op::add, make_position(rest), distance(whole));
        };
        return readdress(operation_, *root_, result_, std::cref(address_in));
    }

    /// Reads through the table that `add_rows(table, axis, stride)` fills for each altered axis.
    template <class AddRows>
    [[nodiscard]] node_ptr gather_by_rows(const axis_table& first_rows,
                                          const AddRows& add_rows) const {
        const node_ptr counted = numbers(altered_);
        return gather([&](const layout& whole) {
            axis_table table = first_rows;
            for (int axis = ndim_of(source()) - 1; axis >= 0 && element_count(result_) > 0;
                 --axis) {
                if (ir::contains(altered_, axis)) {
                    add_rows(table, axis, whole.strides[axis]);
                }
            }
            return table.addresses(operation_, context_, counted);
        });
    }

private:
    const char* operation_;
    node_ptr root_;
    context_state& context_;
    axis_map raised_;
    shape result_;
    ir::axis_set altered_ = 0;
};

/// An address from a padded table is shifted by this much, to make room for two tables' marks.
constexpr int mark_bits = 2;

padded_axis_table::row padded_row(pad_mode mode, std::int64_t length, std::int64_t before,
                                  std::int64_t extent, std::int64_t stride) {
    padded_axis_table::row row{{extent}, stride * (1 << mark_bits), before, length};
    switch (mode) {
    case pad_mode::constant:
        row.mark = 1;
        break;
    case pad_mode::edge:
        break;
    case pad_mode::wrap:
        row.period = length;
        break;
    case pad_mode::reflect:
        row.mirror = row.period = 2 * length - 2;
        break;
    case pad_mode::symmetric:
        row.period = 2 * length;
        row.mirror = row.period - 1;
        break;
    }
    return row;
}

/// `widths` with an entry for each axis of `extents`.
shape checked_widths(const shape& widths, const shape& extents) {
    if (widths.size() != 1 && widths.size() != extents.size()) {
        fail<value_error>("pad: ", widths.size(), " pairs of widths do not fit shape ", extents);
    }
    for (const std::int64_t width : widths) {
        if (width < 0) {
            fail<value_error>("pad: a width is ", width, ", and cannot be negative");
        }
    }
    shape each;
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        each.push_back(widths[widths.size() == 1 ? 0 : axis]);
    }
    return each;
}

/// The innermost padded axis has a table to itself, so that two padded axes need no division.
node_ptr gather_padded(const enlargement& job, const shape& before, pad_mode mode,
                       const node_ptr& constant) {
    const ir::axis_set inner = std::bit_floor(job.altered());
    const std::array groups{inner, job.altered() & ~inner};
    const std::array numbers{job.numbers(groups[0]), job.numbers(groups[1])};
    const auto marked_distance = [&](const layout& whole) {
        std::array<node_ptr, 2> parts;
        for (std::size_t group = 0; group < groups.size(); ++group) {
            padded_axis_table table;
            for (int axis = ndim_of(job.source()) - 1; axis >= 0; --axis) {
                if (ir::contains(groups[group], axis)) {
                    table.add(padded_row(mode, job.source()[axis], before[axis], job.result()[axis],
                                         whole.strides[axis]));
                }
            }
            parts[group] = table.addresses("pad", job.context(), numbers[group]);
        }
        return combine(op::add, parts[0], parts[1]);
    };
    node_ptr marked;
    const node_ptr values = job.gather([&](const layout& whole) {
        marked = marked_distance(whole);
        return combine(op::bitwise_right_shift, marked, mark_bits);
    });
    // All leaves have the same marks. A source of only scalars has no leaf, and needs new tables.
    const node_ptr marks =
        combine(op::bitwise_and, marked ? marked : marked_distance({}), (1 << mark_bits) - 1);
    return combine(op::where, marks, constant, values);
}

} // namespace

node_ptr tiled(const operand& value, const shape& times) {
    if (std::ranges::any_of(times, [](std::int64_t count) { return count < 0; })) {
        fail<value_error>("tile: the counts are ", times, ", and cannot be negative");
    }
    enlargement job{"tile", value, ndim_of(times)};
    const shape each = raised_rank_map(times, ndim_of(job.source())).shape;
    for (int axis = 0; axis < ndim_of(each); ++axis) {
        job.resize(axis, wide_int{job.source()[axis]} * each[axis]);
    }
    return job.gather_by_rows({}, [&](axis_table& table, int axis, std::int64_t stride) {
        table.add(job.source()[axis], stride);
        table.add(each[axis], 0);
    });
}

node_ptr repeated(const operand& value, std::int64_t times, std::optional<std::int64_t> axis) {
    if (times < 0) {
        fail<value_error>("repeat: the count is ", times, ", and cannot be negative");
    }
    enlargement job{"repeat", value, 1};
    if (axis) {
        const int along = ir::checked_axis("repeat", *axis, job.source());
        job.resize(along, wide_int{job.source()[along]} * times);
    } else {
        job.flatten(wide_int{element_count(job.source())} * times);
    }
    axis_table copies;
    copies.add(times, 0);
    return job.gather_by_rows(copies, [&](axis_table& table, int along, std::int64_t stride) {
        table.add(job.source()[along], stride);
    });
}

node_ptr padded(const operand& value, const shape& before, const shape& after, pad_mode mode,
                const scalar& constant) {
    const char* const name = "pad";
    const shape& extents = shape_of(value);
    const shape in_front = checked_widths(before, extents);
    const shape behind = checked_widths(after, extents);
    const dtype type = value.type.type;
    const node_ptr border = make_scalar(name, constant, type);
    enlargement job{name, value};
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        job.resize(axis, wide_int{in_front[axis]} + extents[axis] + behind[axis]);
        if (mode != pad_mode::constant && extents[axis] == 0 && job.result()[axis] > 0) {
            fail<value_error>(name, ": axis ", axis, " of shape ", extents,
                              " is empty, so only a constant can pad it");
        }
    }
    if (element_count(extents) > 0 || element_count(job.result()) == 0) {
        return gather_padded(job, in_front, mode, border);
    }
    // A gather must have something to read, so the border stands in for a source that is empty.
    const view_data stand_in =
        mapped(make_full(name, type, {}, constant, &value), broadcast_map({}, job.result()));
    return gather_padded({name, {.type = {type}, .data = &stand_in}}, in_front, mode, border);
}

} // namespace kiln::detail
