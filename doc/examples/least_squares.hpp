// A polynomial through noisy samples, by least squares.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

/// The coefficients, from the constant up, of the polynomial that comes nearest to `y` at `x`.
inline kiln::array<double> fit_polynomial(const kiln::array<double>& x,
                                          const kiln::array<double>& y, int degree) {
    const auto powers = kiln::pow(x(kiln::_, kiln::newaxis), kiln::arange<double>(degree + 1));
    return kiln::linalg::lstsq(powers, y).x;
}

} // namespace examples
