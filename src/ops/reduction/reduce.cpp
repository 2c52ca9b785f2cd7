// Builds the graphs of the reductions from the few that kernels implement.
#include <kiln/reductions.hpp>

#include <cmath>
#include <limits>

#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/graph_lock.hpp"
#include "array/reuse.hpp"
#include "array/uncounted.hpp"
#include "ir/axis_map.hpp"
#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "ops/reduction/reduce.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

const char* name_of(reduction what) {
    static constexpr std::array names{"sum",    "prod",          "min",        "max", "mean",
                                      "var",    "std",           "any",        "all", "argmin",
                                      "argmax", "count_nonzero", "vector_norm"};
    return names[static_cast<std::size_t>(what)];
}

node_ptr converted(const char* operation, const node_ptr& value, dtype type) {
    return convert(operation, operand_of(value), type);
}

/// Reduces expressions of one shape along one choice of axes.
class reducer {
public:
    reducer(const char* operation, const shape& input, const axes* chosen)
        : operation_{operation}, input_{input},
          reduced_{ir::checked_axes(operation, chosen, input)} {
        for (int axis = 0; axis < ndim_of(input); ++axis) {
            count_ *= ir::contains(reduced_, axis) ? input[axis] : 1;
        }
    }

    /// How many elements go into each result.
    [[nodiscard]] double count() const noexcept { return static_cast<double>(count_); }

    [[nodiscard]] node_ptr fold(op code, node_ptr value, bool keeps_axes) const {
        const dtype type = value->type;
        return read(make_operation(operation_, code, type, std::move(value)), keeps_axes);
    }

    /// As `fold`, for an operation that has no value for no elements.
    [[nodiscard]] node_ptr extreme(op code, node_ptr value, bool keeps_axes) const {
        if (count_ == 0) {
            fail<value_error>(operation_,
                              ": there are no elements along the reduced axes of shape ", input_);
        }
        if (code == op::min || code == op::max) {
            return fold(code, std::move(value), keeps_axes);
        }
        node_ptr number = make_position(ir::numbering(input_, reduced_));
        if (is_complex(value->type)) {
            // A reduction cannot carry both a complex value and its number. So one pass finds the
            // extreme, and another its first place.
            const node_ptr best = fold(code == op::argmin ? op::min : op::max, value, true);
            const node_ptr is_best =
                combine(op::logical_or, combine(op::equal, value, best), combine(op::isnan, value));
            return fold(op::min, combine(op::where, is_best, number, INT64_MAX), keeps_axes);
        }
        return read(
            make_operation(operation_, code, dtype::int64, std::move(value), std::move(number)),
            keeps_axes);
    }

    [[nodiscard]] node_ptr average(node_ptr value, double divisor, bool keeps_axes) const {
        // A complex sum takes a complex division, as in NumPy.
        return is_complex(value->type)
                   ? combine(op::divide, fold(op::sum, std::move(value), keeps_axes), divisor)
                   : fold_with(op::mean, std::move(value), divisor, keeps_axes);
    }

    /// As `fold`, for an operation that is finished with a real scalar.
    [[nodiscard]] node_ptr fold_with(op code, node_ptr value, double given, bool keeps_axes) const {
        const dtype type = value->type;
        node_ptr second = make_scalar(operation_, scalar{given}, real_type(type));
        return read(make_operation(operation_, code, type, std::move(value), std::move(second)),
                    keeps_axes);
    }

private:
    /// The node through which expressions read the finished `folded`.
    [[nodiscard]] node_ptr read(node_ptr folded, bool keeps_axes) const {
        folded->data.layout = ir::numbering(input_, ~reduced_);
        shape extents;
        for (int axis = 0; axis < ndim_of(input_); ++axis) {
            if (keeps_axes || !ir::contains(reduced_, axis)) {
                extents.push_back(ir::contains(reduced_, axis) ? 1 : input_[axis]);
            }
        }
        folded->reach = {0, element_count(extents) - 1};
        watch_condensed(*folded);
        return make_result(std::move(folded), ir::contiguous_layout(extents));
    }

