// `interp`, `gradient`, `trapezoid`, `polyval` and `round` with decimals, all as expressions.
#include <kiln/numerics.hpp>

#include <algorithm>
#include <cmath>

#include <kiln/elementwise.hpp>
#include <kiln/error.hpp>
#include <kiln/reductions.hpp>
#include <kiln/searching.hpp>

#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/shape.hpp"
#include "ops/numerics/parts.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// A vector, turned so that it lies along `axis` of `ndim` axes.
node_ptr along_axis(const node_ptr& vector, int axis, int ndim) {
    axis_map map;
    for (int other = 0; other < ndim; ++other) {
        add_axis(map, other == axis ? shape_of(*vector)[0] : 1, 0, other == axis ? 1 : 0);
    }
    return mapped(operand_of(vector), map);
}

node_ptr range_of(const node_ptr& values, int axis, std::int64_t first, std::int64_t count) {
    return sliced(operand_of(values), range_map(shape_of(*values), axis, first, count));
}

node_ptr element_of(const view_data& vector, dtype type, std::int64_t place) {
    const subscript index{place};
    return make_load(type, mapped(vector, index_map(vector.layout.shape, {&index, 1})));
}

/// Writes the slopes of `f` along `axis` to `target`, which has its shape.
void store_slopes(const node_ptr& f, const operand& spacing, int axis, const view_data& target,
                  dtype type) {
    const char* const name = "gradient";
    const shape& extents = shape_of(*f);
    const std::int64_t length = extents[axis];
    if (length < 2) {
        fail<value_error>(name, ": axis ", axis, " of shape ", extents,
                          " has fewer than the 2 samples that a slope needs");
    }
    const bool is_even = shape_of(spacing).empty();
    if (!is_even && shape_of(spacing) != shape{length}) {
        fail<shape_error>(name, ": coordinates of shape ", shape_of(spacing), " do not match axis ",
                          axis, " of shape ", extents);
    }
    // Coordinates are subtracted before they are rounded to the result's type.
    const dtype real = real_type(f->type);
    const dtype exact = is_even ? real : promote(real, inexact_type(spacing.type.type));
    const node_ptr given = convert(name, spacing, exact);
    const auto gaps = [&](std::int64_t first, std::int64_t count) {
        const node_ptr each = combine(op::subtract, range_of(given, 0, first + 1, count),
                                      range_of(given, 0, first, count));
        return along_axis(convert(name, operand_of(each), real), axis, ndim_of(extents));
    };
    const auto rises = [&](std::int64_t first, std::int64_t count, int steps) {
        return combine(op::subtract, range_of(f, axis, first + steps, count),
                       range_of(f, axis, first, count));
    };
    const auto slopes = [&](std::int64_t first, std::int64_t count, int steps) {
        return combine(op::divide, rises(first, count, steps),
                       is_even ? combine(op::multiply, given, steps) : gaps(first, count));
    };
    const auto put = [&](std::int64_t first, std::int64_t count, const node_ptr& values) {
        store(name, mapped(target, range_map(extents, axis, first, count)), type, values);
    };
    put(0, 1, slopes(0, 1, 1));
    put(length - 1, 1, slopes(length - 2, 1, 1));
    const std::int64_t inside = length - 2;
    if (is_even) {
        put(1, inside, slopes(0, inside, 2));
        return;
    }
    // The slope on each side is weighted by the gap on the other, which is exact for a parabola.
    const node_ptr weighted =
        combine(op::add, combine(op::multiply, slopes(0, inside, 1), gaps(1, inside)),
                combine(op::multiply, slopes(1, inside, 1), gaps(0, inside)));
    put(1, inside,
        combine(op::divide, weighted, combine(op::add, gaps(0, inside), gaps(1, inside))));
}

} // namespace

