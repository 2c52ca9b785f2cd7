// `matmul`, `tensordot` and `matrix_power`: NumPy's rules for their axes, over one product.
#include <kiln/linalg.hpp>

#include <algorithm>
#include <optional>
#include <vector>

#include <kiln/error.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "ir/axis_map.hpp"
#include "ir/reduction.hpp"
#include "ir/shape.hpp"
#include "ops/matmul/multiplier.hpp"
#include "ops/reduction/reduce.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

using plan::product_axis;

/// Whether `value` is a little arithmetic on a few arrays.
bool is_cheap(node& value) {
    constexpr int most_weight = 12;
    constexpr int most_loads = 3;
    if (value.holds_reduction || value.weight > most_weight) {
        return false;
    }
    int loads = 0;
    const graph_lock lock;
    graph_walker{}.search(std::array{&value}, [&](const node& one) {
        const bool is_costly =
            one.code == op::position || one.code == op::buffer || one.code == op::call;
        loads += is_costly ? most_loads + 1 : one.code == op::load ? 1 : 0;
        return true;
    });
    return loads <= most_loads;
}

node_ptr lazy_product(const char* operation, const node_ptr& x, const node_ptr& y) {
    return as_product(contract(operation, x, y, -1), ir::product_kind::matmul);
}

/// Multiplies arrays in one type and context. The sizes choose between a fused reduction and other
/// kernels, so each product compiles all its programs, and a new size compiles nothing. A batch
/// compiles only those that it needs.
class multiplier {
public:
    multiplier(const char* operation, const operand& x, const operand& y)
        : operation_{operation}, type_{promote(x.type.type, y.type.type)},
          context_{context_or_current(common_context(operation, context_of(x), context_of(y)))} {
        // Only the GPU form's tiles convert what they read.
        staged_ = context_.device().target.cpu_form ? working_type(type_) : type_;
        if (!runtime::is_batching()) {
            static_cast<void>(plan::matrix_multiplier{operation, context_, working_type(type_)});
        }
    }

    /// The type of the factors in memory, and of a product that is not rounded yet.
    [[nodiscard]] dtype type() const noexcept { return staged_; }
    [[nodiscard]] context_state& context() const noexcept { return context_; }

    /// `value` in memory.
    [[nodiscard]] view_data factor(const operand& value) const {
        if (value.data != nullptr && value.type.type == staged_) {
            return *value.data;
        }
        return stored(convert(operation_, value, type_), value);
    }

    /// `value`, through `map`, as a factor of a lazy product with `other`. An expression is stored
    /// first, with two exceptions. A product with a vector reads each element only once, and the
    /// GPU form's tiles can afford to repeat cheap arithmetic a few times.
    [[nodiscard]] node_ptr lazy_factor(const operand& value, const operand& other,
                                       const axis_map& map) const {
        if (value.data != nullptr && value.expression == nullptr && value.type.type == staged_) {
            return make_load(staged_, mapped(*value.data, map));
        }
        node_ptr whole = convert(operation_, value, type_);
        const bool is_read_once = shape_of(other).size() == 1;
        if (!is_read_once && (whole->code != op::load || type_ != staged_) &&
            (context_.device().target.cpu_form || !is_cheap(*whole))) {
            if (!whole->holds_param) {
                return make_load(staged_, mapped(stored(std::move(whole), value), map));
            }
            // A param must be read when the statement runs, so the factor cannot be stored now.
            // Wrapped in a reduction along no axes, it is stored as a part of that statement.
            const axes none;
            whole = convert(operation_, operand_of(whole), staged_);
            whole = detail::reduce(reduction::max, operand_of(whole), staged_, {&none});
        }
        return mapped(operand_of(whole), map);
    }

    /// The same for a product of two vectors, whose axes line up as they are.
    [[nodiscard]] node_ptr vector_factor(const operand& value) const {
        return value.data != nullptr && value.expression == nullptr && value.type.type == staged_
                   ? make_load(staged_, whole_view(*value.data))
                   : convert(operation_, value, type_);
    }

    /// Halves are multiplied as floats, and only the finished `product` is rounded.
    [[nodiscard]] node_ptr rounded(const node_ptr& product) const {
        return convert(operation_, operand_of(product), type_);
    }
    [[nodiscard]] view_data rounded(const view_data& product) const {
        return type_ == staged_
                   ? product
                   : evaluate_in(operation_, context_, *rounded(make_load(staged_, product)));
    }

    void check_size(const shape& extents) const {
        if (ir::checked_count(operation_, extents) < 0) {
            fail<out_of_memory>(operation_, ": no device can hold shape ", extents, " of ", type_);
        }
    }

