// `qr`, the eigenvalues and the singular values: their shapes, and which method takes which size.
#include <algorithm>

#include <kiln/linalg.hpp>

#include "ops/linalg/householder.hpp"
#include "ops/linalg/lapack.hpp"

namespace kiln::detail::algebra {

namespace {

team_program jacobi_program(const stack_job& job) { return {job, "jacobi", 8, 128}; }

/// The room that jacobi.cl needs for `side` columns of `height` elements, a vector beside each, and
/// its working notes.
room_size jacobi_room(std::int64_t side, std::int64_t height, std::int64_t vector_length) {
    return {side * ((height + vector_length) | 1) + 2 * side, 3};
}

runtime::argument all_values(const matrices& values) { return to_write(values)[0]; }

class singular_values {
public:
    explicit singular_values(const stack_job& job)
        : job_{job}, reflector_{job}, teams_{jacobi_program(job)} {}

    /// `a` has no more columns than rows. For the values alone, `u` and `vh` are both empty.
    void find(const matrices& a, const matrices& u, const matrices& values,
              const matrices& vh) const {
        if (a.empty()) {
            return job_.set_identity(u);
        }
        const std::int64_t side = a.columns;
        const bool fits = teams_.fits(jacobi_room(side, a.rows, side));
        if (const lapack_routines* const host = job_.lapack_if(side > small_side || !fits)) {
            host->svd(job_, a, u, values, vh);
        } else if (fits) {
            rotate(a, u, values, vh);
        } else if (teams_.fits(jacobi_room(side, side, side))) {
            find_through_qr(a, u, values, vh);
        } else {
            job_.lapack_for(a).svd(job_, a, u, values, vh);
        }
    }

private:
    /// One-sided Jacobi. U comes from a QR factorization of the rotated columns, because dividing
    /// them by their lengths fails for a matrix that lacks full rank.
    void rotate(const matrices& a, const matrices& u, const matrices& values,
                const matrices& vh) const {
        const matrices rotated = job_.temporary(a.count, a.rows, vh.rows);
        teams_.launch("orthogonalize",
                      {a.count, a.columns / 2, jacobi_room(a.columns, a.rows, vh.rows)},
                      static_cast<int>(a.columns), static_cast<int>(a.rows),
                      static_cast<int>(vh.rows), to_read(a.transposed()), all_values(values),
                      to_write(rotated.transposed()), to_write(vh), job_.faults());
        if (!u.empty()) {
            reflector_.orthonormalize(rotated, u, vh);
        }
    }

    void find_through_qr(const matrices& a, const matrices& u, const matrices& values,
                         const matrices& vh) const {
        const std::int64_t side = a.columns;
        const matrices q = job_.temporary(a.count, a.rows, u.columns);
        const matrices r = job_.temporary(a.count, side, side);
        const matrices small_u = job_.temporary(a.count, side, vh.rows);
        reflector_.factor(a, q, r);
        rotate(r, small_u, values, vh);
        if (!u.empty()) {
            reflector_.solver().multiply(q.block(0, 0, a.rows, side), small_u,
                                         u.block(0, 0, a.rows, side));
            job_.copy(q.from(0, side), u.from(0, side));
        }
    }

    const stack_job& job_;
    householder reflector_;
    team_program teams_;
};

} // namespace

std::array<view_data, 2> qr(const operand& a, linalg::qr_mode mode) {
    const shape stack = stack_of("qr", shape_of(a), false);
    const stack_job job{"qr", computed_type(a.type.type), a};
    const householder reflector{job};
    const matrices given = job.read(job.evaluated(a), stack);
    const std::int64_t inner =
        mode == linalg::qr_mode::complete ? given.rows : std::min(given.rows, given.columns);
    const new_stack q = job.result(stack, {given.rows, inner});
    const new_stack r = job.result(stack, {inner, given.columns});
    reflector.factor(given, q.stack, r.stack);
    return {q.array, r.array};
}

std::array<view_data, 2> eigh(const operand& a, linalg::triangle half, bool wants_vectors) {
    const char* const operation = wants_vectors ? "eigh" : "eigvalsh";
    const shape stack = stack_of(operation, shape_of(a), true);
    const stack_job job{operation, computed_type(a.type.type), a};
    const team_program teams = jacobi_program(job);
    const matrices given = job.read(job.evaluated(a), stack);
    const matrices lower = half == linalg::lower ? given : given.adjoint();
    const std::int64_t side = given.rows;
    const new_stack values = job.result(stack, {side}, real_type(job.type()));
    const new_stack vectors = wants_vectors ? job.result(stack, {side, side}) : new_stack{};
    if (given.empty()) {
        return {values.array, vectors.array};
    }
    if (job.lapack_if(side > small_side) != nullptr || !teams.fits(jacobi_room(side, side, side))) {
        job.lapack_for(given).eigh(job, lower, values.stack, vectors.stack);
    } else {
        const std::int64_t length = vectors.stack.rows;
        teams.launch("diagonalize", {given.count, side / 2, jacobi_room(side, side, length)},
                     static_cast<int>(side), static_cast<int>(length), int{lower.is_conjugated},
                     to_read(lower), all_values(values.stack), to_write(vectors.stack.transposed()),
                     job.faults());
    }
    return {values.array, vectors.array};
}

std::array<view_data, 2> eig(const operand& a, bool wants_vectors) {
    const char* const operation = wants_vectors ? "eig" : "eigvals";
    const shape stack = stack_of(operation, shape_of(a), true);
    const stack_job job{operation, computed_type(a.type.type), a};
    const matrices given = job.read(job.evaluated(a), stack);
    const lapack_routines& host = job.lapack_for(given);
    const dtype type = complex_type(job.type());
    const new_stack values = job.result(stack, {given.rows}, type);
    const new_stack vectors =
        wants_vectors ? job.result(stack, {given.rows, given.rows}, type) : new_stack{};
    if (!given.empty()) {
        host.eig(job, given, values.stack, vectors.stack);
    }
    return {values.array, vectors.array};
}

std::array<view_data, 3> svd(const char* operation, const operand& a, svd_vectors wanted) {
    const shape stack = stack_of(operation, shape_of(a), false);
    const stack_job job{operation, computed_type(a.type.type), a};
    const singular_values method{job};
    const matrices given = job.read(job.evaluated(a), stack);
    const std::int64_t inner = std::min(given.rows, given.columns);
    const new_stack values = job.result(stack, {inner}, real_type(job.type()));
    new_stack u;
    new_stack vh;
    if (wanted != svd_vectors::none) {
        const bool is_full = wanted == svd_vectors::full;
        u = job.result(stack, {given.rows, is_full ? given.rows : inner});
        vh = job.result(stack, {is_full ? given.columns : inner, given.columns});
    }
    if (given.rows >= given.columns) {
        method.find(given, u.stack, values.stack, vh.stack);
    } else {
        method.find(given.transposed(), vh.stack.transposed(), values.stack, u.stack.transposed());
    }
    return {u.array, values.array, vh.array};
}

} // namespace kiln::detail::algebra
