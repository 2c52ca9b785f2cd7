// The QR factorization, at any size.
#pragma once

#include "ops/linalg/elimination.hpp"

namespace kiln::detail::algebra {

class householder {
public:
    explicit householder(const stack_job& job);

    /// Stores as many columns of Q as `q` has, which may be none, and as many rows of R as `r` has.
    void factor(const matrices& a, const matrices& q, const matrices& r) const;
    /// Stores the Q of `columns`, which must be orthogonal or negligible, and overwrites them.
    /// Where column k of Q points opposite to column k of `columns`, it negates row k of `partner`.
    void orthonormalize(const matrices& columns, const matrices& q, const matrices& partner) const;

    [[nodiscard]] const eliminator& solver() const noexcept { return solver_; }

private:
    void factor_in_pieces(const matrices& a, std::int64_t height, const matrices& q,
                          const matrices& r) const;
    void factor_in_place(const matrices& work, const matrices& q) const;
    void reflect_columns(const matrices& work, const matrices& vectors, const matrices& divisors,
                         const matrices& q) const;
    void reflect_block(const matrices& vectors, const matrices& triangle, kept side,
                       const matrices& target) const;

    const stack_job& job_;
    eliminator solver_;
    team_program teams_;
};

} // namespace kiln::detail::algebra