    /// The product, as an array of shape `extents`. `along(axis)` gives the two factors' strides
    /// along each of its axes.
    template <class Along>
    [[nodiscard]] view_data run(const view_data& x, const view_data& y, const shape& extents,
                                const Along& along, const product_axis& depth) const {
        check_size(extents);
        const layout order = ir::contiguous_layout(extents);
        plan::product_axes kept;
        if (element_count(extents) == 0 || depth.extent == 0) {
            kept.add({element_count(extents)});
        }
        for (int axis = 0; axis < ndim_of(extents) && kept.volume() > 0 && depth.extent > 0;
             ++axis) {
            const auto [x_stride, y_stride] = along(axis);
            kept.add({extents[axis], x_stride, y_stride, order.strides[axis]});
        }
        view_data result = kept.all().size() < max_ndim ? reduce(x, y, kept, depth)
                                                        : multiply_widest(x, y, kept, depth);
        result.layout = order;
        return result;
    }

    /// Compiles the fused reduction by running it on no elements. Inside a batch this does nothing,
    /// since the reduction would join a run whose program is not known yet.
    void prepare_reduction() const {
        if (runtime::active_deferral != nullptr) {
            return;
        }
        plan::product_axes no_results;
        no_results.add({0});
        static_cast<void>(reduce({}, {}, no_results, {}));
    }

private:
    [[nodiscard]] view_data stored(node_ptr value, const operand& source) const {
        value = convert(operation_, operand_of(value), staged_);
        const std::array held{value.get(), source.owner.get()};
        return evaluate_in(operation_, context_, *value,
                           std::span{held}.first(source.owner ? 2 : 1));
    }

    [[nodiscard]] view_data reduce(const view_data& x, const view_data& y,
                                   const plan::product_axes& kept,
                                   const product_axis& depth) const {
        const auto walking = [&](const view_data& data, std::int64_t product_axis::*stride) {
            view_data walk{data.memory, {{}, {}, data.layout.offset}, new_token()};
            const auto append = [&](const product_axis& axis) {
                walk.layout.strides[walk.layout.shape.size()] = axis.*stride;
                walk.layout.shape.push_back(axis.extent);
            };
            std::ranges::for_each(kept.all(), append);
            append(depth);
            return make_load(staged_, walk);
        };
        return evaluate_in(
            operation_, context_,
            *lazy_product(operation_, walking(x, &product_axis::x), walking(y, &product_axis::y)));
    }

    /// A reduction cannot have the depth beside `max_ndim` other axes, so the host loops over the
    /// first of them.
    [[nodiscard]] view_data multiply_widest(view_data x, view_data y,
                                            const plan::product_axes& kept,
                                            const product_axis& depth) const {
        const product_axis& first = kept.all().front();
        plan::product_axes rest;
        std::ranges::for_each(kept.all().subspan(1),
                              [&](const product_axis& axis) { rest.add(axis); });
        const view_data result = allocate_array(operation_, context_, staged_, {kept.volume()});
        for (std::int64_t turn = 0; turn < first.extent; ++turn) {
            view_data part = reduce(x, y, rest, depth);
            part.layout = ir::contiguous_layout({rest.volume()});
            const view_data place{result.memory, {part.layout.shape, {1}, turn * rest.volume()}};
            assign(std::array{destination{staged_, &place, nullptr}},
                   std::array{operand_of(part, staged_)});
            x.layout.offset += first.x;
            y.layout.offset += first.y;
        }
        return result;
    }

    const char* operation_;
    dtype type_;
    dtype staged_{};
    context_state& context_;
};

void check_lines_up(const char* operation, const shape& x, int x_axis, const shape& y, int y_axis) {
    if (x[x_axis] != y[y_axis]) {
        fail<shape_error>(operation, ": shapes ", x, " and ", y, " do not line up: axis ", x_axis,
                          " has ", x[x_axis], " and axis ", y_axis, " has ", y[y_axis]);
    }
}

/// The axes before the last two of each, broadcast together.
shape batch_shape(const shape& x, const shape& y) {
    shape batch;
    for (int back = std::max(ndim_of(x), ndim_of(y)); back > 2; --back) {
        const std::int64_t left = back <= ndim_of(x) ? x[-back] : 1;
        const std::int64_t right = back <= ndim_of(y) ? y[-back] : 1;
        if (left != right && left != 1 && right != 1) {
            fail<shape_error>("matmul: shapes ", x, " and ", y, " do not broadcast: axis ", -back,
                              " has ", left, " and ", right);
        }
        batch.push_back(left == 1 ? right : left);
    }
    return batch;
}

