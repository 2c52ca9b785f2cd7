// Many Kalman filters at once. They share a model, and each has its own state and its own sensor.
#pragma once

#include <kiln/kiln.hpp>

namespace examples {

/// For `count` filters with `n` variables, of which `m` combinations are measured.
struct kalman_filters {
    kiln::array<float> transition;    ///< (n, n)
    kiln::array<float> process_noise; ///< (n, n)
    kiln::array<float> observation;   ///< (m, n)
    kiln::array<float> sensor_noise;  ///< (count, m, m)
    kiln::array<float> state;         ///< (count, n, 1)
    kiln::array<float> covariance;    ///< (count, n, n)

    /// Predicts one step, and corrects that with the (count, m, 1) `measured` values.
    void step(const kiln::array<float>& measured) {
        using kiln::matmul, kiln::matrix_transpose;
        kiln::batch([&] {
            state = matmul(transition, state);
            covariance =
                kiln::einsum("ij,bjk,lk->bil", transition, covariance, transition) + process_noise;
            const kiln::array<float> seen = matmul(observation, covariance);
            const auto spread = matmul(seen, matrix_transpose(observation)) + sensor_noise;
            const kiln::array<float> weights = kiln::linalg::solve(spread, seen);
            const auto gain = matrix_transpose(weights);
            state += matmul(gain, measured - matmul(observation, state));
            covariance -= matmul(gain, seen);
        });
    }
};

} // namespace examples
