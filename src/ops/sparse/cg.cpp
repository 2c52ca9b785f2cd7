// The preconditioned conjugate gradient method, as ordinary statements.
//
// Its scalars stay on the device, which also detects convergence and then leaves `x` alone. So the
// host reads the residuals only every few iterations, or never in a graph, and that does not change
// the result.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <kiln/error.hpp>
#include <kiln/reductions.hpp>

#include "array/apply.hpp"
#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/staging.hpp"
#include "device/deferral.hpp"
#include "ir/scalar.hpp"
#include "ops/sparse/matrix.hpp"
#include "ops/statistics/scalars.hpp"
#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The host reads the residuals once in this many iterations.
constexpr std::int64_t cg_period = 8;

/// The places in a solver's status. The square of iteration `k`'s residual is at `k % cg_period`,
/// and the length of the step from there is at `step_place(k)`.
constexpr std::int64_t step_place(std::int64_t k) { return cg_period + k % cg_period; }
constexpr std::int64_t limit_place = 2 * cg_period;
constexpr std::int64_t unit_place = limit_place + 1;
constexpr std::int64_t status_length = unit_place + 1;

class cg_solver {
public:
    /// Starts from `start`, or from zeros if that is null, and records the residual of iteration 0.
    cg_solver(const csr_matrix& matrix, const operand& b, const operand* start,
              const sparse::cg_options& options)
        : matrix_{matrix}, type_{promote(matrix.type, b.type.type)}, real_{real_type(type_)},
          r_{evaluated(convert("cg", b, type_))}, x_{filled(type_, r_.layout.shape, 0)},
          p_{filled(type_, r_.layout.shape, 0)}, q_{filled(type_, r_.layout.shape, 0)},
          weights_{options.jacobi ? inverse_diagonal() : ones()},
          rz_{filled(real_, {cg_period}, 0)}, status_{filled(real_, {status_length}, 0)} {
        // `r` and `p` are in units of the largest element of `b`, or of `atol` if that is more, so
        // that their squares stay in range.
        const node_ptr norm = reduce(reduction::vector_norm, operand_of(r_, type_), real_,
                                     {.order = std::numeric_limits<double>::infinity()});
        const double most = real_ == dtype::float64 ? 0x1p1000 : 0x1p120;
        store(element(status_, unit_place),
              combine(op::clip, norm, std::clamp(options.atol, 1 / most, most), most));
        store(r_, in_units(load(r_)));
        measure(0);
        const node_ptr relative =
            combine(op::multiply, square(0), std::min(options.rtol * options.rtol, most));
        const node_ptr absolute =
            combine(op::square, combine(op::divide, options.atol, entry(status_, unit_place)));
        store(element(status_, limit_place), combine(op::maximum, relative, absolute));
        if (start != nullptr) {
            start_from(*start);
        }
    }

    [[nodiscard]] const view_data& solution() const noexcept { return x_; }

    /// Takes iteration `k` to `k + 1`, with a step of 0 if it has converged or broken down.
    void iterate(std::int64_t k) {
        // The first direction adds a multiple of zeros.
        const node_ptr rz = entry(rz_, k % cg_period);
        const node_ptr beta =
            combine(op::divide, rz, entry(rz_, std::max<std::int64_t>(k - 1, 0) % cg_period));
        store(p_, combine(op::add, combine(op::multiply, make_load(real_, weights_), load(r_)),
                          combine(op::multiply, beta, load(p_))));
        multiply(p_);
        const node_ptr length = combine(op::divide, rz, sum(real_product(load(p_), load(q_))));
        const node_ptr is_possible = combine(op::logical_and, combine(op::isfinite, square(k)),
                                             combine(op::isfinite, length));
        const node_ptr is_needed = combine(op::greater, square(k), entry(status_, limit_place));
        store(element(status_, step_place(k)),
              combine(op::where, combine(op::logical_and, is_possible, is_needed), length, 0));

        const node_ptr alpha = entry(status_, step_place(k));
        const node_ptr goes_on = combine(op::not_equal, alpha, 0);
        const auto stepped = [&](op code, const view_data& from, const node_ptr& step) {
            return combine(op::where, goes_on, combine(code, load(from), step), load(from));
        };
        const node_ptr move = combine(op::multiply, combine(op::multiply, alpha, load(p_)),
                                      entry(status_, unit_place));
        store_both(x_, stepped(op::add, x_, move), r_,
                   stepped(op::subtract, r_, combine(op::multiply, alpha, load(q_))));
        measure(k + 1);
    }