/// `x @ y`, where their matrices line up and their other axes broadcast to `batch`.
view_data multiply_stacks(const multiplier& job, const view_data& x, const view_data& y,
                          const shape& batch) {
    const int x_ndim = ndim_of(x.layout.shape);
    const int y_ndim = ndim_of(y.layout.shape);
    const int batch_ndim = ndim_of(batch);
    shape extents = batch;
    if (x_ndim > 1) {
        extents.push_back(x.layout.shape[-2]);
    }
    if (y_ndim > 1) {
        extents.push_back(y.layout.shape[-1]);
    }
    const auto along = [&](int axis) -> std::array<std::int64_t, 2> {
        if (axis < batch_ndim) {
            return {ir::broadcast_stride(x.layout, axis, batch_ndim + 2),
                    ir::broadcast_stride(y.layout, axis, batch_ndim + 2)};
        }
        if (axis == batch_ndim && x_ndim > 1) {
            return {x.layout.strides[x_ndim - 2], 0};
        }
        return {0, y.layout.strides[y_ndim - 1]};
    };
    return job.run(x, y, extents, along,
                   {x.layout.shape[-1], x.layout.strides[x_ndim - 1],
                    y.layout.strides[std::max(y_ndim - 2, 0)]});
}

/// Arranges a factor's axes as the product has them: the stack, the rows, the columns and the
/// depth. Each of two matrices gets an axis of extent 1 for the other's rows or columns. A vector
/// has only the depth, and the factor that it meets gets no such axis.
axis_map product_map(const shape& own, const shape& other, bool is_left) {
    const int ndim = ndim_of(own);
    const int depth = is_left || ndim == 1 ? ndim - 1 : ndim - 2;
    const bool meets_matrix = ndim > 1 && other.size() > 1;
    axis_map map;
    for (int axis = 0; axis < ndim - 2; ++axis) {
        add_axis(map, own[axis], axis, 1);
    }
    if (meets_matrix && !is_left) {
        add_axis(map, 1, 0, 0);
    }
    if (ndim > 1) {
        add_axis(map, own[2 * ndim - 3 - depth], 2 * ndim - 3 - depth, 1);
    }
    if (meets_matrix && is_left) {
        add_axis(map, 1, 0, 0);
    }
    add_axis(map, own[depth], depth, 1);
    return map;
}

/// All the axes of `extents`, counted from the front, with those of `summed` moved to the end.
axes summed_last(const shape& extents, const axes& summed) {
    axes last;
    ir::axis_set seen = 0;
    for (const std::int64_t given : summed) {
        last.push_back(ir::checked_axis("tensordot", given, extents));
        if (ir::contains(seen, static_cast<int>(last[-1]))) {
            fail<value_error>("tensordot: axes ", summed, " name an axis of shape ", extents,
                              " twice");
        }
        seen |= 1U << last[-1];
    }
    axes order;
    for (int axis = 0; axis < ndim_of(extents); ++axis) {
        if (!ir::contains(seen, axis)) {
            order.push_back(axis);
        }
    }
    std::ranges::for_each(last, [&](std::int64_t axis) { order.push_back(axis); });
    return order;
}

/// `value` as a matrix whose rows are the first `free` axes of `order`. It is a copy only if the
/// strides cannot express that.
view_data as_matrix(const multiplier& job, const operand& value, const axes& order, int free) {
    view_data turned =
        mapped(job.factor(value), permuted_axes_map("tensordot", shape_of(value), order));
    shape sides{1, 1};
    for (int axis = 0; axis < ndim_of(turned.layout.shape); ++axis) {
        sides[axis < free ? 0 : 1] *= turned.layout.shape[axis];
    }
    if (const std::optional<layout> where = ir::reshape_layout(turned.layout, sides)) {
        prepare_copy("tensordot", job.context(), job.type());
        turned.layout = *where;
        return turned;
    }
    view_data copy = evaluate_in("tensordot", job.context(), *make_load(job.type(), turned));
    copy.layout = ir::contiguous_layout(sides);
    return copy;
}

/// Identity matrices in the shape `extents`, as a view of 2n - 1 elements with a one in the middle.
view_data identities(const multiplier& job, const shape& extents) {
    const char* const operation = "matrix_power";
    const std::int64_t side = element_count(extents) > 0 ? extents[-1] : 1;
    view_data band = allocate_array(operation, job.context(), job.type(), {2 * side - 1});
    std::vector<std::byte> bytes((2 * side - 1) * size_of(job.type()));
    const ir::element_bytes one = ir::encode(operation, scalar{true}, job.type());
    std::copy_n(one.begin(), size_of(job.type()), bytes.begin() + (side - 1) * size_of(job.type()));
    job.context().stream().write(*band.memory, bytes);
    band.layout = {extents, {}, side - 1};
    band.layout.strides[extents.size() - 2] = -1;
    band.layout.strides[extents.size() - 1] = 1;
    return band;
}

} // namespace

