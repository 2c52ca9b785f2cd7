// Principal component analysis, through the singular values of the centred samples.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

struct components {
    kiln::array<float> axes;      ///< One in each row, the most important first.
    kiln::array<float> variances; ///< Of the samples along each axis.
    kiln::array<float> scores;    ///< The samples' coordinates along the axes.
};

/// The first `count` components of the (n, d) `samples`.
inline components principal_components(const kiln::array<float>& samples, int count) {
    const kiln::slice first(count);
    const auto [u, s, vh] = kiln::linalg::svd(samples - kiln::mean(samples, 0), false);
    return {vh(first), s(first) * s(first) / (samples.shape()[0] - 1),
            u(kiln::_, first) * s(first)};
}

} // namespace examples
