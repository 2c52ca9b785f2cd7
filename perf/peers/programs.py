"""The whole programs, for the peers. Each takes a library, and gives a function that runs once.

That function takes the job's arrays, and returns them as they now are, and then its results.
"""

import math
from collections.abc import Callable

import numpy as np
from libraries import Array, NumPy, State

Run = Callable[[State], tuple[State, State]]

LATTICE_X = (0, 1, 0, -1, 0, 1, -1, -1, 1)
LATTICE_Y = (0, 0, 1, 0, -1, 1, 1, -1, -1)
LATTICE_WEIGHTS = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], np.float32).reshape(9, 1, 1) / 36


def laplacian(u: Array) -> Array:
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]


def black_scholes(lib: NumPy, steps: int) -> Run:
    xp, rate, volatility = lib.xp, 0.02, 0.3

    def normal(x: Array) -> Array:
        return 0.5 + 0.5 * lib.erf(x * math.sqrt(0.5))

    def prices(spot: Array, strike: Array, years: Array) -> State:
        spread = volatility * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
        discounted = strike * xp.exp(-rate * years)
        call = spot * normal(d1) - discounted * normal(d1 - spread)
        return call, call - spot + discounted

    compiled = lib.compile(prices)
    return lambda arrays: (arrays, compiled(*arrays))


def add_scalars(lib: NumPy, steps: int) -> Run:
    scalars = lib.upload(np.arange(steps, dtype=np.float32) / 2)
    loop = lib.loop(lambda state, scalar: ((state[0] + scalar,), None), steps)

    def run(arrays: State) -> tuple[State, State]:
        state, _ = loop(arrays, scalars)
        return state, state

    return run


def iterated(lib: NumPy, steps: int, step: Callable[..., State], changing: int) -> Run:
    """Repeats `step`, which takes all the arrays and returns the first few, anew."""
    loop = lib.loop(lambda state, _: ((*step(*state), *state[changing:]), None), steps)

    def run(arrays: State) -> tuple[State, State]:
        state, _ = loop(arrays, None)
        return (*state[:changing], *arrays[changing:]), state[:changing]

    return run


def add_and_smooth(lib: NumPy, steps: int) -> Run:
    def step(a: Array, b: Array) -> State:
        c = 0.5 * a + b
        return (lib.set_inside(a, 0.25 * (2 * c[1:-1] + c[:-2] + c[2:])),)

    return iterated(lib, steps, step, 1)


def heat(lib: NumPy, steps: int) -> Run:
    run = iterated(lib, steps, lambda u: (lib.add_inside(u, 0.1 * laplacian(u)),), 1)
    return lambda arrays: run(arrays[:1])


def k_means(lib: NumPy, steps: int) -> Run:
    xp = lib.xp

    def step(centroids: Array, points: Array) -> State:
        gap = points[:, None] - centroids
        labels = (gap * gap).sum(-1).argmin(1)
        sums = lib.sums_by_label(centroids, labels, points)
        counts = lib.sums_by_label(centroids[:, :1], labels, xp.ones_like(points[:, :1]))
        return (xp.where(counts > 0, sums / counts, centroids),)

    return iterated(lib, steps, step, 1)


def conjugate_gradient(lib: NumPy, steps: int) -> Run:
    def step(x: Array, r: Array, p: Array, rr: Array, a: Array) -> State:
        ap = a @ p
        alpha = rr / (p * ap).sum()
        x, r = x + alpha * p, r - alpha * ap
        following = (r * r).sum()
        return x, r, r + following / rr * p, following

    def begin(b: Array) -> State:
        return lib.xp.zeros_like(b), b + 0, b + 0, (b * b).sum()

    iterate, start = iterated(lib, steps, step, 4), lib.compile(begin)
    return lambda arrays: (arrays, iterate((*start(arrays[1]), arrays[0]))[1][:1])


def n_body(lib: NumPy, steps: int) -> Run:
    def step(position: Array, velocity: Array, mass: Array) -> State:
        d = position - position[:, None]
        r2 = (d * d).sum(-1)[:, :, None] + 0.01
        velocity = velocity + 1e-3 * (d * mass[:, None] / (r2 * lib.xp.sqrt(r2))).sum(1)
        return position + 1e-3 * velocity, velocity

    return iterated(lib, steps, step, 2)


def lattice_boltzmann(lib: NumPy, steps: int) -> Run:
    cx, cy = (lib.upload(np.array(c, np.float32).reshape(9, 1, 1)) for c in (LATTICE_X, LATTICE_Y))
    weights = lib.upload(LATTICE_WEIGHTS)

    def step(f: Array) -> State:
        density = f.sum(0)
        ux, uy = (cx * f).sum(0) / density, (cy * f).sum(0) / density
        along = 3 * (cx * ux + cy * uy)
        balanced = weights * density * (1 + along + along * along / 2 - 1.5 * (ux * ux + uy * uy))
        relaxed = f + 1.2 * (balanced - f)
        moved = [lib.roll(relaxed[i], (LATTICE_Y[i], LATTICE_X[i])) for i in range(9)]
        return (lib.xp.stack(moved),)

    return iterated(lib, steps, step, 1)


def string(lib: NumPy, steps: int) -> Run:
    def step(state: State, force: Array) -> tuple[State, Array]:
        u, before = state
        middle = u[1:-1]
        moved = middle + 0.99997 * (middle - before[1:-1]) + 0.99 * (u[2:] - 2 * middle + u[:-2])
        following = lib.add_to(lib.set_inside(before, moved), 130, force)
        return (following, u), following[70] + 0

    loop = lib.loop(step, steps)

    def run(arrays: State) -> tuple[State, State]:
        state, heard = loop(arrays[:2], arrays[3])
        return (*state, *arrays[2:]), (state[0], heard)

    return run
