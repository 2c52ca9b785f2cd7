"""Runs the NumPy twins of the programs in doc/examples, and writes numpy_results.hpp."""

import math
from pathlib import Path

import numpy as np

ROUNDS = 6


def pattern(shape, salt):
    """Values in [0, 1) that programs_test.cpp repeats exactly."""
    i = np.arange(np.prod(shape), dtype=np.int64) + salt
    return ((i * i * 7919 + i * 104729) % 1021 / 1024).reshape(shape)


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def k_means_round(points, centroids):
    gap = points[:, None] - centroids
    labels = (gap * gap).sum(-1).argmin(1)
    sums = np.zeros_like(centroids)
    counts = np.zeros((len(centroids), 1))
    np.add.at(sums, labels, points)
    np.add.at(counts, labels, 1)
    return np.where(counts > 0, sums / counts, centroids)


def conjugate_gradient(a, b):
    x, r, p, rr = np.zeros_like(b), b, b, b @ b
    for _ in range(ROUNDS):
        ap = a @ p
        alpha = rr / (p @ ap)
        x, r = x + alpha * p, r - alpha * ap
        p, rr = r + (r @ r) / rr * p, r @ r
    return x


def n_body_step(position, velocity, mass, dt):
    d = position - position[:, None]
    r2 = (d * d).sum(-1, keepdims=True) + 0.01
    velocity += dt * (d * mass[:, None] / (r2 * np.sqrt(r2))).sum(1)
    position += dt * velocity


def black_scholes(spot, strike, years, rate, volatility):
    normal = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal(d1) - discounted * normal(d1 - spread)
    return np.stack([call, discounted * normal(spread - d1) - spot * normal(-d1)])


def price_call(shocks, spot, strike, rate, volatility, years):
    drift = (rate - volatility**2 / 2) * years
    final = spot * np.exp(drift + volatility * np.sqrt(years) * shocks)
    payoff = np.exp(-rate * years) * np.maximum(final - strike, 0)
    return np.array([payoff.mean(), payoff.std(ddof=1) / np.sqrt(shocks.size)])


def logistic_regression(x, y):
    weights, momentum, energy = np.zeros((3, x.shape[1]))
    for step in range(1, ROUNDS + 1):
        gradient = (1 / (1 + np.exp(-x @ weights)) - y) @ x / len(y)
        momentum = 0.9 * momentum + 0.1 * gradient
        energy = 0.999 * energy + 0.001 * gradient**2
        weights -= 0.1 * momentum / (1 - 0.9**step) / (np.sqrt(energy / (1 - 0.999**step)) + 1e-8)
    return weights


def burgers(u, viscosity, dt):
    n = len(u)
    k = np.fft.rfftfreq(n, 1 / n)
    decay = np.exp(-viscosity * dt * k * k)

    def advection(modes):
        return np.where(3 * k < n, -0.5j * k, 0) * np.fft.rfft(np.fft.irfft(modes, n) ** 2)

    modes = np.fft.rfft(u)
    for _ in range(ROUNDS):
        first = advection(modes)
        second = advection(decay * (modes + dt * first))
        modes = decay * (modes + dt / 2 * first) + dt / 2 * second
    return np.fft.irfft(modes, n)


def lorenz(state, rho, dt):
    def slope(at):
        x, y, z = at
        return np.stack([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z])

    for _ in range(10 * ROUNDS):
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))
    return state


def main():
    points = pattern((500, 3), 2)
    centroids = points[:4].copy()
    position, velocity, mass = pattern((21, 3), 5), np.zeros((21, 3)), pattern((21,), 6)
    for _ in range(ROUNDS):
        centroids = k_means_round(points, centroids)
        n_body_step(position, velocity, mass, 0.01)
    half = pattern((37, 37), 3)
    features = pattern((200, 7), 8) - 0.5
    results = {
        "softmax": softmax(100 * pattern((3, 19), 1)),
        "k_means": centroids,
        "conjugate_gradient": conjugate_gradient(
            half + half.T + 16 * np.eye(37), pattern((37,), 4)
        ),
        "n_body": position,
        "black_scholes": black_scholes(*(pattern((3, 6), 12) + 0.5), 0.02, 0.3),
        "option_pricing": price_call(4 * pattern((1001,), 7) - 2, 100, 105, 0.05, 0.2, 2),
        "logistic_regression": logistic_regression(features, features[:, 0] > 2 * features[:, 3]),
        "spectral_solver": burgers(pattern((32,), 9), 0.01, 0.02),
        "lorenz_ensemble": lorenz(10 * pattern((3, 9), 10), 50 * pattern((9,), 11), 0.01),
    }
    lines = ["// Written by make_expected.py.", "#pragma once", "", "#include <array>", ""]
    lines += ["// clang-format off", "namespace numpy_results {"]
    for name, values in results.items():
        texts = [f"{value:.8e}," for value in values.ravel()]
        lines.append(f"inline constexpr std::array {name}{{")
        lines += ["    " + " ".join(texts[i : i + 6]) for i in range(0, len(texts), 6)]
        lines.append("};")
    lines += ["} // namespace numpy_results", "// clang-format on", ""]
    Path(__file__).with_name("numpy_results.hpp").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
