// The preconditioned conjugate gradient method, as ordinary statements.
//
// Its scalars stay on the device, which also detects convergence and then leaves `x` alone. So the
// host reads the residuals only every few iterations, and that does not change the result.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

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
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// The host reads the residuals once in this many iterations.
constexpr std::int64_t cg_period = 8;

class cg_solver {
public:
    /// Starts from `x = 0` and `r = b`, and records that residual as iteration 0.
    cg_solver(const csr_matrix& matrix, const operand& b, const sparse::cg_options& options)
        : matrix_{matrix}, type_{promote(matrix.type, b.type.type)}, real_{real_type(type_)},
          r_{evaluated(convert("cg", b, type_))}, unit_{unit_for(options.atol)},
          x_{filled(type_, r_.layout.shape, 0)}, p_{filled(type_, r_.layout.shape, 0)},
          q_{filled(type_, r_.layout.shape, 0)},
          weights_{options.jacobi ? inverse_diagonal() : ones()}, pq_{filled(real_, {}, 0)},
          rz_{filled(real_, {cg_period}, 0)}, rr_{filled(real_, {cg_period}, 0)} {
        r_ = scaled(r_, 1 / unit_);
        measure(0);
    }

    /// The vectors and the residuals are divided by this power of two, so that their squares stay
    /// in range.
    [[nodiscard]] double unit() const noexcept { return unit_; }
    [[nodiscard]] view_data solution() const { return scaled(x_, unit_); }

    void start_from(const operand& guess) {
        x_ = scaled(evaluated(convert("cg", guess, type_)), 1 / unit_);
        multiply(x_);
        store(r_, combine(op::subtract, load(r_), load(q_)));
        measure(0);
    }

    /// Takes iteration `k` to `k + 1`, unless the square of the residual is within `limit`.
    void iterate(std::int64_t k, double limit) {
        // The first direction adds a multiple of zeros.
        const node_ptr rz = entry(rz_, k);
        const node_ptr beta = combine(op::divide, rz, entry(rz_, std::max<std::int64_t>(k - 1, 0)));
        store(p_, combine(op::add, combine(op::multiply, make_load(real_, weights_), load(r_)),
                          combine(op::multiply, beta, load(p_))));
        multiply(p_);
        const node_ptr curvature = real_product(load(p_), load(q_));
        store(pq_, sum(curvature));

        const node_ptr goes_on = combine(op::greater, entry(rr_, k), limit);
        const node_ptr alpha = combine(op::divide, rz, make_load(real_, pq_));
        const auto stepped = [&](op code, const view_data& from, const view_data& along) {
            const node_ptr step = combine(op::multiply, alpha, load(along));
            return combine(op::where, goes_on, combine(code, load(from), step), load(from));
        };
        store_both(x_, stepped(op::add, x_, p_), r_, stepped(op::subtract, r_, q_));
        measure(k + 1);
    }

    /// The squares of the last residuals. That of iteration `k` is at `k % cg_period`.
    [[nodiscard]] std::array<double, cg_period> read_squares() const {
        std::array<double, cg_period> squares{};
        std::ranges::transform(scalars_of(operand_of(rr_, real_)), squares.begin(), ir::real_of);
        return squares;
    }

    /// `limit` as the device has it, so that both make the same decisions.
    [[nodiscard]] double rounded(double limit) const {
        return real_ == dtype::float64 ? limit : static_cast<float>(limit);
    }

private:
    [[nodiscard]] node_ptr load(const view_data& vector) const { return make_load(type_, vector); }

    [[nodiscard]] view_data evaluated(const node_ptr& value) const {
        return evaluate_in("cg", *matrix_.context, *value);
    }

    [[nodiscard]] view_data scaled(const view_data& vector, double factor) const {
        return evaluated(combine(op::multiply, load(vector), factor));
    }

    /// A power of two near the largest element of `r`, or near `atol` if that is more.
    [[nodiscard]] double unit_for(double atol) const {
        const node_ptr norm = reduce(reduction::vector_norm, operand_of(r_, type_), real_,
                                     {.order = std::numeric_limits<double>::infinity()});
        const double size = std::max(ir::real_of(scalars_of(operand_of(norm))[0]), atol);
        const int most = real_ == dtype::float64 ? 1000 : 120;
        return size > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(size), -most, most)) : 1;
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

    static view_data slot(const view_data& history, std::int64_t k) {
        return {history.memory, {{}, {}, k % cg_period}, new_token()};
    }

    [[nodiscard]] node_ptr entry(const view_data& history, std::int64_t k) const {
        return make_load(real_, slot(history, k));
    }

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
        store_both(slot(rr_, k), sum(squares), slot(rz_, k),
                   sum(combine(op::multiply, make_load(real_, weights_), squares)));
    }

    const csr_matrix& matrix_;
    dtype type_;
    dtype real_;
    view_data r_; ///< The residual.
    double unit_;
    view_data x_;       ///< The solution so far.
    view_data p_;       ///< The direction.
    view_data q_;       ///< The matrix times that.
    view_data weights_; ///< The preconditioner, which takes `r` to `z`.
    view_data pq_;      ///< The dot product of `p` and `q`.
    view_data rz_;      ///< That of `r` and `z`, for each of the last iterations.
    view_data rr_;      ///< That of `r` with itself, likewise.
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
    common_context("cg", matrix.context, context_of(b));
    common_context("cg", matrix.context, start != nullptr ? context_of(*start) : nullptr);
}

} // namespace

cg_outcome conjugate_gradient(const csr_matrix& matrix, const operand& b, const operand* start,
                              const sparse::cg_options& options) {
    check_system(matrix, b, start, options);
    runtime::settle_deferred("cg");
    // A batch would combine the statements differently for each size and number of iterations.
    const runtime::deferring_to none{nullptr};
    cg_solver solver{matrix, b, options};
    std::array squares = solver.read_squares();
    const double tolerance =
        std::max(options.rtol * std::sqrt(squares[0]), options.atol / solver.unit());
    const double limit = solver.rounded(tolerance * tolerance);
    // As in SciPy, the solution for a zero `b` is zero, whatever the guess.
    if (start != nullptr && squares[0] != 0) {
        solver.start_from(*start);
        squares = solver.read_squares();
    }

    const std::int64_t most = options.maxiter.value_or(10 * matrix.rows());
    for (std::int64_t k = 0, issued = 0;; ++k) {
        const double square = squares[k % cg_period];
        if (!std::isfinite(square) || square <= limit || k == most) {
            return {solver.solution(), std::isfinite(square) && square <= limit, k,
                    std::sqrt(square) * solver.unit()};
        }
        if (k == issued) {
            for (; issued < std::min(k + cg_period, most); ++issued) {
                solver.iterate(issued, limit);
            }
            squares = solver.read_squares();
        }
    }
}

} // namespace kiln::detail
