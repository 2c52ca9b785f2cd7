"""The NumPy twin of doc/examples/lattice_boltzmann.hpp. Writes lattice_boltzmann.txt.

The file holds the rows, columns, steps and omega, the density and the two velocities at the start,
and the populations at the end.
"""

from pathlib import Path

import numpy as np

dx = [0, 1, 0, -1, 0, 1, -1, -1, 1]
dy = [0, 0, 1, 0, -1, 1, 1, -1, -1]
cx = np.reshape(dx, (9, 1, 1))
cy = np.reshape(dy, (9, 1, 1))
weights = np.reshape([4 / 9] + 4 * [1 / 9] + 4 * [1 / 36], (9, 1, 1))


def equilibrium(density, ux, uy):
    along = 3 * (cx * ux + cy * uy)
    return weights * density * (1 + along + along * along / 2 - 1.5 * (ux * ux + uy * uy))


def step(f, omega):
    density = f.sum(0)
    ux = (cx * f).sum(0) / density
    uy = (cy * f).sum(0) / density
    relaxed = f + omega * (equilibrium(density, ux, uy) - f)
    for i in range(9):
        f[i] = np.roll(relaxed[i], (dy[i], dx[i]), (0, 1))


def main():
    rows, columns, steps, omega = 7, 11, 20, 1.75
    start = np.random.default_rng(9).uniform(-0.1, 0.1, (3, rows, columns)).round(3)
    start[0] += 1
    f = equilibrium(*start)
    for _ in range(steps):
        step(f, omega)
    with Path(__file__).with_suffix(".txt").open("w") as out:
        print(rows, columns, steps, omega, file=out)
        np.savetxt(out, np.concatenate([start, f]).reshape(-1, columns), fmt="%.7g")


if __name__ == "__main__":
    main()
