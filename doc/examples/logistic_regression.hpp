// Logistic regression, trained with Adam. A step is three statements, and never waits for the host.
#pragma once

#include <cmath>
#include <tuple>

#include <kiln/kiln.hpp>

namespace examples {

struct logistic_regression {
    explicit logistic_regression(std::int64_t features)
        : weights{kiln::zeros<float>({features})}, momentum{weights}, energy{weights} {}

    /// One step on the (samples, features) `x`, whose labels `y` are 0 or 1.
    void train(const kiln::array<float>& x, const kiln::array<float>& y, double rate) {
        const kiln::array<float> miss = 1 / (1 + kiln::exp(-kiln::dot(x, weights))) - y;
        const auto gradient = kiln::matmul(miss, x) / y.size();
        const auto next_momentum = 0.9 * momentum + 0.1 * gradient;
        const auto next_energy = 0.999 * energy + 0.001 * gradient * gradient;
        ++steps;
        const auto direction = next_momentum / (1 - std::pow(0.9, steps)) /
                               (kiln::sqrt(next_energy / (1 - std::pow(0.999, steps))) + 1e-8);
        kiln::assign(std::tie(weights, momentum, energy), weights - rate * direction, next_momentum,
                     next_energy);
    }

    kiln::array<float> weights, momentum, energy;
    int steps = 0;
};

} // namespace examples
