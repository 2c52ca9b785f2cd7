// Solves systems and factors matrices by elimination, at any size.
//
// A matrix up to the side of a *block* takes one launch. A larger one is cut into blocks, so that
// most of its work is products of matrices, or goes to LAPACK where that can work in place.
#pragma once

#include "ops/linalg/teams.hpp"
#include "ops/matmul/multiplier.hpp"

namespace kiln::detail::algebra {

/// Up to this side, the teams' kernels beat LAPACK on a CPU. It is also the side of a block, unless
/// local memory is too small for that.
inline constexpr std::int64_t small_side = 32;

/// elimination.cl has the same bits.
enum solve_option : std::uint8_t {
    is_general = 1, ///< Otherwise the matrix is upper triangular.
    has_unit_diagonal = 2,
    is_conjugated = 4,
    inverts = 8,
    stores_pivots = 16,
    replaces_zero_pivots = 32, ///< A zero pivot becomes 1 once it is logged and stored.
};

/// In each function, `a` is square and is left as it was. It may be one matrix for all of `b`.
class eliminator {
public:
    explicit eliminator(const stack_job& job);

    [[nodiscard]] const stack_job& job() const noexcept { return job_; }
    [[nodiscard]] std::int64_t block() const noexcept { return block_; }

    /// Solves `a x = b`. With no `b`, it inverts `a`.
    void solve(const matrices& a, const matrices& b, const matrices& x) const;
    /// Stores a column for each matrix of `a`. The product of its elements is the determinant.
    void find_pivots(const matrices& a, const matrices& pivots) const;
    /// Solves with one triangle of `a`. `b` may be `x` itself.
    void solve_triangular(const matrices& a, kept triangle, bool is_unit, const matrices& b,
                          const matrices& x) const;
    /// Stores the lower factor of the matrices whose lower triangles `a` holds.
    void cholesky(const matrices& a, const matrices& factor) const;

    /// Stores `x @ y` in `result`, or `subtracts` it from that.
    void multiply(const matrices& x, const matrices& y, const matrices& result,
                  bool subtracts = false) const;

private:
    void solve_small(const matrices& a, const matrices& b, const matrices& x, int options,
                     const matrices& pivots = {}) const;
    void substitute(const matrices& a, const matrices& x, int options) const;
    void triangulate(const matrices& work, const matrices& pivots) const;
    void raise_pivots(const matrices& rest, std::int64_t side) const;
    void cholesky_panel(const matrices& panel, const matrices& factor) const;
    [[nodiscard]] std::int64_t first_half(std::int64_t side) const noexcept;

    const stack_job& job_;
    team_program teams_;
    plan::matrix_multiplier multiplier_;
    std::int64_t block_ = small_side;
};

} // namespace kiln::detail::algebra
