// Gravity between all pairs of bodies, in memory that grows with the bodies and not the pairs.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

/// Advances (n, 3) positions and velocities, of bodies with n masses, by `dt`.
inline void n_body_step(kiln::array<float>& position, kiln::array<float>& velocity,
                        const kiln::array<float>& mass, float dt) {
    using kiln::_, kiln::newaxis;
    const auto d = position - position(_, newaxis);
    const auto r2 = kiln::sum(d * d, -1, kiln::keepdims) + 0.01;
    velocity += dt * kiln::sum(d * mass(_, newaxis) / (r2 * kiln::sqrt(r2)), 1);
    position += dt * velocity;
}

} // namespace examples