node_ptr interpolated(const operand& x, const operand& xp, const operand& fp,
                      std::optional<double> left, std::optional<double> right) {
    const char* const name = "interp";
    if (shape_of(xp).size() != 1 || shape_of(fp) != shape_of(xp)) {
        fail<shape_error>(name, ": xp has shape ", shape_of(xp), " and fp ", shape_of(fp),
                          "; they must be vectors of one length");
    }
    const std::int64_t last = shape_of(xp)[0] - 1;
    if (last < 0) {
        fail<value_error>(name, ": there are no points to interpolate between");
    }
    context_state& context = context_or_current(
        common_context(name, context_of(x), common_context(name, context_of(xp), context_of(fp))));
    constexpr dtype real = dtype::float64;
    const dtype type = promote(fp.type.type, real);
    const view_data knots = contiguous(name, context, xp, real);
    const view_data heights = contiguous(name, context, fp, type);
    const view_data sought = contiguous(name, context, x, real);
    const node_ptr at = make_load(real, sought);
    const node_ptr passed =
        make_load(dtype::int64,
                  sorted_places(operand_of(knots, real), operand_of(sought, real), side::right));

    const node_ptr below = combine(op::maximum, combine(op::subtract, passed, 1), 0);
    const node_ptr above = combine(op::minimum, passed, last);
    const auto read = [&](const view_data& table, dtype of, const node_ptr& place) {
        return make_operation(name, op::gather, of, make_buffer(of, table), place);
    };
    const node_ptr x0 = read(knots, real, below);
    const node_ptr x1 = read(knots, real, above);
    const node_ptr f0 = read(heights, type, below);
    const node_ptr f1 = read(heights, type, above);
    const node_ptr slope =
        combine(op::divide, combine(op::subtract, f1, f0), combine(op::subtract, x1, x0));
    const auto from = [&](const node_ptr& knot, const node_ptr& height) {
        return combine(op::add, combine(op::multiply, slope, combine(op::subtract, at, knot)),
                       height);
    };
    // Beside an infinite height, only the line from the other end gives a number.
    const node_ptr line = from(x0, f0);
    node_ptr value = combine(op::where, combine(op::isnan, line), from(x1, f1), line);
    const node_ptr is_level = combine(
        op::logical_or, combine(op::equal, f0, f1),
        combine(op::logical_or, combine(op::equal, below, above), combine(op::equal, at, x0)));
    value = combine(op::where, is_level, f0, value);
    const auto outside = [&](op side, const node_ptr& knot, std::optional<double> given) {
        value =
            combine(op::where, combine(op::logical_and, combine(side, at, knot), given.has_value()),
                    given.value_or(0), value);
    };
    outside(op::less, element_of(knots, real, 0), left);
    outside(op::greater, element_of(knots, real, last), right);
    return combine(op::where, combine(op::isnan, at), at, value);
}

view_data gradient_of(const operand& value, const operand& spacing,
                      std::optional<std::int64_t> axis) {
    const char* const name = "gradient";
    const shape& extents = shape_of(value);
    const dtype type = inexact_type(value.type.type);
    context_state& context =
        context_or_current(common_context(name, context_of(value), context_of(spacing)));
    const view_data stored =
        value.data != nullptr ? *value.data : contiguous(name, context, value, value.type.type);
    const node_ptr f = convert(name, operand_of(stored, value.type.type), working_type(type));
    if (axis || extents.size() <= 1) {
        const int along = ir::checked_axis(name, axis.value_or(0), extents);
        view_data result = allocate_array(name, context, type, extents);
        store_slopes(f, spacing, along, result, type);
        return result;
    }
    if (!shape_of(spacing).empty()) {
        fail<value_error>(
            name, ": shape ", extents,
            " has several axes, so the one that the coordinates belong to must be named");
    }
    shape stacked{extents.size()};
    for (const std::int64_t extent : extents) {
        stacked.push_back(extent);
    }
    view_data result = allocate_array(name, context, type, stacked);
    for (int along = 0; along < ndim_of(extents); ++along) {
        const subscript index{along};
        store_slopes(f, spacing, along, mapped(result, index_map(stacked, {&index, 1})), type);
    }
    return result;
}

