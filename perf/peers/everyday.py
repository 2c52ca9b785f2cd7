"""Programs as a user of NumPy writes them, in double precision. everyday.cpp has kiln's.

Each takes a library, and gives a function from the inputs, which it leaves alone, to the results.
Those that change their shapes as they go are left to the eager libraries.
"""

from collections.abc import Callable

import numpy as np
from libraries import Array, NumPy, State

Program = Callable[..., State]


def repeated(lib: NumPy, times: int, step: Program) -> Program:
    """Applies `step` to copies of its arguments."""
    loop = lib.loop(lambda state, _: (step(*state), None), times)
    return lambda *arrays: loop(tuple(map(lib.copy, arrays)), None)[0]


def scaled_product(lib: NumPy) -> Program:
    return lib.compile(lambda a, b, c: (1.5 * a @ b + 1.2 * c,))


def matrix_vector(lib: NumPy) -> Program:
    return lib.compile(lambda a, x: ((a @ x) @ a + 1.5 * a @ x,))


def covariance(lib: NumPy) -> Program:
    def run(given: Array) -> State:
        n, m = given.shape
        data = given - given.mean(0)
        cov = lib.xp.zeros((m, m))
        for i in range(m):
            cov[i, i:] = data[:, i] @ data[:, i:] / (n - 1)
            cov[i:, i] = cov[i, i:]
        return (cov,)

    return run


def mandelbrot(lib: NumPy) -> Program:
    def run(x: Array, y: Array) -> State:
        c = (3 * x - 3.7) + 1j * (2.5 * y[:, None] - 2.5)
        z, count = lib.xp.zeros_like(c), lib.xp.zeros(c.shape)
        for n in range(30):
            m = abs(z) < 2
            count[m] = n
            z[m] = z[m] * z[m] + c[m]
        return (count,)

    return run


def cholesky(lib: NumPy) -> Program:
    def run(given: Array) -> State:
        a = given.copy()
        for i in range(len(a)):
            for j in range(i):
                a[i, j] -= lib.xp.dot(a[i, :j], a[j, :j])
                a[i, j] /= a[j, j]
            a[i, i] = lib.xp.sqrt(a[i, i] - lib.xp.dot(a[i, :i], a[i, :i]))
        return (a,)

    return run


def substitution(lib: NumPy) -> Program:
    def run(lower: Array, b: Array) -> State:
        x = lib.xp.zeros_like(b)
        for i in range(len(b)):
            x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]
        return (x,)

    return run


def few_bodies(lib: NumPy) -> Program:
    def run(start: Array, mass: Array) -> State:
        position, velocity = start.copy(), lib.xp.zeros_like(start)
        for _ in range(100):
            x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
            dx, dy, dz = x.T - x, y.T - y, z.T - z
            pull = dx * dx + dy * dy + dz * dz + 0.01
            near = pull > 0
            pull[near] = pull[near] ** -1.5
            velocity += 1e-3 * lib.xp.stack([(d * pull) @ mass for d in (dx, dy, dz)], 1)
            position += 1e-3 * velocity
        return (position,)

    return run


def sparse_rows(lib: NumPy) -> Program:
    def run(values: Array, x: Array, lengths: Array) -> State:
        columns = ((values - 0.5) * len(x)).astype(np.int64) % len(x)
        ends = lib.xp.cumsum((10 * lengths).astype(np.int64))
        y = lib.xp.zeros(len(ends) - 1)
        for i in range(len(y)):
            row = slice(int(ends[i]), int(ends[i + 1]))
            y[i] = values[row] @ x[columns[row]]
        return (y,)

    return run


def pressure(lib: NumPy) -> Program:
    # torch.compile cannot trace np.s_, so the slices are made outside the step.
    inside, top, bottom = np.s_[1:-1, 1:-1], np.s_[0, :], np.s_[-1, :]
    left, right = np.s_[:, 0], np.s_[:, -1]

    def step(p: Array, b: Array) -> State:
        around = p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1]
        p = lib.put(p, inside, 0.25 * (around - 0.01 * b[inside]))
        p = lib.put(p, right, p[:, -2])
        p = lib.put(p, top, p[1, :])
        p = lib.put(p, left, p[:, 1])
        return lib.put(p, bottom, 0), b

    run = repeated(lib, 50, step)
    return lambda p, b: run(p, b)[:1]


