// `expm` by scaling and squaring, with the Pade approximant of degree 13 (Higham, 2005).
#include <limits>
#include <vector>

#include <kiln/linalg.hpp>

#include "array/apply.hpp"
#include "device/deferral.hpp"
#include "ir/scalar.hpp"
#include "ops/linalg/elimination.hpp"
#include "ops/linalg/tensor.hpp"
#include "ops/statistics/scalars.hpp"

namespace kiln::detail::algebra {

namespace {

constexpr int pade_degree = 13;
/// Up to this 1-norm, the approximant is as good as a double can hold.
constexpr double pade_reach = 5.37;

/// The coefficients of the numerator, from the constant term on.
constexpr auto pade_coefficients = [] {
    std::array<double, pade_degree + 1> all{1};
    for (int k = 1; k <= pade_degree; ++k) {
        all[k] = all[k - 1] * (pade_degree - k + 1) / ((2 * pade_degree - k + 1) * k);
    }
    return all;
}();

/// How often each matrix must be halved to come within `pade_reach`. Each needless halving loses a
/// bit of the diagonal, and the powers of a triangular matrix can be far smaller than the powers of
/// its norm. So the measure is the larger of `norm(a^4)^(1/4)` and `norm(a^6)^(1/6)` (Al-Mohy and
/// Higham, 2009). The powers of `abs(a)` bound those norms, and need only products with a vector.
tensor halvings_of(const tensor& a) {
    const auto largest = [](const node_ptr& sums) {
        return norm_along(std::numeric_limits<double>::infinity(), sums, -1);
    };
    const tensor first = evaluate(norm_along(1, a.load(), -2));
    const tensor norm = evaluate(largest(first.load()));
    const node_ptr divisor = norm.expanded(-1).expanded(-1).load();
    const node_ptr sizes = combine(op::divide, combine(op::abs, a.load()), divisor);
    // Element k has the column sums of power k + 1 of `sizes`, times `norm`.
    std::vector<tensor> sums{first};
    while (sums.size() < 6) {
        const node_ptr terms = combine(op::multiply, sums.back().expanded(-1).load(), sizes);
        sums.push_back(evaluate(reduce_along(reduction::sum, terms, -2)));
    }
    // A norm that has underflowed counts as this much.
    const double least = needs_double(a.type) ? std::numeric_limits<double>::min()
                                              : std::numeric_limits<float>::min();
    const auto root = [&](int power) {
        const node_ptr share =
            combine(op::divide, evaluate(largest(sums[power - 1].load())).load(), norm.load());
        return combine(op::pow, combine(op::maximum, share, least), 1.0 / power);
    };
    const node_ptr size =
        combine(op::multiply, norm.load(), combine(op::maximum, root(4), root(6)));
    const node_ptr count =
        combine(op::ceil, combine(op::log2, combine(op::divide, size, pade_reach)));
    return evaluate(
        combine(op::where, combine(op::isfinite, count), combine(op::maximum, count, 0), 0));
}

/// The even terms of the numerator at `a`, and the odd ones.
std::array<tensor, 2> pade_terms(const tensor& a) {
    const tensor second = matrix_product(a, a);
    const tensor fourth = matrix_product(second, second);
    const tensor sixth = matrix_product(fourth, second);
    const std::int64_t side = a.extents()[-1];
    const node_ptr identity = convert(
        "expm", operand_of(combine(op::equal, make_position({{side, side}, {-1, 1}}), 0)), a.type);
    const auto plus = [](const node_ptr& sum, const node_ptr& power, int k) {
        return combine(op::add, sum, combine(op::multiply, power, pade_coefficients[k]));
    };
    const auto three_terms = [&](int k) {
        const node_ptr highest = combine(op::multiply, sixth.load(), pade_coefficients[k + 4]);
        return plus(plus(highest, fourth.load(), k + 2), second.load(), k);
    };
    const auto every_other_term = [&](int k) {
        const tensor high = matrix_product(sixth, evaluate(three_terms(k + 8)));
        return evaluate(plus(combine(op::add, high.load(), three_terms(k + 2)), identity, k));
    };
    return {every_other_term(0), matrix_product(a, every_other_term(1))};
}

/// Squares each matrix with the kernels of `matmul`. The host launches each squaring, so it waits
/// to read `halvings`.
void square_on_the_hosts_count(const eliminator& solver, const tensor& halvings,
                               const matrices& x) {
    const std::vector<scalar> counts = scalars_of(halvings.borrowed());
    matrices own = x;
    own.count = 1;
    const matrices square = solver.job().temporary(1, x.rows, x.rows);
    for (const scalar& count : counts) {
        for (int done = 0; done < ir::real_of(count); ++done) {
            solver.multiply(own, own, square);
            solver.job().copy(square, own);
        }
        own.offset += x.next;
    }
}

} // namespace

view_data expm(const operand& a) {
    const shape stack = stack_of("expm", shape_of(a), true);
    const stack_job job{"expm", computed_type(a.type.type), a};
    const eliminator solver{job};
    const team_program teams{job, "repeated_squares", 1, codegen::usual_group};
    const tensor given{job.evaluated(a), job.type()};
    const tensor halvings = halvings_of(given);
    const node_ptr shrink = combine(op::pow, 0.5, halvings.expanded(-1).expanded(-1).load());
    const auto [even, odd] = pade_terms(evaluate(combine(op::multiply, given.load(), shrink)));
    const auto stack_for = [&](op code, const tensor& first, const tensor& second) {
        return job.read(evaluate(combine(code, first.load(), second.load())).data, stack);
    };
    const std::int64_t side = given.extents()[-1];
    const new_stack x = job.result(stack, {side, side});
    solver.solve(stack_for(op::subtract, even, odd), stack_for(op::add, even, odd), x.stack);
    if (x.stack.empty()) {
        return x.array;
    }
    const runtime::deferral* const list = runtime::active_deferral;
    if (side > small_side && (list == nullptr || !list->is_recording())) {
        square_on_the_hosts_count(solver, halvings, x.stack);
    } else {
        teams.launch("square_repeatedly", {x.stack.count, side * side / 4, {}}, side,
                     plan::input(halvings.data.memory), to_update(x.stack)[0],
                     to_write(job.temporary(x.stack.count, side, side))[0]);
    }
    return x.array;
}

} // namespace kiln::detail::algebra