    const char* operation_;
    shape input_;
    ir::axis_set reduced_;
    std::int64_t count_ = 1;
};

/// `abs(x)` squared, with no root on the way.
node_ptr squared_size(const node_ptr& x) {
    if (!is_complex(x->type)) {
        return combine(op::square, x);
    }
    return combine(op::add, combine(op::square, combine(op::real, x)),
                   combine(op::square, combine(op::imag, x)));
}

/// In two passes, which loses no digits to a large mean.
node_ptr variance(const reducer& along, const node_ptr& x, const reduce_options& options) {
    const node_ptr distance = combine(op::subtract, x, along.average(x, along.count(), true));
    return along.average(squared_size(distance), std::max(along.count() - options.correction, 0.0),
                         options.keeps_axes);
}

node_ptr norm(const reducer& along, const node_ptr& x, double order, bool keeps_axes) {
    if (std::isnan(order)) {
        fail<value_error>("vector_norm: the order is nan");
    }
    if (order == 2) {
        return combine(op::sqrt, along.fold(op::sum, squared_size(x), keeps_axes));
    }
    if (order == 0) {
        const node_ptr is_nonzero = converted("vector_norm", x, dtype::boolean);
        return along.fold(op::sum, converted("vector_norm", is_nonzero, real_type(x->type)),
                          keeps_axes);
    }
    const node_ptr size = combine(op::abs, x);
    if (order == 1) {
        return along.fold(op::sum, size, keeps_axes);
    }
    if (std::isinf(order)) {
        // The norm of no elements is 0.
        return order > 0 ? combine(op::maximum, along.fold(op::max, size, keeps_axes), 0)
                         : along.extreme(op::min, size, keeps_axes);
    }
    return combine(op::pow, along.fold(op::sum, combine(op::pow, size, order), keeps_axes),
                   1 / order);
}

/// `value` with axis `moved` last (or a new one, if that is -1), and `added` new axes before it.
node_ptr with_last_axis(const operand& value, int moved, int added = 0) {
    const shape& extents = shape_of(value);
    axis_map map;
    const auto append = [&](int source) {
        add_axis(map, source < 0 ? 1 : extents[source], source, source < 0 ? 0 : 1);
    };
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        if (axis != moved) {
            append(axis);
        }
    }
    for (int i = 0; i < added; ++i) {
        append(-1);
    }
    append(moved);
    return mapped(value, map);
}

/// The sum of `x * y` along `x_axis` and `y_axis`, where -1 stands for a new axis of extent 1. Axes
/// are moved only if they do not line up already, because a moved operand counts as a different
/// one, and `dot(r, r)` should read `r` once.
node_ptr contract_along(const char* operation, const operand& x, int x_axis, const operand& y,
                        int y_axis, int added) {
    if (x_axis >= 0 && y_axis >= 0 && shape_of(x)[x_axis] != shape_of(y)[y_axis]) {
        fail<shape_error>(operation, ": shapes ", shape_of(x), " and ", shape_of(y),
                          " do not line up: axis ", x_axis, " has ", shape_of(x)[x_axis],
                          " and axis ", y_axis, " has ", shape_of(y)[y_axis]);
    }
    const int from_end = x_axis - ndim_of(shape_of(x));
    if (x_axis >= 0 && y_axis >= 0 && added == 0 && from_end == y_axis - ndim_of(shape_of(y))) {
        return contract(operation, convert(operation, x, x.type.type),
                        convert(operation, y, y.type.type), from_end);
    }
    return contract(operation, with_last_axis(x, x_axis, added), with_last_axis(y, y_axis), -1);
}

bool holds_everywhere(const char* operation, node_ptr condition) {
    const reducer along{operation, shape_of(*condition), nullptr};
    bool answer = false;
    download(operand_of(along.fold(op::min, std::move(condition), false)), &answer);
    return answer;
}