    /// A 0-d array of whether iteration `k` has converged.
    [[nodiscard]] view_data verdict(std::int64_t k) const {
        return evaluated(combine(op::logical_and, combine(op::isfinite, square(k)),
                                 combine(op::less_equal, square(k), entry(status_, limit_place))));
    }

    [[nodiscard]] std::array<double, status_length> read_status() const {
        std::array<double, status_length> all{};
        std::ranges::transform(scalars_of(operand_of(status_, real_)), all.begin(), ir::real_of);
        return all;
    }

private:
    /// As in SciPy, the solution for a zero `b` is zero, whatever the guess.
    void start_from(const operand& guess) {
        const view_data given = evaluated(convert("cg", guess, type_));
        store(x_, combine(op::where, combine(op::equal, square(0), 0), load(x_), load(given)));
        multiply(evaluated(in_units(load(x_))));
        store(r_, combine(op::subtract, load(r_), load(q_)));
        measure(0);
    }

    [[nodiscard]] node_ptr load(const view_data& vector) const { return make_load(type_, vector); }

    [[nodiscard]] view_data evaluated(const node_ptr& value) const {
        return evaluate_in("cg", *matrix_.context, *value);
    }

    [[nodiscard]] node_ptr in_units(const node_ptr& vector) const {
        return combine(op::divide, vector, entry(status_, unit_place));
    }

    [[nodiscard]] view_data filled(dtype type, const shape& extents, int value) const {
        const operand like = operand_of(matrix_.data, matrix_.type);
        return make_full("cg", type, extents, scalar{value}, &like);
    }

    /// A row with no diagonal entry is left unscaled.
    [[nodiscard]] view_data inverse_diagonal() const {
        const node_ptr parts = combine(op::real, make_load(matrix_.type, csr_diagonal(matrix_, 0)));
        const node_ptr diagonal = convert("cg", operand_of(parts), real_);
        return evaluated(combine(op::where, combine(op::equal, diagonal, 0), 1,
                                 combine(op::reciprocal, diagonal)));
    }

    [[nodiscard]] view_data ones() const {
        return {filled(real_, {}, 1).memory, {r_.layout.shape}, new_token()};
    }

    static view_data element(const view_data& vector, std::int64_t place) {
        return {vector.memory, {{}, {}, place}, new_token()};
    }

    [[nodiscard]] node_ptr entry(const view_data& vector, std::int64_t place) const {
        return make_load(real_, element(vector, place));
    }

    [[nodiscard]] node_ptr square(std::int64_t k) const { return entry(status_, k % cg_period); }

    static node_ptr real_product(const node_ptr& u, const node_ptr& v) {
        return combine(op::real, combine(op::multiply, combine(op::conj, u), v));
    }

    [[nodiscard]] node_ptr sum(const node_ptr& terms) const {
        return reduce(reduction::sum, operand_of(terms), real_, {});
    }

    static void store(const view_data& target, const node_ptr& value) {
        assign(std::array{destination{value->type, &target, nullptr}},
               std::array{operand_of(value)});
    }

    static void store_both(const view_data& first, const node_ptr& first_value,
                           const view_data& second, const node_ptr& second_value) {
        assign(std::array{destination{first_value->type, &first, nullptr},
                          destination{second_value->type, &second, nullptr}},
               std::array{operand_of(first_value), operand_of(second_value)});
    }