node_ptr trapezoid_sum(const operand& y, const operand& x, std::int64_t axis) {
    const char* const name = "trapezoid";
    const shape& extents = shape_of(y);
    const int along = ir::checked_axis(name, axis, extents);
    const dtype type = inexact_type(common_type(std::array{y.type, x.type}));
    const std::int64_t count = std::max<std::int64_t>(extents[along] - 1, 0);
    node_ptr widths = convert(name, x, working_type(type));
    if (!shape_of(x).empty()) {
        if (shape_of(x).size() == 1) {
            widths = along_axis(widths, along, ndim_of(extents));
        }
        const shape given = shape_of(*widths);
        const int own = along + ndim_of(given) - ndim_of(extents);
        if (!ir::broadcasts_to(given, extents) || own < 0 || given[own] != extents[along]) {
            fail<shape_error>(name, ": coordinates of shape ", shape_of(x), " do not match axis ",
                              axis, " of shape ", extents);
        }
        widths =
            combine(op::subtract, range_of(widths, own, 1, count), range_of(widths, own, 0, count));
    }
    const node_ptr heights = convert(name, y, working_type(type));
    const node_ptr both =
        combine(op::add, range_of(heights, along, 1, count), range_of(heights, along, 0, count));
    const node_ptr areas = combine(op::multiply, combine(op::multiply, widths, both), 0.5);
    const axes chosen{along};
    return convert(
        name, operand_of(reduce(reduction::sum, operand_of(areas), areas->type, {&chosen})), type);
}

node_ptr polynomial_at(const operand& coefficients, const operand& x) {
    const char* const name = "polyval";
    if (shape_of(coefficients).size() != 1) {
        fail<shape_error>(name, ": the coefficients must be a vector, and have shape ",
                          shape_of(coefficients));
    }
    const dtype type = common_type(std::array{coefficients.type, x.type});
    context_state& context =
        context_or_current(common_context(name, context_of(coefficients), context_of(x)));
    // Every statement takes this many steps of Horner's rule, so no program depends on the degree.
    // Leading zeros pad the coefficients to a multiple of that, and one more zero starts the sum.
    constexpr std::int64_t steps = 8;
    const std::int64_t given = shape_of(coefficients)[0];
    const std::int64_t count = 1 + round_up(std::max<std::int64_t>(given, 1), steps);
    const view_data all = allocate_array(name, context, type, {count});
    store(name, all, type, make_scalar(name, scalar{0}, type));
    store(name, mapped(all, range_map({count}, 0, count - given, given)), type,
          convert(name, coefficients, type));

    // With no coefficients the result is 0, even where x is not finite.
    const node_ptr at = combine(op::where, given > 0, convert(name, x, type), false);
    node_ptr sum = element_of(all, type, 0);
    const auto advance = [&](node_ptr value, const node_ptr& where, std::int64_t first) {
        for (std::int64_t place = first; place < first + steps; ++place) {
            value =
                combine(op::add, combine(op::multiply, value, where), element_of(all, type, place));
        }
        return value;
    };
    // A higher degree needs statements before the last one. Running such a statement on no elements
    // compiles it now.
    axis_map nothing = identity_map(shape_of(x));
    add_axis(nothing, 0, 0, 0);
    evaluate_in(name, context, *advance(sum, mapped(operand_of(at), nothing), 1));
    for (std::int64_t first = 1; first + steps < count; first += steps) {
        sum = make_load(type, evaluate_in(name, context, *advance(sum, at, first)));
    }
    return advance(sum, at, count - steps);
}

node_ptr rounded_to_decimals(const operand& value, std::int64_t decimals, dtype type) {
    const char* const name = "round";
    const double power = std::pow(10.0, std::abs(static_cast<double>(decimals)));
    const node_ptr x = convert(name, value, type);
    // One of these is 1, so that both signs of `decimals` share a program.
    const double up = decimals > 0 ? power : 1;
    const double down = decimals < 0 ? power : 1;
    const node_ptr inexact = convert(name, operand_of(x), inexact_type(type));
    const node_ptr whole =
        combine(op::round, combine(op::divide, combine(op::multiply, inexact, up), down));
    node_ptr rounded = combine(op::divide, combine(op::multiply, whole, down), up);
    if (is_inexact(type)) {
        return rounded;
    }
    return combine(op::where, decimals < 0, convert(name, operand_of(rounded), type), x);
}

} // namespace kiln::detail
