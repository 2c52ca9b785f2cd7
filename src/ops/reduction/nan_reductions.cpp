// The reductions that pass over NaNs, built from the plain ones.
#include <limits>

#include <kiln/error.hpp>
#include <kiln/statistics.hpp>

#include "array/apply.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// An input, with a mask of its elements that are not NaN.
class nan_skipper {
public:
    nan_skipper(const char* operation, node_ptr values, const reduce_options& options)
        : operation_{operation}, values_{std::move(values)},
          is_number_{combine(op::logical_not, combine(op::isnan, values_))}, options_{options} {}

    /// `what` over the input, with `neutral` for each NaN.
    [[nodiscard]] node_ptr fold(reduction what, double neutral, dtype result) const {
        return reduce(what, operand_of(combine(op::where, is_number_, values_, neutral)), result,
                      options_);
    }

    [[nodiscard]] node_ptr extreme(reduction what, double neutral) const {
        return combine(op::where,
                       reduce(reduction::any, operand_of(is_number_), dtype::boolean, options_),
                       fold(what, neutral, values_->type), not_a_number);
    }

    [[nodiscard]] node_ptr mean(dtype result) const {
        return average(widened(result), options_, 0);
    }

    [[nodiscard]] node_ptr variance(dtype result) const {
        const node_ptr wide = widened(promote(values_->type, result));
        const node_ptr distance =
            combine(op::subtract, wide, average(wide, {options_.chosen, true}, 0));
        return average(
            combine(op::real, combine(op::multiply, distance, combine(op::conj, distance))),
            options_, options_.correction);
    }

private:
    /// Halves become floats, which hold every count.
    [[nodiscard]] node_ptr widened(dtype type) const {
        return convert(operation_, operand_of(values_), working_type(type));
    }

    [[nodiscard]] node_ptr average(const node_ptr& terms, const reduce_options& along,
                                   double correction) const {
        const node_ptr total =
            reduce(reduction::sum, operand_of(combine(op::where, is_number_, terms, 0)),
                   terms->type, along);
        const node_ptr count =
            reduce(reduction::sum, operand_of(is_number_), real_type(terms->type), along);
        const node_ptr divisor = combine(op::subtract, count, correction);
        return combine(op::where, combine(op::greater, divisor, 0),
                       combine(op::divide, total, divisor), not_a_number);
    }

    const char* operation_;
    node_ptr values_;
    node_ptr is_number_;
    const reduce_options& options_;
};

void check_axes(const char* operation, reduction what, const shape& extents, const axes* chosen) {
    const ir::axis_set reduced = ir::checked_axes(operation, chosen, extents);
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        if ((what == reduction::min || what == reduction::max) && ir::contains(reduced, axis) &&
            extents[axis] == 0) {
            fail<value_error>(operation, ": there are no elements along the reduced axes of shape ",
                              extents);
        }
    }
}

} // namespace

node_ptr reduce_numbers(const char* operation, reduction what, const operand& value, dtype result,
                        const reduce_options& options) {
    check_axes(operation, what, shape_of(value), options.chosen);
    const dtype type = value.type.type;
    if (!is_inexact(type)) {
        return reduce(what, value, result, options);
    }
    const nan_skipper input{operation, convert(operation, value, type), options};
    const auto narrowed = [&](const node_ptr& wide) {
        return convert(operation, operand_of(wide), result);
    };
    switch (what) {
    case reduction::min:
        return input.extreme(what, infinity);
    case reduction::max:
        return input.extreme(what, -infinity);
    case reduction::mean:
        return narrowed(input.mean(result));
    case reduction::var:
        return narrowed(input.variance(result));
    case reduction::std:
        return narrowed(combine(op::sqrt, input.variance(result)));
    default:
        return input.fold(what, what == reduction::prod ? 1 : 0, result);
    }
}

} // namespace kiln::detail