def floyd_warshall(lib: NumPy) -> Program:
    def step(state: State, k: Array) -> tuple[State, None]:
        (path,) = state
        return (lib.xp.minimum(path, lib.column(path, k) + lib.column(path.T, k).T),), None

    loops: dict[int, Callable[[State, Array], tuple[State, Array]]] = {}

    def run(lengths: Array) -> State:
        n = len(lengths)
        if n not in loops:
            loops[n] = lib.loop(step, n)
        return loops[n](((lengths - 0.5) ** 2,), lib.indices(n))[0]

    return run


def network(lib: NumPy) -> Program:
    xp = lib.xp

    def step(w1: Array, w2: Array, b1: Array, x: Array, wanted: Array) -> State:
        hidden = (x @ w1 + b1).clip(0, None)
        error = (lib.softmax(hidden @ w2) - wanted) / len(x)
        back = xp.where(hidden > 0, error @ w2.T, 0)
        w1, w2 = w1 - 0.1 * (x.T @ back), w2 - 0.1 * (hidden.T @ error)
        return w1, w2, b1 - 0.1 * back.sum(0), x, wanted

    run = repeated(lib, 20, step)
    return lambda w1, w2, b1, x, scores: run(w1, w2, b1, x, lib.softmax(scores))[:3]


def image(lib: NumPy) -> Program:
    def run(rgb: Array) -> State:
        grey = 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]
        rows = (grey[:-2] + 2 * grey[1:-1] + grey[2:]) / 4
        soft = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 4
        across, down = soft[1:-1, 2:] - soft[1:-1, :-2], soft[2:, 1:-1] - soft[:-2, 1:-1]
        edges = lib.xp.sqrt(across * across + down * down)
        return (lib.xp.where(edges > edges.mean(), edges / edges.max(), 0),)

    return lib.compile(run)


def groups(lib: NumPy) -> Program:
    def run(keys: Array, values: Array, like: Array) -> State:
        labels = lib.integers((keys - 0.5) * (len(like) - 1))
        counts = lib.sums_by_label(like, labels, lib.xp.ones_like(values)) + 1e-9
        means = lib.sums_by_label(like, labels, values) / counts
        gaps = values - means[labels]
        spreads = lib.xp.sqrt(lib.sums_by_label(like, labels, gaps * gaps) / counts)
        return means, gaps / spreads[labels]

    return lib.compile(run)


def maxwell(lib: NumPy) -> Program:
    below, beside, corner = np.s_[1:], np.s_[:, 1:], np.s_[:-1, :-1]

    def step(ex: Array, ey: Array, hz: Array) -> State:
        ey = lib.put(ey, below, ey[1:] - 0.5 * (hz[1:] - hz[:-1]))
        ex = lib.put(ex, beside, ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1]))
        curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
        return ex, ey, lib.put(hz, corner, hz[:-1, :-1] - 0.7 * curl)

    return repeated(lib, 40, step)


def gram_schmidt(lib: NumPy) -> Program:
    def run(given: Array) -> State:
        q = given.copy()
        for k in range(q.shape[1]):
            q[:, k] /= lib.xp.sqrt(lib.xp.dot(q[:, k], q[:, k]))
            q[:, k + 1 :] -= q[:, k, None] * (q[:, k] @ q[:, k + 1 :])
        return (q,)

    return run


def binomial_tree(lib: NumPy) -> Program:
    def run(spot: Array) -> State:
        price = spot.copy()
        value = lib.xp.maximum(1 - price, 0)
        for n in range(len(spot) - 1, 0, -1):
            price[:n] *= 1.0001
            value[:n] = lib.xp.maximum(0.4999 * (value[:n] + value[1 : n + 1]), 1 - price[:n])
        return (value,)

    return run


def life(lib: NumPy) -> Program:
    def step(cells: Array) -> State:
        rows = cells + lib.roll(cells, (1, 0)) + lib.roll(cells, (-1, 0))
        around = rows + lib.roll(rows, (0, 1)) + lib.roll(rows, (0, -1)) - cells
        return (lib.xp.where(around == 2, cells, 0) + (around == 3),)

    run = repeated(lib, 20, step)
    return lambda noise: run(lib.xp.floor(noise))