/// `type` is what the elements are converted to.
node_ptr reduce_as(reduction what, const operand& value, dtype type,
                   const reduce_options& options) {
    const char* const name = name_of(what);
    const reducer along{name, shape_of(value), options.chosen};
    const bool keep = options.keeps_axes;
    const node_ptr input = convert(name, value, type);
    switch (what) {
    case reduction::sum:
        return along.fold(type == dtype::boolean ? op::max : op::sum, input, keep);
    case reduction::prod:
        return along.fold(type == dtype::boolean ? op::min : op::prod, input, keep);
    case reduction::min:
        return along.extreme(op::min, input, keep);
    case reduction::max:
        return along.extreme(op::max, input, keep);
    case reduction::mean:
        return along.average(input, along.count(), keep);
    case reduction::var:
        return variance(along, input, options);
    case reduction::std:
        return combine(op::sqrt, variance(along, input, options));
    case reduction::any:
        return along.fold(op::max, input, keep);
    case reduction::all:
        return along.fold(op::min, input, keep);
    case reduction::argmin:
        return along.extreme(op::argmin, input, keep);
    case reduction::argmax:
        return along.extreme(op::argmax, input, keep);
    case reduction::count_nonzero:
        return along.fold(op::sum, converted(name, input, dtype::int64), keep);
    case reduction::vector_norm:
        break;
    }
    return norm(along, input, options.order, keep);
}

/// The sum, mean, variance or deviation of the elements of `x` where `mask` is true.
node_ptr reduce_where(reduction what, const node_ptr& x, const node_ptr& mask, double correction) {
    const char* const name = name_of(what);
    const reducer all{name, shape_of(*x), nullptr};
    const auto total = [&](const node_ptr& terms) {
        return all.fold(terms->type == dtype::boolean ? op::max : op::sum,
                        combine(op::where, mask, terms, false), false);
    };
    if (what == reduction::sum) {
        return total(x);
    }
    const node_ptr count = converted(
        name, all.fold(op::sum, converted(name, mask, dtype::int64), false), real_type(x->type));
    node_ptr mean = combine(op::divide, total(x), count);
    if (what == reduction::mean) {
        return mean;
    }
    node_ptr spread = combine(op::divide, total(squared_size(combine(op::subtract, x, mean))),
                              combine(op::maximum, combine(op::subtract, count, correction), 0));
    return what == reduction::var ? spread : combine(op::sqrt, spread);
}

dtype input_type(reduction what, dtype given, dtype result) {
    switch (what) {
    case reduction::count_nonzero:
        return dtype::boolean;
    case reduction::argmin:
    case reduction::argmax:
        return given;
    case reduction::var:
    case reduction::std:
    case reduction::vector_norm:
        return is_complex(given) ? complex_type(result) : result;
    default:
        return result;
    }
}

} // namespace

node_ptr product_part(const operand& value, const reduce_options& options, bool wants_exponent) {
    const reducer along{"prod", shape_of(value), options.chosen};
    return along.fold_with(op::prod_part, convert("prod", value, value.type.type),
                           wants_exponent ? 1 : 0, options.keeps_axes);
}

node_ptr contract(const char* operation, const node_ptr& x, const node_ptr& y, int axis) {
    const dtype result = promote(x->type, y->type);
    const dtype type = working_type(result);
    node_ptr product = make_operation(operation, op::multiply, type, converted(operation, x, type),
                                      converted(operation, y, type));
    const axes chosen{axis};
    const reducer along{operation, shape_of(*product), &chosen};
    return converted(
        operation,
        along.fold(type == dtype::boolean ? op::max : op::sum, std::move(product), false), result);
}

node_ptr as_product(node_ptr contracted, ir::product_kind kind) {
    node* sum = contracted.get();
    while (!is_reduction(sum->code)) {
        sum = sum->inputs[0];
    }
    sum->product = kind;
    return contracted;
}

