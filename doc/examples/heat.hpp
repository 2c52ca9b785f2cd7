// The heat equation, for a plain array or a sharded one.
#pragma once

namespace examples {

/// One explicit step, with the border held fixed.
template <class Array>
void diffuse(Array& u, float k) {
    u["1:-1, 1:-1"] +=
        k * (u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] + u["1:-1, :-2"] - 4 * u["1:-1, 1:-1"]);
}

/// The same on a torus.
template <class Array>
void diffuse_periodic(Array& u, float k) {
    u += k * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u);
}

} // namespace examples
