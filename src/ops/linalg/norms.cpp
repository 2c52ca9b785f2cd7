// The functions that are composed of `svd`, `inv` and reductions: norms, ranks and least squares.
#include <algorithm>
#include <cmath>
#include <limits>

#include <kiln/error.hpp>
#include <kiln/linalg.hpp>

#include "array/apply.hpp"
#include "ops/linalg/stacks.hpp"
#include "ops/linalg/systems.hpp"
#include "ops/linalg/tensor.hpp"
#include "support/text.hpp"

namespace kiln::detail::algebra {

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

tensor singular_values_of(const char* operation, const operand& a) {
    return {svd(operation, a, svd_vectors::none)[1], real_type(computed_type(a.type.type))};
}

/// A mask of the singular values `s` that are above the cutoff, for matrices of shape `extents`.
node_ptr are_above(const char* operation, linalg::rtol cutoff, const tensor& s,
                   const shape& extents) {
    const double epsilon = needs_double(s.type) ? std::numeric_limits<double>::epsilon()
                                                : std::numeric_limits<float>::epsilon();
    const double share = access::data_of(cutoff).value_or(
        epsilon * static_cast<double>(std::max(extents[-2], extents[-1])));
    if (std::isnan(share) || share < 0) {
        fail<value_error>(operation, ": rtol is ", share, ", and must be 0 or more");
    }
    tensor largest = s;
    largest.data.layout.strides[s.extents().size() - 1] = 0;
    largest.data.token = new_token();
    return combine(op::greater, s.load(), combine(op::multiply, largest.load(), share));
}

tensor adjoint_of(const tensor& x) {
    return is_complex(x.type) ? evaluate(combine(op::conj, x.transposed().load())) : x.transposed();
}

/// The pseudo-inverse of a matrix is `left @ right`.
struct inverted_svd {
    inverted_svd(const char* operation, const operand& a, linalg::rtol cutoff) {
        const dtype type = computed_type(a.type.type);
        const auto [u, values, vh] = svd(operation, a, svd_vectors::reduced);
        s = {values, real_type(type)};
        counts = are_above(operation, cutoff, s, shape_of(a));
        const node_ptr weights = combine(op::where, counts, combine(op::divide, 1, s.load()), 0);
        const node_ptr row = mapped(operand_of(weights), expanded_map(s.extents(), -2));
        left = evaluate(
            combine(op::multiply, combine(op::conj, tensor{vh, type}.transposed().load()), row));
        right = adjoint_of({u, type});
    }

    tensor s{};
    node_ptr counts;
    tensor left{};
    tensor right{};
};

bool has_order(norm_order order, double size) noexcept {
    return !order.name && std::abs(order.number) == size;
}

void check_order(const char* operation, norm_order order) {
    if (!order.name && !has_order(order, 1) && !has_order(order, 2) &&
        !has_order(order, infinity)) {
        fail<value_error>(operation, ": the order is ", order.number,
                          ", and must be 1, 2, inf, one of their negatives, frobenius or nuclear");
    }
}

node_ptr norm_of(const char* operation, const operand& a, norm_order order) {
    const double extreme = std::copysign(infinity, order.number);
    if (order.name == linalg::nuclear || has_order(order, 2)) {
        return norm_along(order.name ? 1 : extreme, singular_values_of(operation, a).load(), -1);
    }
    const node_ptr x = convert(operation, a, computed_type(a.type.type));
    if (order.name) {
        return norm_along(2, x, {-2, -1});
    }
    return norm_along(extreme, norm_along(1, x, has_order(order, 1) ? -2 : -1), -1);
}

} // namespace

view_data pinv(const operand& a, linalg::rtol cutoff) {
    const inverted_svd factors{"pinv", a, cutoff};
    return matrix_product(factors.left, factors.right).data;
}

std::array<view_data, 4> lstsq(const operand& a, const operand& b, linalg::rtol cutoff) {
    const char* const operation = "lstsq";
    stack_of_system(operation, shape_of(a), shape_of(b), false);
    common_context(operation, context_of(a), context_of(b));
    const dtype type = computed_type(a.type.type, b.type.type);
    const tensor matrix = in_memory(operation, a, type);
    const bool is_vector = shape_of(b).size() == 1;
    tensor sides = in_memory(operation, b, type);
    sides = is_vector ? sides.expanded(-1) : sides;

    const inverted_svd factors{operation, matrix.borrowed(), cutoff};
    tensor x = matrix_product(factors.left, matrix_product(factors.right, sides));
    const node_ptr misses = combine(op::subtract, sides.load(), matrix_product(matrix, x).load());
    const tensor residuals =
        evaluate(reduce_along(reduction::sum, combine(op::square, combine(op::abs, misses)), -2));
    if (is_vector) {
        const axes last{-1};
        x.data = mapped(x.data, squeezed_map(x.extents(), &last));
    }
    return {x.data, residuals.data,
            evaluate(reduce_along(reduction::count_nonzero, factors.counts, -1)).data,
            factors.s.data};
}

view_data matrix_rank(const operand& a, linalg::rtol cutoff) {
    const tensor s = singular_values_of("matrix_rank", a);
    const node_ptr counts = are_above("matrix_rank", cutoff, s, shape_of(a));
    return evaluate(reduce_along(reduction::count_nonzero, counts, -1)).data;
}

view_data matrix_norm(const operand& a, norm_order order, bool keeps_axes) {
    const char* const operation = "matrix_norm";
    stack_of(operation, shape_of(a), false);
    check_order(operation, order);
    const tensor norms = evaluate(norm_of(operation, a, order));
    return keeps_axes ? norms.expanded(-1).expanded(-1).data : norms.data;
}

view_data cond(const operand& a, norm_order order) {
    const char* const operation = "cond";
    const shape& extents = shape_of(a);
    check_order(operation, order);
    stack_of(operation, extents, !has_order(order, 2));
    if (extents[-1] == 0 || extents[-2] == 0) {
        fail<value_error>(operation, ": the matrices of shape ", extents, " are empty");
    }
    const tensor x = in_memory(operation, a, computed_type(a.type.type));
    node_ptr own;
    node_ptr ratio;
    if (has_order(order, 2)) {
        const node_ptr s = singular_values_of(operation, x.borrowed()).load();
        own = norm_along(std::copysign(infinity, order.number), s, -1);
        ratio = combine(op::divide, own, norm_along(-std::copysign(infinity, order.number), s, -1));
    } else if (order.name == linalg::nuclear) {
        const node_ptr s = singular_values_of(operation, x.borrowed()).load();
        own = norm_along(1, s, -1);
        ratio = combine(op::multiply, own, norm_along(1, combine(op::divide, 1, s), -1));
    } else {
        const tensor inverted{inverse(operation, x.borrowed(), true), x.type};
        own = norm_of(operation, x.borrowed(), order);
        ratio = combine(op::multiply, own, norm_of(operation, inverted.borrowed(), order));
    }
    // If the ratio is NaN and the matrix's own norm is not, the matrix is singular.
    const node_ptr is_singular =
        combine(op::logical_and, combine(op::isnan, ratio), combine(op::equal, own, own));
    return evaluate(combine(op::where, is_singular, infinity, ratio)).data;
}

} // namespace kiln::detail::algebra
