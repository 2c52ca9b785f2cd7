// Conjugate gradient. Its scalars are 0-d arrays, so an iteration never waits for the host.
// After <kiln/mpi.hpp>, the same code serves sharded arrays.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

/// Solves `a x = b` for a symmetric, positive definite `a`.
template <class Array, class View>
struct basic_conjugate_gradient {
    basic_conjugate_gradient(const Array& matrix, const Array& b)
        : a{matrix}, x{kiln::zeros_like(b)}, r{b}, p{b}, rr{kiln::dot(r, r)} {}

    void iterate() {
        const Array ap = kiln::dot(a, p);
        const auto alpha = rr / kiln::dot(p, ap);
        kiln::assign(std::tie(x, r), x + alpha * p, r - alpha * ap);
        const auto next = kiln::dot(r, r);
        kiln::assign(std::tie(p, rr), r + next / rr * p, next);
    }

    View a;
    Array x, r, p, rr;
};

using conjugate_gradient = basic_conjugate_gradient<kiln::array<float>, kiln::view<const float>>;

} // namespace examples