node_ptr reduce(reduction what, const operand& value, dtype result, const reduce_options& options) {
    // Halves are reduced as floats, and only the result is rounded.
    const dtype type = working_type(input_type(what, value.type.type, result));
    return converted(name_of(what), reduce_as(what, value, type, options), result);
}

node_ptr reduce_any(reduction what, operand_ref value, dtype result,
                    const reduce_options& options) {
    operand given = take_operand(value);
    const bool needs_no_count = options.chosen == nullptr && !options.keeps_axes &&
                                (what == reduction::sum || what == reduction::mean ||
                                 what == reduction::var || what == reduction::std);
    const node_ptr mask = needs_no_count ? mask_to_reduce_under(given) : node_ptr{};
    if (!mask) {
        count_if_needed(given);
        return reduce(what, given, result, options);
    }
    const char* const name = name_of(what);
    const dtype type = working_type(input_type(what, given.type.type, result));
    return converted(
        name, reduce_where(what, convert(name, whole_of(given), type), mask, options.correction),
        result);
}

node_ptr vecdot(const operand& x, const operand& y, std::int64_t axis) {
    const node_ptr conjugate =
        is_complex(x.type.type) ? detail::apply(op::conj, {&x, 1}) : node_ptr{};
    return contract_along("vecdot", conjugate ? operand_of(conjugate) : x,
                          ir::checked_axis("vecdot", axis, shape_of(x)), y,
                          ir::checked_axis("vecdot", axis, shape_of(y)), 0);
}

node_ptr dot(const operand& x, const operand& y) {
    const int x_ndim = ndim_of(shape_of(x));
    const int y_ndim = ndim_of(shape_of(y));
    const bool has_scalar = x_ndim == 0 || y_ndim == 0;
    if (const int needed = x_ndim + y_ndim + (has_scalar ? 1 : -1); needed > max_ndim) {
        fail<shape_error>("dot: shapes ", shape_of(x), " and ", shape_of(y), " need ", needed,
                          " axes with the one that is summed, and the most is ", max_ndim);
    }
    if (has_scalar) {
        return contract_along("dot", x, -1, y, -1, 0);
    }
    return as_product(contract_along("dot", x, x_ndim - 1, y, std::max(y_ndim - 2, 0), y_ndim - 1),
                      ir::product_kind::dot);
}

node_ptr closeness(const char* operation, const operand& x, const operand& y, double rtol,
                   double atol, bool equal_nan) {
    const dtype common = common_type(std::array{x.type, y.type});
    const dtype type = is_inexact(common) ? common : dtype::float64;
    const node_ptr left = convert(operation, x, type);
    const node_ptr right = convert(operation, y, type);
    const node_ptr gap =
        combine(op::abs, make_operation(operation, op::subtract, type, left, right));
    const node_ptr allowed =
        combine(op::add, atol, combine(op::multiply, rtol, combine(op::abs, right)));
    const node_ptr is_near = combine(op::logical_and, combine(op::less_equal, gap, allowed),
                                     combine(op::isfinite, right));
    const node_ptr both_nan =
        combine(op::logical_and, combine(op::isnan, left), combine(op::isnan, right));
    const node_ptr is_same = combine(op::logical_or, combine(op::equal, left, right),
                                     combine(op::logical_and, both_nan, equal_nan));
    return combine(op::logical_or, is_near, is_same);
}

bool allclose(const operand& x, const operand& y, double rtol, double atol, bool equal_nan) {
    return holds_everywhere("allclose", closeness("allclose", x, y, rtol, atol, equal_nan));
}

bool array_equal(const operand& x, const operand& y) {
    return shape_of(x) == shape_of(y) &&
           holds_everywhere("array_equal", detail::apply(op::equal, std::array{x, y}));
}

} // namespace kiln::detail
