// Builds the graphs of the reductions from seven primitive ones.
#include <kiln/reductions.hpp>

#include <cmath>
#include <limits>

#include <kiln/error.hpp>

#include "front/apply.hpp"
#include "ir/layout.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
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
        : operation_{operation}, input_{input}, reduced_{chosen == nullptr ? ~0U : 0U} {
        for (const std::int64_t given : chosen == nullptr ? axes{} : *chosen) {
            const ir::axis_set axis = 1U << ir::checked_axis(operation, given, input);
            if ((reduced_ & axis) != 0) {
                fail<value_error>(operation, ": axes ", *chosen, " name an axis of shape ", input,
                                  " twice");
            }
            reduced_ |= axis;
        }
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
        return read(
            make_operation(operation_, code, dtype::int64, std::move(value), std::move(number)),
            keeps_axes);
    }

    [[nodiscard]] node_ptr average(node_ptr value, double divisor, bool keeps_axes) const {
        const dtype type = value->type;
        node_ptr by = make_scalar(operation_, scalar{divisor}, type);
        return read(make_operation(operation_, op::mean, type, std::move(value), std::move(by)),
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
        return make_result(std::move(folded), ir::contiguous_layout(extents));
    }

    const char* operation_;
    shape input_;
    ir::axis_set reduced_;
    std::int64_t count_ = 1;
};

/// In two passes, which loses no digits to a large mean.
node_ptr variance(const reducer& along, const node_ptr& x, const reduce_options& options) {
    const node_ptr distance = combine(op::subtract, x, along.average(x, along.count(), true));
    return along.average(combine(op::square, distance),
                         std::max(along.count() - options.correction, 0.0), options.keeps_axes);
}

node_ptr norm(const reducer& along, const node_ptr& x, double order, bool keeps_axes) {
    if (std::isnan(order)) {
        fail<value_error>("vector_norm: the order is nan");
    }
    if (order == 2) {
        return combine(op::sqrt, along.fold(op::sum, combine(op::square, x), keeps_axes));
    }
    if (order == 0) {
        const node_ptr is_nonzero = converted("vector_norm", x, dtype::boolean);
        return along.fold(op::sum, converted("vector_norm", is_nonzero, x->type), keeps_axes);
    }
    const node_ptr size = combine(op::abs, x);
    if (order == 1) {
        return along.fold(op::sum, size, keeps_axes);
    }
    if (std::isinf(order)) {
        // The longest of no elements is 0 long.
        return order > 0 ? combine(op::maximum, along.fold(op::max, size, keeps_axes), 0)
                         : along.extreme(op::min, size, keeps_axes);
    }
    return combine(op::pow, along.fold(op::sum, combine(op::pow, size, order), keeps_axes),
                   1 / order);
}

/// The sum of `x * y` along `axis`, in their common type.
node_ptr contract(const char* operation, const node_ptr& x, const node_ptr& y, int axis) {
    const dtype type = promote(x->type, y->type);
    node_ptr product = make_operation(operation, op::multiply, type, converted(operation, x, type),
                                      converted(operation, y, type));
    const axes chosen{axis};
    const reducer along{operation, shape_of(*product), &chosen};
    return along.fold(type == dtype::boolean ? op::max : op::sum, std::move(product), false);
}

/// `value` with axis `moved` last (or a new one, if that is -1), and `added` new axes before it.
node_ptr with_last_axis(const operand& value, int moved, int added = 0) {
    const shape& extents = shape_of(value);
    axis_map map;
    const auto append = [&](int source) {
        map.shape.push_back(source < 0 ? 1 : extents[source]);
        map.source[map.shape.size() - 1] = source;
        map.step[map.shape.size() - 1] = source < 0 ? 0 : 1;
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

/// Moving an axis makes an operand a new one, so it is done only where the axes do not line up as
/// they are: `dot(r, r)` reads `r` once. An axis of -1 stands for none.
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

} // namespace

node_ptr reduce(reduction what, const operand& value, dtype result, const reduce_options& options) {
    const char* const name = name_of(what);
    const reducer along{name, shape_of(value), options.chosen};
    const bool keep = options.keeps_axes;
    const auto input = [&](dtype type) { return convert(name, value, type); };
    switch (what) {
    case reduction::sum:
        return along.fold(op::sum, input(result), keep);
    case reduction::prod:
        return along.fold(op::prod, input(result), keep);
    case reduction::min:
        return along.extreme(op::min, input(result), keep);
    case reduction::max:
        return along.extreme(op::max, input(result), keep);
    case reduction::mean:
        return along.average(input(result), along.count(), keep);
    case reduction::var:
        return variance(along, input(result), options);
    case reduction::std:
        return combine(op::sqrt, variance(along, input(result), options));
    case reduction::any:
        return along.fold(op::max, input(result), keep);
    case reduction::all:
        return along.fold(op::min, input(result), keep);
    case reduction::argmin:
        return along.extreme(op::argmin, input(value.type.type), keep);
    case reduction::argmax:
        return along.extreme(op::argmax, input(value.type.type), keep);
    case reduction::count_nonzero:
        return along.fold(op::sum, converted(name, input(dtype::boolean), result), keep);
    case reduction::vector_norm:
        break;
    }
    return norm(along, input(result), options.order, keep);
}

node_ptr vecdot(const operand& x, const operand& y, std::int64_t axis) {
    return contract_along("vecdot", x, ir::checked_axis("vecdot", axis, shape_of(x)), y,
                          ir::checked_axis("vecdot", axis, shape_of(y)), 0);
}

node_ptr dot(const operand& x, const operand& y) {
    const int x_ndim = ndim_of(shape_of(x));
    const int y_ndim = ndim_of(shape_of(y));
    if (x_ndim == 0 || y_ndim == 0) {
        return contract_along("dot", x, -1, y, -1, 0);
    }
    return contract_along("dot", x, x_ndim - 1, y, std::max(y_ndim - 2, 0), y_ndim - 1);
}

bool allclose(const operand& x, const operand& y, double rtol, double atol, bool equal_nan) {
    const dtype common = common_type(std::array{x.type, y.type});
    const dtype type = is_floating(common) ? common : dtype::float64;
    const node_ptr left = convert("allclose", x, type);
    const node_ptr right = convert("allclose", y, type);
    const node_ptr gap =
        combine(op::abs, make_operation("allclose", op::subtract, type, left, right));
    const node_ptr allowed =
        combine(op::add, atol, combine(op::multiply, rtol, combine(op::abs, right)));
    const node_ptr is_near = combine(op::logical_and, combine(op::less_equal, gap, allowed),
                                     combine(op::isfinite, right));
    const node_ptr both_nan =
        combine(op::logical_and, combine(op::isnan, left), combine(op::isnan, right));
    const node_ptr is_same = combine(op::logical_or, combine(op::equal, left, right),
                                     combine(op::logical_and, both_nan, equal_nan));
    return holds_everywhere("allclose", combine(op::logical_or, is_near, is_same));
}

bool array_equal(const operand& x, const operand& y) {
    return shape_of(x) == shape_of(y) &&
           holds_everywhere("array_equal", detail::apply(op::equal, std::array{x, y}));
}

} // namespace kiln::detail
