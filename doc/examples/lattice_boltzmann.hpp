// One step of a D2Q9 lattice-Boltzmann fluid with periodic borders. Its NumPy twin is
// test/ops/indexing/lattice_boltzmann.py.
#pragma once

#include <array>

#include <kiln/kiln.hpp>

class lattice_boltzmann {
public:
    /// The populations, of shape (9, rows, columns), in balance at this density and velocity.
    [[nodiscard]] kiln::expr<float> equilibrium(const kiln::expr<float>& density,
                                                const kiln::expr<float>& ux,
                                                const kiln::expr<float>& uy) const {
        const auto along = 3 * (cx_ * ux + cy_ * uy);
        return weights_ * density * (1 + along + along * along / 2 - 1.5 * (ux * ux + uy * uy));
    }

    /// Relaxes the populations `f` at the rate `omega`, then moves each one cell along.
    void step(kiln::array<float>& f, float omega) const {
        const kiln::array<float> relaxed = collide(f, omega);
        for (int i = 0; i < 9; ++i) {
            f(i) = kiln::roll(relaxed(i), {dy[i], dx[i]}, {0, 1});
        }
    }

private:
    /// Its names end here. If they outlived it, writing to `f` would have to preserve their values.
    [[nodiscard]] kiln::array<float> collide(const kiln::array<float>& f, float omega) const {
        const auto density = kiln::sum(f, 0);
        const auto ux = kiln::sum(cx_ * f, 0) / density;
        const auto uy = kiln::sum(cy_ * f, 0) / density;
        return f + omega * (equilibrium(density, ux, uy) - f);
    }

    static constexpr std::array dx{0, 1, 0, -1, 0, 1, -1, -1, 1};
    static constexpr std::array dy{0, 0, 1, 0, -1, 1, 1, -1, -1};

    kiln::array<float> cx_ = kiln::asarray(dx, {9, 1, 1});
    kiln::array<float> cy_ = kiln::asarray(dy, {9, 1, 1});
    kiln::array<float> weights_ =
        kiln::asarray(std::array<float, 9>{16, 4, 4, 4, 4, 1, 1, 1, 1}, {9, 1, 1}) / 36;
};