node_ptr matmul(const operand& x, const operand& y) {
    const shape& left = shape_of(x);
    const shape& right = shape_of(y);
    if (left.empty() || right.empty()) {
        fail<shape_error>("matmul: both operands need an axis, and have shapes ", left, " and ",
                          right, "; multiply by a single value with *");
    }
    check_lines_up("matmul", left, ndim_of(left) - 1, right, std::max(ndim_of(right) - 2, 0));
    const shape batch = batch_shape(left, right);
    const multiplier job{"matmul", x, y};
    if (std::max(ndim_of(left), ndim_of(right)) == max_ndim) {
        const view_data first = job.factor(x);
        return job.rounded(
            make_load(job.type(), multiply_stacks(job, first, job.factor(y), batch)));
    }
    if (left.size() == 1 && right.size() == 1) {
        const node_ptr first = job.vector_factor(x);
        return job.rounded(lazy_product("matmul", first, job.vector_factor(y)));
    }
    shape extents = batch;
    extents.push_back(left.size() > 1 ? left[-2] : 1);
    extents.push_back(right.size() > 1 ? right[-1] : 1);
    job.check_size(extents);
    const node_ptr first = job.lazy_factor(x, y, product_map(left, right, true));
    const node_ptr second = job.lazy_factor(y, x, product_map(right, left, false));
    return job.rounded(lazy_product("matmul", first, second));
}

view_data tensordot(const operand& x, const operand& y, std::int64_t count) {
    if (count < 0 || count > std::min(ndim_of(shape_of(x)), ndim_of(shape_of(y)))) {
        fail<value_error>("tensordot: cannot sum over ", count, " axes of shapes ", shape_of(x),
                          " and ", shape_of(y));
    }
    axes x_axes;
    axes y_axes;
    for (std::int64_t axis = 0; axis < count; ++axis) {
        x_axes.push_back(axis - count);
        y_axes.push_back(axis);
    }
    return tensordot(x, y, x_axes, y_axes);
}

view_data tensordot(const operand& x, const operand& y, const axes& x_axes, const axes& y_axes) {
    if (x_axes.size() != y_axes.size()) {
        fail<value_error>("tensordot: axes ", x_axes, " and ", y_axes, " do not pair up");
    }
    const axes x_order = summed_last(shape_of(x), x_axes);
    const axes y_order = summed_last(shape_of(y), y_axes);
    const auto x_free = static_cast<int>(x_order.size() - x_axes.size());
    const auto y_free = static_cast<int>(y_order.size() - y_axes.size());
    for (int pair = 0; pair < std::ssize(x_axes); ++pair) {
        check_lines_up("tensordot", shape_of(x), static_cast<int>(x_order[x_free + pair]),
                       shape_of(y), static_cast<int>(y_order[y_free + pair]));
    }
    if (x_free + y_free > max_ndim) {
        fail<shape_error>("tensordot: shapes ", shape_of(x), " and ", shape_of(y), " would give ",
                          x_free + y_free, " axes, and an array has at most ", max_ndim);
    }
    shape extents;
    for (int axis = 0; axis < x_free + y_free; ++axis) {
        extents.push_back(axis < x_free ? shape_of(x)[x_order[axis]]
                                        : shape_of(y)[y_order[axis - x_free]]);
    }
    const multiplier job{"tensordot", x, y};
    const view_data left = as_matrix(job, x, x_order, x_free);
    const view_data right = as_matrix(job, y, y_order, y_free);
    view_data result =
        multiply_stacks(job, left, mapped(right, reversed_axes_map(right.layout.shape)), {});
    result.layout = ir::contiguous_layout(extents);
    return job.rounded(result);
}

/// `exponent` is not negative: `signed_matrix_power` inverts the matrix for one that is.
view_data matrix_power(const operand& x, std::int64_t exponent) {
    const char* const operation = "matrix_power";
    const shape& extents = shape_of(x);
    if (extents.size() < 2 || extents[-1] != extents[-2]) {
        fail<shape_error>(operation, ": shape ", extents, " does not end in a square");
    }
    const multiplier job{operation, x, x};
    const shape batch = batch_shape(extents, extents);
    view_data square = job.factor(x);
    if (exponent < 2) {
        job.prepare_reduction();
        const view_data source = exponent == 0 ? identities(job, extents) : square;
        return job.rounded(evaluate_in(operation, job.context(), *make_load(job.type(), source)));
    }
    prepare_copy(operation, job.context(), job.type());
    std::optional<view_data> result;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) {
            result = result ? multiply_stacks(job, *result, square, batch) : square;
        }
        if (exponent > 1) {
            square = multiply_stacks(job, square, square, batch);
        }
    }
    return job.rounded(*result);
}

} // namespace kiln::detail
