#include "ops/linalg/householder.hpp"

#include <algorithm>

#include "ops/linalg/lapack.hpp"
#include "support/arithmetic.hpp"

namespace kiln::detail::algebra {

namespace {

bool outgrows_a_team(const matrices& a, const matrices& q) {
    return std::max(a.columns, q.columns) > small_side || a.rows * a.columns > 4096;
}

} // namespace

householder::householder(const stack_job& job)
    : job_{job}, solver_{job}, teams_{job, "householder", 1, codegen::usual_group} {}

void householder::factor(const matrices& a, const matrices& q, const matrices& r) const {
    if (a.empty()) {
        return job_.set_identity(q);
    }
    if (const lapack_routines* const host = job_.lapack_if(outgrows_a_team(a, q))) {
        return host->qr(job_, a, q, r);
    }
    const std::int64_t height = std::max<std::int64_t>(8 * a.columns, 256);
    if (a.rows >= 4 * height && q.columns <= a.columns) {
        return factor_in_pieces(a, height, q, r);
    }
    const matrices work = job_.temporary(a.count, a.rows, a.columns);
    job_.copy(a, work);
    factor_in_place(work, q);
    job_.copy(work, r);
}

void householder::orthonormalize(const matrices& columns, const matrices& q,
                                 const matrices& partner) const {
    if (const lapack_routines* const host = job_.lapack_if(outgrows_a_team(columns, q))) {
        host->qr(job_, columns, q, columns);
    } else {
        factor_in_place(columns, q);
    }
    launch_with(teams_.program(), "match_signs",
                teams_.program().groups_for_each(partner.count * partner.rows), partner.count,
                partner.rows, to_read(columns), to_update(partner));
}

/// A tall matrix would keep only one team busy. So each piece of `height` rows is factored
/// separately, and then the pieces' triangles are stacked and factored as one matrix.
void householder::factor_in_pieces(const matrices& a, std::int64_t height, const matrices& q,
                                   const matrices& r) const {
    const std::int64_t side = a.columns;
    const std::int64_t pieces = divide_up(a.rows, height);
    const matrices padded = job_.temporary(a.count, pieces * height, side);
    job_.copy(a, padded.block(0, 0, a.rows, side));
    job_.copy({}, padded.from(a.rows, 0), kept::nothing);
    const matrices work = padded.regrouped(height, side);
    const matrices first_q = job_.temporary(work.count, height, q.columns);
    factor_in_place(work, first_q);

    const matrices triangles = job_.temporary(work.count, side, side);
    job_.copy(work, triangles);
    const matrices second_q = job_.temporary(a.count, pieces * side, q.columns);
    factor(triangles.regrouped(pieces * side, side), second_q, r);
    if (!q.empty()) {
        solver_.multiply(first_q, second_q.regrouped(side, side), work);
        job_.copy(padded, q);
    }
}

/// Leaves R in `work`. The reflections of a block of columns act together as `I - V inv(T) V.H`,
/// where T is the upper triangle of `V.H V` with their divisors on its diagonal.
void householder::factor_in_place(const matrices& work, const matrices& q) const {
    const std::int64_t steps = std::min(work.rows, work.columns);
    const std::int64_t block = solver_.block();
    const matrices vectors = job_.temporary(work.count, work.rows, steps);
    const matrices divisors = job_.temporary(work.count, steps, 1);
    if (std::max(work.columns, q.columns) <= block) {
        return reflect_columns(work, vectors, divisors, q);
    }
    const matrices triangles = job_.temporary(work.count, steps, std::min(block, steps));
    const auto block_at = [&](std::int64_t done) {
        const std::int64_t side = std::min(block, steps - done);
        return std::pair{vectors.block(done, done, work.rows - done, side),
                         triangles.block(done, 0, side, side)};
    };
    for (std::int64_t done = 0; done < steps; done += block) {
        const auto [v, triangle] = block_at(done);
        reflect_columns(work.block(done, done, v.rows, v.columns), v, divisors, {});
        solver_.multiply(v.adjoint(), v, triangle);
        job_.copy(divisors, triangle.diagonal());
        reflect_block(v, triangle.adjoint(), kept::lower, work.from(done, done + v.columns));
    }
    job_.set_identity(q);
    for (std::int64_t done = round_down(steps - 1, block); done >= 0 && !q.empty(); done -= block) {
        const auto [v, triangle] = block_at(done);
        reflect_block(v, triangle, kept::upper, q.from(done, done));
    }
}

void householder::reflect_columns(const matrices& work, const matrices& vectors,
                                  const matrices& divisors, const matrices& q) const {
    const std::int64_t members = std::max(work.columns, q.columns) * divide_up(work.rows, 16);
    teams_.launch("reflect_columns", {work.count, members, {0, 1}}, work.rows,
                  static_cast<int>(work.columns), static_cast<int>(q.columns), to_update(work),
                  to_write(vectors), to_write(divisors), to_write(q));
}

void householder::reflect_block(const matrices& vectors, const matrices& triangle, kept side,
                                const matrices& target) const {
    const matrices weights = job_.temporary(target.count, vectors.columns, target.columns);
    if (!weights.empty()) {
        solver_.multiply(vectors.adjoint(), target, weights);
        solver_.solve_triangular(triangle, side, false, weights, weights);
        solver_.multiply(vectors, weights, target, true);
    }
}

} // namespace kiln::detail::algebra
