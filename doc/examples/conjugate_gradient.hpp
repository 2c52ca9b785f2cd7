// Conjugate gradient. Its scalars are 0-d arrays, so an iteration never waits for the host.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

/// Solves `a x = b` for a symmetric, positive definite `a`.
struct conjugate_gradient {
    conjugate_gradient(const kiln::array<float>& matrix, const kiln::array<float>& b)
        : a{matrix}, x{kiln::zeros_like(b)}, r{b}, p{b}, rr{kiln::dot(r, r)} {}

    void iterate() {
        const kiln::array<float> ap = kiln::dot(a, p);
        const auto alpha = rr / kiln::dot(p, ap);
        kiln::assign(std::tie(x, r), x + alpha * p, r - alpha * ap);
        const auto next = kiln::dot(r, r);
        kiln::assign(std::tie(p, rr), r + next / rr * p, next);
    }

    kiln::view<const float> a;
    kiln::array<float> x, r, p, rr;
};

} // namespace examples
