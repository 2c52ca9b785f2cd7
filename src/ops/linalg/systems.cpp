// The functions that elimination serves: solving, inverses, determinants and `cholesky`.
#include "ops/linalg/systems.hpp"

#include <kiln/error.hpp>
#include <kiln/linalg.hpp>

#include "array/apply.hpp"
#include "device/storage_lock.hpp"
#include "ir/shape.hpp"
#include "ops/linalg/elimination.hpp"
#include "ops/linalg/tensor.hpp"
#include "support/text.hpp"

namespace kiln::detail::algebra {

namespace {

kept kept_for(linalg::triangle half) noexcept {
    return half == linalg::lower ? kept::lower : kept::upper;
}

/// Calls `method` with an eliminator and the matrices of `a`, `b` and a new `x`.
template <class Method>
view_data solve_with(const char* operation, const operand& a, const operand& b,
                     const Method& method) {
    const shape stack = stack_of_system(operation, shape_of(a), shape_of(b), true);
    const stack_job job{operation, computed_type(a.type.type, b.type.type), a, b};
    const eliminator solver{job};
    const bool is_vector = shape_of(b).size() == 1;
    matrices left = job.read(job.evaluated(a), stack);
    const tensor given{job.evaluated(b), job.type()};
    matrices right = job.read(is_vector ? given.expanded(-1).data : given.data, stack);
    new_stack x = job.result(stack, is_vector ? shape{left.rows} : shape{left.rows, right.columns});
    // A matrix that all the systems share is factored once.
    if (left.count > 1 && left.next == 0) {
        left.count = 1;
        for (matrices* const sides : {&right, &x.stack}) {
            if (sides->columns == 1) {
                sides->columns = std::exchange(sides->count, 1);
                sides->across = sides->next;
            }
        }
    }
    const runtime::storage_lock whole{plan::input(left.memory), plan::input(right.memory)};
    method(solver, left, right, x.stack);
    return x.array;
}

/// For each matrix, a vector whose product is the determinant.
node_ptr pivots_of(const char* operation, const operand& a) {
    const shape stack = stack_of(operation, shape_of(a), true);
    stack_job job{operation, computed_type(a.type.type), a};
    job.keep_quiet();
    const eliminator solver{job};
    const matrices square = job.read(job.evaluated(a), stack);
    const new_stack pivots = job.result(stack, {square.rows});
    solver.find_pivots(square, pivots.stack);
    return make_load(job.type(), pivots.array);
}

} // namespace

shape stack_of_system(const char* operation, const shape& a, const shape& b, bool must_be_square) {
    shape stack = stack_of(operation, a, must_be_square);
    if (b.empty() || b[b.size() == 1 ? 0 : -2] != a[-2]) {
        const bool may_be_vectors = b.size() > 1 && b[-1] == a[-2];
        fail<shape_error>(operation, ": the matrices of shape ", a, " have ", a[-2],
                          " rows, and the right-hand side has shape ", b,
                          may_be_vectors ? "; for a stack of vectors, write b(ellipsis, newaxis)"
                                         : "");
    }
    if (b.size() > 1) {
        ir::broadcast_with(operation, stack, stack_of(operation, b, false));
    }
    return stack;
}

view_data solve(const operand& a, const operand& b) {
    return solve_with("solve", a, b,
                      [](const eliminator& solver, const auto&... all) { solver.solve(all...); });
}

view_data solve_triangular(const operand& a, const operand& b, linalg::triangle half,
                           linalg::diagonal_kind kind) {
    return solve_with("solve_triangular", a, b,
                      [&](const eliminator& solver, const matrices& left, const auto&... sides) {
                          solver.solve_triangular(left, kept_for(half),
                                                  kind == linalg::unit_diagonal, sides...);
                      });
}

view_data cho_solve(const operand& factor, const operand& b, linalg::triangle half) {
    return solve_with("cho_solve", factor, b,
                      [&](const eliminator& solver, const matrices& left, const matrices& right,
                          const matrices& x) {
                          const matrices lower = half == linalg::lower ? left : left.adjoint();
                          solver.solve_triangular(lower, kept::lower, false, right, x);
                          solver.solve_triangular(lower.adjoint(), kept::upper, false, x, x);
                      });
}

view_data inverse(const char* operation, const operand& a, bool may_be_singular) {
    const shape stack = stack_of(operation, shape_of(a), true);
    stack_job job{operation, computed_type(a.type.type), a};
    if (may_be_singular) {
        job.keep_quiet();
    }
    const eliminator solver{job};
    const matrices square = job.read(job.evaluated(a), stack);
    const new_stack x = job.result(stack, {square.rows, square.rows});
    solver.solve(square, {}, x.stack);
    return x.array;
}

view_data determinant(const operand& a) {
    // Adding 0 turns a negative zero into a positive one.
    return evaluate(combine(op::add, reduce_along(reduction::prod, pivots_of("det", a), -1), 0))
        .data;
}

std::array<view_data, 2> slogdet(const operand& a) {
    const node_ptr pivots = pivots_of("slogdet", a);
    const node_ptr sign = reduce_along(reduction::prod, combine(op::sign, pivots), -1);
    const node_ptr sizes = combine(op::log, combine(op::abs, pivots));
    return {evaluate(combine(op::add, sign, 0)).data,
            evaluate(reduce_along(reduction::sum, sizes, -1)).data};
}

view_data cholesky(const operand& a, linalg::triangle half) {
    const shape stack = stack_of("cholesky", shape_of(a), true);
    const stack_job job{"cholesky", computed_type(a.type.type), a};
    const eliminator solver{job};
    const matrices square = job.read(job.evaluated(a), stack);
    const new_stack factor = job.result(stack, {square.rows, square.rows});
    if (half == linalg::lower) {
        solver.cholesky(square, factor.stack);
    } else {
        solver.cholesky(square.transposed(), factor.stack.transposed());
    }
    return factor.array;
}

} // namespace kiln::detail::algebra

kiln::detail::view_data kiln::detail::signed_matrix_power(const operand& x, std::int64_t exponent) {
    const char* const operation = "matrix_power";
    if (exponent >= 0) {
        return matrix_power(x, exponent);
    }
    const dtype type = x.type.type;
    if (!is_inexact(type)) {
        fail<value_error>(operation, ": the exponent is ", exponent,
                          ", and the inverse of a matrix of ", type,
                          " needs another type; write astype<double>(x)");
    }
    algebra::tensor base{algebra::inverse(operation, x), working_type(type)};
    if (exponent == INT64_MIN) {
        base = matrix_product(base, base);
        exponent /= 2;
    }
    base.data = matrix_power(base.borrowed(), -exponent);
    return algebra::in_memory(operation, base.borrowed(), type).data;
}
