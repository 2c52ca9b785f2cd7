// Many Lorenz systems at once, as a system for Boost.odeint.
#pragma once

#include <tuple>

#include <kiln/odeint.hpp>

namespace examples {

/// The state has shape (3, n), and each of the n systems has a `rho` of its own.
struct lorenz_ensemble {
    kiln::view<const double> rho;

    void operator()(const kiln::array<double>& state, kiln::array<double>& slope,
                    double /*t*/) const {
        const auto x = state[0];
        const auto y = state[1];
        const auto z = state[2];
        kiln::assign(std::tuple{slope[0], slope[1], slope[2]}, 10 * (y - x), x * (rho - z) - y,
                     x * y - 8.0 / 3 * z);
    }
};

} // namespace examples
