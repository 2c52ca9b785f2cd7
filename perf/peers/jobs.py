"""What is compared: each job's inputs, and its work for the peers. jobs.cpp has kiln's."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import everyday
import numpy as np
import programs
from libraries import Array, NumPy


@dataclass(frozen=True)
class Input:
    """Seeded values of some kind. Equal inputs are one file."""

    shape: tuple[int, ...]
    kind: str = "positive"
    seed: int = 0
    is_double: bool = False

    def values(self) -> Array:
        if self.is_double:
            return replace(self, is_double=False).values().astype(np.float64)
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
        if self.kind in ("centres", "clustered"):
            # Separate clusters keep k-means stable, so that rounding cannot change its result.
            centres = (0.5 + np.indices((4, 4, 2)).reshape(3, -1).T / 4).astype(np.float32)
            if self.kind == "centres":
                return np.ascontiguousarray(centres + 0.04 * (x - 0.5))
            return centres[rng.integers(0, len(centres), len(x))] + 0.12 * (x - 0.5)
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
    is_everyday: bool = False
    """Such a program counts as one step, and runs on one copy of its inputs."""
    is_eager: bool = False
    """Its shapes change as it goes, so that the peers which compile cannot run it."""

    @property
    def family(self) -> str:
        return "everyday" if self.is_everyday else "loops" if self.small_steps > 1 else "statements"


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


def everyday_job(
    title: str,
    make: Callable[[NumPy], everyday.Program],
    inputs: Callable[[int], list[Input]],
    is_eager: bool = False,
) -> Job:
    def program(lib: NumPy, steps: int) -> programs.Run:
        run = make(lib)
        return lambda arrays: (arrays, run(*arrays))

    def doubles(n: int, steps: int) -> list[Input]:
        return [replace(one, seed=seed, is_double=True) for seed, one in enumerate(inputs(n))]

    return Job(make.__name__, title, doubles, program, 1, 0, 1e-6, True, is_eager)


def of_shapes(*shapes: tuple[int, ...], kind: str = "positive") -> list[Input]:
    return [Input(shape, kind) for shape in shapes]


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
        lambda n, steps: several(2, n * n // 4, kind="pinned"),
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
        lambda n, steps: [Input((32, 3), "centres", 1), Input((n * n // 16, 3), "clustered")],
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
    everyday_job(
        "`1.5*A @ B + 1.2*C`", everyday.scaled_product, lambda n: several(3, 2 * n, 2 * n)
    ),
    everyday_job(
        "Matrix times vector, both ways",
        everyday.matrix_vector,
        lambda n: of_shapes((2 * n, 2 * n), (2 * n,)),
    ),
    everyday_job("Covariance by rows", everyday.covariance, square, is_eager=True),
    everyday_job(
        "Mandelbrot under a mask", everyday.mandelbrot, lambda n: several(2, n), is_eager=True
    ),
    everyday_job(
        "Cholesky by elements",
        everyday.cholesky,
        lambda n: [Input((n // 8 + 24,) * 2, "definite")],
        is_eager=True,
    ),
    everyday_job(
        "Forward substitution",
        everyday.substitution,
        lambda n: [Input((2 * n, 2 * n), "definite"), Input((2 * n,))],
        is_eager=True,
    ),
    everyday_job(
        "A few dozen bodies",
        everyday.few_bodies,
        lambda n: [Input((n // 16 + 20, 3), "centred"), Input((n // 16 + 20,), "masses")],
        is_eager=True,
    ),
    everyday_job(
        "Sparse rows as slices",
        everyday.sparse_rows,
        lambda n: of_shapes((32 * n,), (n,), (2 * n,)),
        is_eager=True,
    ),
    everyday_job("Pressure solver", everyday.pressure, squares),
    everyday_job("Floyd-Warshall", everyday.floyd_warshall, lambda n: square(n // 2)),
    everyday_job(
        "Training a network",
        everyday.network,
        lambda n: of_shapes((32, 32), (32, 10), (32,), (n, 32), (n, 10), kind="centred"),
    ),
    everyday_job("Image pipeline", everyday.image, lambda n: [Input((n, n, 3))]),
    everyday_job("Grouped statistics", everyday.groups, lambda n: [*lines(n), Input((16,))]),
    everyday_job("Maxwell's equations", everyday.maxwell, lambda n: several(3, n, n)),
    everyday_job(
        "Gram-Schmidt",
        everyday.gram_schmidt,
        lambda n: [Input((n, n // 4), "centred")],
        is_eager=True,
    ),
    everyday_job(
        "Binomial tree", everyday.binomial_tree, lambda n: [Input((4 * n,))], is_eager=True
    ),
    everyday_job("Game of life", everyday.life, square),
]
