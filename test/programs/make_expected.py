"""Runs the NumPy twins of the programs in doc/examples, and writes numpy_results.hpp."""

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


def main():
    points = pattern((500, 3), 2)
    centroids = points[:4].copy()
    position, velocity, mass = pattern((21, 3), 5), np.zeros((21, 3)), pattern((21,), 6)
    for _ in range(ROUNDS):
        centroids = k_means_round(points, centroids)
        n_body_step(position, velocity, mass, 0.01)
    half = pattern((37, 37), 3)
    results = {
        "softmax": softmax(100 * pattern((3, 19), 1)),
        "k_means": centroids,
        "conjugate_gradient": conjugate_gradient(
            half + half.T + 16 * np.eye(37), pattern((37,), 4)
        ),
        "n_body": position,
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
