// Weighted means, covariances and coefficients of correlation.
#include <algorithm>
#include <array>

#include <kiln/error.hpp>
#include <kiln/joining.hpp>
#include <kiln/linalg.hpp>
#include <kiln/manipulation.hpp>
#include <kiln/statistics.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// Broadcasts weights that have the shape `extents`, or its extents along the `chosen` axes.
axis_map spread_weights(const shape& weights, const shape& extents, const axes* chosen) {
    axis_map map = identity_map(extents);
    if (weights == extents) {
        return map;
    }
    shape along;
    map.step = {};
    for (const std::int64_t given : chosen != nullptr ? *chosen : axes{}) {
        const int axis = ir::checked_axis("average", given, extents);
        map.source[axis] = ndim_of(along);
        map.step[axis] = 1;
        along.push_back(extents[axis]);
    }
    if (chosen == nullptr || weights != along) {
        fail<shape_error>("average: weights of shape ", weights, " do not match shape ", extents,
                          chosen == nullptr ? ", and no axis is named"
                                            : concat(" or its axes ", *chosen));
    }
    return map;
}

/// For each pair of rows, the sum of the products of their deviations from their means. There is an
/// observation for each column.
struct scatter_matrix {
    view_data sums;
    std::int64_t observations;
};

scatter_matrix scatter_of(const char* operation, const operand& x, const operand* y, dtype type) {
    const auto as_rows = [&](const operand& given) {
        if (shape_of(given).size() > 2) {
            fail<shape_error>(operation, ": shape ", shape_of(given), " has more than 2 axes");
        }
        return mapped(operand_of(convert(operation, given, type)),
                      raised_rank_map(shape_of(given), 2));
    };
    node_ptr rows = as_rows(x);
    if (y != nullptr) {
        const node_ptr more = as_rows(*y);
        rows = make_load(type, joined(operation, join_kind::concat,
                                      std::array{operand_of(rows), operand_of(more)}, type, 0));
    }
    const axes columns{1};
    const node_ptr means =
        reduce(reduction::mean, operand_of(rows), type, {.chosen = &columns, .keeps_axes = true});
    const view_data centred = evaluate_in(operation, context_or_current(rows->context),
                                          *combine(op::subtract, rows, means));
    const view_data turned = mapped(centred, reversed_axes_map(centred.layout.shape));
    const operand left = operand_of(centred, type);
    const node_ptr product =
        matmul(left, is_complex(type) ? operand_of(combine(op::conj, make_load(type, turned)))
                                      : operand_of(turned, type));
    return {evaluate_in(operation, context_or_current(product->context), *product),
            centred.layout.shape[1]};
}

/// Evaluates a square matrix. As in NumPy, one of a single element loses its axes.
view_data squeezed_result(const char* operation, const node_ptr& matrix) {
    view_data result = evaluate_in(operation, context_or_current(matrix->context), *matrix);
    if (element_count(result.layout.shape) == 1) {
        result.layout = ir::contiguous_layout({});
    }
    return result;
}

} // namespace

node_ptr weighted_mean(const operand& value, const operand& weights, dtype result,
                       const reduce_options& options) {
    const char* const name = "average";
    const shape& extents = shape_of(value);
    (void)ir::checked_axes(name, options.chosen, extents);
    const dtype type = working_type(result);
    const node_ptr spread = mapped(operand_of(convert(name, weights, type)),
                                   spread_weights(shape_of(weights), extents, options.chosen));
    const auto total = [&](const node_ptr& terms) {
        return reduce(reduction::sum, operand_of(terms), type, options);
    };
    const node_ptr mean =
        combine(op::divide, total(combine(op::multiply, convert(name, value, type), spread)),
                total(spread));
    return convert(name, operand_of(mean), result);
}

view_data covariance(const operand& x, const operand* y, dtype result, double lost_degrees) {
    const auto [sums, observations] = scatter_of("cov", x, y, result);
    const double degrees = std::max(static_cast<double>(observations) - lost_degrees, 0.0);
    return squeezed_result("cov", combine(op::divide, make_load(result, sums), degrees));
}

view_data correlation_coefficients(const operand& x, const operand* y, dtype result) {
    const char* const name = "corrcoef";
    const view_data sums = scatter_of(name, x, y, result).sums;
    const auto spread_along = [&](int axis) {
        view_data diagonal = whole_view(sums);
        diagonal.layout.strides = {};
        diagonal.layout.strides[axis] = sums.layout.shape[0] + 1;
        return combine(op::sqrt, combine(op::real, make_load(result, diagonal)));
    };
    const node_ptr ratios = combine(
        op::divide, combine(op::divide, make_load(result, sums), spread_along(0)), spread_along(1));
    // Rounding can leave a real coefficient just outside its range.
    return squeezed_result(name, is_complex(result) ? ratios : combine(op::clip, ratios, -1, 1));
}

} // namespace kiln::detail
