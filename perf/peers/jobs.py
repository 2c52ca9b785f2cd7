"""What is compared: each job's inputs, and its work for the peers. jobs.cpp has kiln's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import programs
from libraries import Array, NumPy


@dataclass(frozen=True)
class Input:
    """Seeded values of some kind. Equal inputs are one file."""

    shape: tuple[int, ...]
    kind: str = "positive"
    seed: int = 0

    def values(self) -> Array:
        rng = np.random.default_rng(self.seed)
        if self.kind == "bytes":
            return rng.integers(0, 256, self.shape, np.uint8)
        if self.kind == "definite":
            n = self.shape[0]
            band = (rng.random(n, np.float32) - 0.5) / np.float32(np.sqrt(n))
            band[0] = 2
            diagonals = np.concatenate([band[:0:-1], band])
            return np.lib.stride_tricks.sliding_window_view(diagonals, n)[::-1].copy()
        x = rng.random(self.shape, np.float32)
        x += 0.5 if self.kind == "positive" else -0.5
        if self.kind == "pinned":
            x[[0, -1]] = 0
        if self.kind == "populations":
            return programs.LATTICE_WEIGHTS * (1 + 0.1 * x)
        return (x + 1) / self.shape[0] if self.kind == "masses" else x


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    inputs: Callable[[int, int], list[Input]]
    """For a side, such as that of a square matrix, and a number of steps."""
    program: Callable[[NumPy, int], programs.Run]
    small_steps: int = 1
    """A job of one step is run on many separate copies of its small inputs."""
    large_steps: int = 1
    """0 if it has no large size."""
    tolerance: float = 1e-4
    """As a share of the largest magnitude in a result."""


def statement(
    name: str,
    title: str,
    inputs: Callable[[int], list[Input]],
    function: Callable[..., Array],
    tolerance: float = 1e-4,
) -> Job:
    def program(lib: NumPy, steps: int) -> programs.Run:
        compiled = lib.compile(lambda *arrays: function(lib, *arrays))
        return lambda arrays: (arrays, (compiled(*arrays),))

    return Job(name, title, lambda n, steps: inputs(n), program, tolerance=tolerance)


def several(count: int, *shape: int, kind: str = "positive") -> list[Input]:
    return [Input(shape, kind, seed) for seed in range(count)]


def square(n: int) -> list[Input]:
    return several(1, n, n)


def squares(n: int) -> list[Input]:
    return several(2, n, n)


def lines(n: int) -> list[Input]:
    return several(2, n * n)


JOBS = [
    statement("triad", "`a + 2*b`", lines, lambda lib, a, b: a + 2 * b),
    statement("offsets", "at odd offsets", lines, lambda lib, a, b: a[1:-2] + 2 * b[3:]),
    statement("reversed", "with `b` reversed", lines, lambda lib, a, b: a + 2 * lib.flip(b)),
    statement("row", "`a + row`", squares, lambda lib, a, b: a + b[0]),
    statement("transposed", "`a + b.T`", squares, lambda lib, a, b: a + b.T),
    statement(
        "short_rows",
        "`N x 3 + row`",
        lambda n: [Input((n * n // 3, 3)), Input((3,))],
        lambda lib, a, b: a + b,
    ),
    statement(
        "stencil",
        "5-point stencil",
        square,
        lambda lib, a: a[1:-1, 1:-1] + 0.1 * programs.laplacian(a),
    ),
    statement(
        "functions",
        "`exp(-a*a)*sin(b) + log(a)`",
        squares,
        lambda lib, a, b: lib.xp.exp(-a * a) * lib.xp.sin(b) + lib.xp.log(a),
    ),
    statement(
        "add_sat",
        "uint8 `add_sat`",
        lambda n: several(2, n, 4 * n, kind="bytes"),
        lambda lib, a, b: lib.add_sat(a, b),
        tolerance=0,
    ),
    statement("sum", "`sum(a)`", square, lambda lib, a: a.sum()),
    statement("distance", "`sum((a-b)^2)`", squares, lambda lib, a, b: lib.xp.square(a - b).sum()),
    statement("column_sums", "`sum(a, 0)`", square, lambda lib, a: a.sum(0)),
    statement("row_sums", "`sum(a, 1)`", square, lambda lib, a: a.sum(1)),
    statement(
        "softmax",
        "Softmax",
        lambda n: several(1, n * n // min(n, 4096), min(n, 4096)),
        lambda lib, a: lib.softmax(a),
    ),
    statement(
        "cumsum",
        "`cumsum`",
        lambda n: several(1, n * n, kind="centred"),
        lambda lib, a: a.cumsum(0),
        tolerance=1e-3,
    ),
    Job(
        "add_scalars",
        "`v += 0.5*i`",
        lambda n, steps: several(1, 10000 * n // 64),
        programs.add_scalars,
        1000,
        0,
    ),
    Job(
        "add_and_smooth",
        "Add, then smooth",
        lambda n, steps: several(2, 16 * n, kind="pinned"),
        programs.add_and_smooth,
        1024,
        0,
    ),
    Job("heat", "Heat", lambda n, steps: square(n) * 2, programs.heat, 100, 10),
    Job(
        "black_scholes",
        "Black-Scholes",
        lambda n, steps: several(3, n * n // 4),
        programs.black_scholes,
    ),
    Job(
        "k_means",
        "k-means",
        lambda n, steps: [Input((32, 3), seed=1), Input((n * n // 16, 3))],
        programs.k_means,
        20,
        4,
        # The peers add half a million floats into one sum, one after another.
        tolerance=1e-2,
    ),
    Job(
        "conjugate_gradient",
        "Conjugate gradient",
        lambda n, steps: [Input((n, n), "definite"), Input((n,), "centred")],
        programs.conjugate_gradient,
        16,
        16,
    ),
    Job(
        "n_body",
        "N-body",
        lambda n, steps: [*several(2, n, 3, kind="centred"), Input((n,), "masses")],
        programs.n_body,
        100,
        4,
    ),
    Job(
        "lattice_boltzmann",
        "Lattice-Boltzmann",
        lambda n, steps: [Input((9, max(n // 16, 16), n), "populations")],
        programs.lattice_boltzmann,
        100,
        4,
    ),
    Job(
        "string",
        "The string",
        lambda n, steps: several(2, n * n // 4, kind="pinned") + several(2, steps),
        programs.string,
        1024,
        10,
        tolerance=1e-3,
    ),
]