    void multiply(const view_data& vector) {
        store(q_, csr_product(matrix_, operand_of(vector, type_)));
    }

    void measure(std::int64_t k) {
        const node_ptr squares = real_product(load(r_), load(r_));
        store_both(element(status_, k % cg_period), sum(squares), element(rz_, k % cg_period),
                   sum(combine(op::multiply, make_load(real_, weights_), squares)));
    }

    const csr_matrix& matrix_;
    dtype type_;
    dtype real_;
    view_data r_;       ///< The residual.
    view_data x_;       ///< The solution so far.
    view_data p_;       ///< The direction.
    view_data q_;       ///< The matrix times that.
    view_data weights_; ///< The preconditioner, which takes `r` to `z`.
    view_data rz_;      ///< The dot product of `r` and `z`, for each of the last iterations.
    view_data status_;
};

void check_system(const csr_matrix& matrix, const operand& b, const operand* start,
                  const sparse::cg_options& options) {
    const shape vector{matrix.rows()};
    if (matrix.rows() != matrix.columns() || shape_of(b) != vector ||
        (start != nullptr && shape_of(*start) != vector)) {
        fail<shape_error>("cg: the matrix must be square, with a row for each element of a vector; "
                          "it has shape ",
                          matrix.extents, ", and b has ", shape_of(b),
                          start != nullptr ? concat(" and x0 has ", shape_of(*start)) : "");
    }
    if (std::isunordered(options.rtol, options.atol) || options.rtol < 0 || options.atol < 0 ||
        options.maxiter.value_or(0) < 0) {
        fail<value_error>("cg: rtol (", options.rtol, "), atol (", options.atol, ") and maxiter (",
                          options.maxiter.value_or(0), ") must be 0 or more");
    }
    if (is_recording && !options.maxiter) {
        fail<value_error>("cg: a graph runs every iteration up to maxiter, so set that inside "
                          "record, source or explain");
    }
    common_context("cg", matrix.context, context_of(b));
    common_context("cg", matrix.context, start != nullptr ? context_of(*start) : nullptr);
}

cg_outcome iterate_until_done(cg_solver& solver, std::int64_t most) {
    std::array status = solver.read_status();
    for (std::int64_t k = 0, issued = 0;; ++k) {
        const double square = status[k % cg_period];
        const bool is_within = std::isfinite(square) && square <= status[limit_place];
        const bool is_done = is_within || !std::isfinite(square) || k == most;
        if (!is_done && k == issued) {
            for (; issued < std::min(k + cg_period, most); ++issued) {
                solver.iterate(issued);
            }
            status = solver.read_status();
        }
        if (is_done || status[step_place(k)] == 0) {
            return {solver.solution(), solver.verdict(k), is_within, k,
                    std::sqrt(square) * status[unit_place]};
        }
    }
}

} // namespace

cg_outcome conjugate_gradient(const csr_matrix& matrix, const operand& b, const operand* start,
                              const sparse::cg_options& options) {
    check_system(matrix, b, start, options);
    const std::int64_t most = options.maxiter.value_or(10 * matrix.rows());
    // The statements stay apart, since a batch would combine them differently for each size and
    // number of iterations.
    if (is_recording) {
        bool& joins = runtime::active_deferral->joins_statements;
        const on_exit restore{[&joins, outer = std::exchange(joins, false)] { joins = outer; }};
        cg_solver solver{matrix, b, start, options};
        for (std::int64_t k = 0; k < most; ++k) {
            solver.iterate(k);
        }
        return {solver.solution(), solver.verdict(most), false, 0,
                std::numeric_limits<double>::quiet_NaN()};
    }
    runtime::settle_deferred("cg");
    const runtime::deferring_to none{nullptr};
    cg_solver solver{matrix, b, start, options};
    return iterate_until_done(solver, most);
}

} // namespace kiln::detail
