// LAPACK's routines on stacks of matrices. Each copies its operands into Fortran's order on the
// device, and is then a host call, as device/host_call.hpp describes.
#pragma once

#include "ops/linalg/stacks.hpp"

namespace kiln::detail::algebra {

/// `a` must not be empty. Unless its comment says otherwise, a routine has the contract of the
/// matching function of `eliminator` or `householder`. Eigenvalues and singular values lie in C
/// order, and the stacks for their vectors may be empty.
struct lapack_routines {
    void (*solve)(const stack_job& job, const matrices& a, const matrices& b, const matrices& x);
    void (*find_pivots)(const stack_job& job, const matrices& a, const matrices& pivots);
    void (*solve_triangular)(const stack_job& job, const matrices& a, kept triangle, bool is_unit,
                             const matrices& b, const matrices& x);
    /// Works in place, on a whole array or its transpose.
    void (*cholesky)(const stack_job& job, const matrices& factor);
    void (*qr)(const stack_job& job, const matrices& a, const matrices& q, const matrices& r);
    /// Reads the lower triangle.
    void (*eigh)(const stack_job& job, const matrices& a, const matrices& values,
                 const matrices& vectors);
    /// `vectors` lie in C order too.
    void (*eig)(const stack_job& job, const matrices& a, const matrices& values,
                const matrices& vectors);
    /// `a` has no more columns than rows.
    void (*svd)(const stack_job& job, const matrices& a, const matrices& u, const matrices& values,
                const matrices& vh);
};

/// Null if kiln was built without LAPACK.
const lapack_routines* lapack() noexcept;

} // namespace kiln::detail::algebra
