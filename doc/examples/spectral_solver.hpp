// Burgers' equation, u_t + u u_x = viscosity u_xx, on a ring of length 2 pi. Diffusion is exact in
// Fourier space, and advection takes Heun's step.
#pragma once

#include <complex>
#include <cstdint>

#include <kiln/kiln.hpp>

namespace examples {

class burgers_solver {
public:
    burgers_solver(const kiln::array<float>& u, double viscosity)
        : points_{u.size()}, viscosity_{viscosity},
          k_{kiln::round(kiln::fft::rfftfreq<float>(points_) * points_)},
          modes_{kiln::fft::rfft(u)} {}

    void step(double dt) {
        const auto decay = kiln::exp(-viscosity_ * dt * k_ * k_);
        const auto first = advection(modes_);
        const auto second = advection(decay * (modes_ + dt * first));
        modes_ = decay * (modes_ + dt / 2 * first) + dt / 2 * second;
    }

    [[nodiscard]] kiln::array<float> velocity() const { return kiln::fft::irfft(modes_, points_); }

private:
    using complex = std::complex<float>;

    /// The modes of -u u_x, without the top third, into which the square aliases.
    [[nodiscard]] kiln::expr<complex> advection(const kiln::expression auto& modes) const {
        const auto u = kiln::fft::irfft(modes, points_);
        return complex{0, -0.5F} * kiln::where(3 * k_ < points_, k_, 0) * kiln::fft::rfft(u * u);
    }

    std::int64_t points_;
    double viscosity_;
    kiln::array<float> k_;
    kiln::array<complex> modes_;
};

} // namespace examples
