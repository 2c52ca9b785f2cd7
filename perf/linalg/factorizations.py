"""Times products and kiln::linalg beside CuPy, PyTorch and JAX on a GPU, or beside NumPy on a CPU.

Each figure is the median time of one call with a wait for its result. Every library's result is
checked by its residual, and the exit status is 1 if one of kiln's is wrong.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
DISTINCT = 250
"""A stack repeats this many different matrices."""


@dataclass
class Case:
    function: str
    dtype: str
    side: int
    count: int
    """0 for a matrix that is in no stack."""
    outer: tuple[int, int] | None = None
    """Of a product: its rows and columns. `side` is then its depth."""

    def group(self) -> str:
        return "products" if self.outer else "stacks" if self.count else "large"

    def title(self) -> str:
        if self.outer:
            return f"{self.function}, {self.outer[0]} x {self.side} x {self.outer[1]}"
        stack = f"{self.count} of " if self.count else ""
        return f"{self.function}, {stack}{self.side} x {self.side}"

    def operands(self) -> list[Array]:
        rng = np.random.default_rng(self.side)
        if self.outer:
            shapes = [(self.outer[0], self.side), (self.side, self.outer[1])]
            return [rng.standard_normal(one, np.float32).astype(self.dtype) for one in shapes]
        stack = (DISTINCT,) if self.count else ()
        a = rng.standard_normal((*stack, self.side, self.side), np.float32).astype(self.dtype)
        if self.function in ("cholesky", "eigh"):
            a = a + a.mT
        if self.function == "cholesky":
            a += (4 * self.side**0.5 + 8) * np.eye(self.side, dtype=self.dtype)
        b = rng.normal(size=(*a.shape[:-1], 1))
        return [a, np.ascontiguousarray(b, self.dtype)]

    def is_right(self, a: Array, b: Array, results: Sequence[Array]) -> bool:
        """Tries an identity of the function on a random vector."""
        x = [np.asarray(one, np.float64) for one in results]
        v = np.random.default_rng(0).normal(size=(self.side, 1))
        size = np.linalg.norm
        if self.function in ("solve", "inv"):
            solution, wanted = (x[0], b) if self.function == "solve" else (x[0] @ v, v)
            error = size(a @ solution - wanted) / (size(a) * size(x[0]))
        elif self.outer:
            rows = slice(None, None, 1 + len(a) // 67)
            exact = a[rows] @ b
            exact = np.maximum(exact + b[0], 0) if self.function == "layer" else exact
            # A half is rounded once, and the other types at each addition.
            roundings = 1 if self.dtype == "float16" else self.side**0.5
            error = size(x[0][rows] - exact) / size(exact)
            return bool(error < 2 * roundings * np.finfo(self.dtype).eps)
        else:
            rebuilt: dict[str, Callable[[], Array]] = {
                "cholesky": lambda: x[0] @ (x[0].T @ v),
                "qr": lambda: x[0] @ (x[1] @ v),
                "eigh": lambda: (x[1] * x[0]) @ (x[1].T @ v),
                "svd": lambda: (x[0] * x[1]) @ (x[2] @ v),
            }
            error = size(rebuilt[self.function]() - a @ v) / size(a)
        return bool(error < 30 * self.side**0.5 * np.finfo(self.dtype).eps)


class Peer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.module = importlib.import_module(name)
        self.xp = importlib.import_module("jax.numpy") if name == "jax" else self.module
        if name == "jax":
            self.module.config.update("jax_enable_x64", True)
            self.module.config.update("jax_default_matmul_precision", "highest")

    def function(self, name: str) -> Callable[..., Any]:
        """PyTorch has forms that do not wait to look for a singular matrix."""
        if self.name == "torch" and name in ("solve", "inv", "cholesky"):
            unchecked = getattr(self.xp.linalg, name + "_ex")
            return lambda *operands: unchecked(*operands)[0]
        products = {"matmul": self.xp.matmul, "layer": lambda x, w: (x @ w + w[0]).clip(0)}
        found: Callable[..., Any] = products.get(name) or getattr(self.xp.linalg, name)
        return self.module.jit(found) if self.name == "jax" else found

    def wait(self, results: Any) -> None:
        if self.name == "jax":
            self.module.block_until_ready(results)
        elif self.name == "torch":
            self.module.cuda.synchronize()
        elif self.name == "cupy":
            self.module.cuda.Device().synchronize()

    def measure(self, case: Case, operands: Sequence[Array]) -> tuple[float, list[Array]]:
        place = {"device": "cuda"} if self.name == "torch" else {}
        used = operands[: 2 if case.function == "solve" or case.outer else 1]
        given = [self.xp.asarray(one, **place) for one in used]
        if case.count:
            given = [self.xp.tile(one, (case.count // DISTINCT, 1, 1)) for one in given]
        function = self.function(case.function)
        times: list[float] = []
        while len(times) < 2 or (len(times) < 16 and sum(times[1:]) < 0.1):
            start = time.perf_counter()
            results = function(*given)
            self.wait(results)
            times.append(time.perf_counter() - start)
        parts = list(results) if isinstance(results, tuple) else [results]
        last = [one[-1] if case.count else one for one in parts]
        if self.name in ("torch", "cupy"):
            last = [one.cpu() if self.name == "torch" else one.get() for one in last]
        return statistics.median(times[1:]), last


class Kiln:
    name = "kiln"

    def __init__(self, worker: str, folder: Path) -> None:
        self.folder = folder
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([worker], stdin=pipe, stdout=pipe, text=True)
        self.device = self.answer()

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        return line.strip() or sys.exit("kiln's worker has ended")

    def measure(self, case: Case, operands: Sequence[Array]) -> tuple[float, list[Array]]:
        np.save(self.folder / "a.npy", operands[0])
        np.save(self.folder / "b.npy", operands[1])
        words = (case.function, case.dtype, case.count, self.folder)
        print(*words, file=self.process.stdin, flush=True)
        parts, seconds = self.answer().split()
        return float(seconds), [np.load(self.folder / f"{i}.npy") for i in range(int(parts))]


def cases(options: argparse.Namespace, is_gpu: bool) -> list[Case]:
    dtype = options.dtype or ("float32" if is_gpu else "float64")
    elements = 1 << (24 if is_gpu else 19)
    stacks = [
        Case(function, dtype, side, min(elements // side**2, 60_000) // DISTINCT * DISTINCT)
        for function in ("solve", "inv", "cholesky", "eigh", "svd")
        for side in (3, 4, 8, 16, 32)
    ]
    side = options.side or (4096 if is_gpu else 2048)
    large = [Case(function, dtype, side, 0) for function in ("solve", "cholesky")]
    large += [Case(f, dtype, side // 2, 0) for f in ("inv", "qr")]
    large += [Case(f, dtype, side // 4, 0) for f in ("eigh", "svd") if not is_gpu]
    types = ("float32", "float64", "float16") if is_gpu else ("float32", "float64")
    products = [Case("matmul", one, side, 0, (side, side)) for one in types]
    products += [Case("matmul", dtype, n, 0, (n, n)) for n in (side - 1, side // 4, side // 16)]
    products += [Case("matmul", dtype, 16 * side, 0, (64, 64))]
    products += [Case("layer", dtype, n, 0, (rows, n)) for n in (64, 256) for rows in (n, 4 * side)]
    return [
        case
        for case in products + stacks + large
        if not options.only or {case.function, case.group()} & {*options.only}
    ]


def compare(case: Case, kiln: Kiln, peers: Sequence[Peer]) -> float | None:
    """Prints a row. Returns kiln's lead over the quickest peer, or None if kiln is wrong."""
    operands = case.operands()
    a, b = (np.float64(one[-1] if case.count else one) for one in operands)
    times: dict[str, float] = {}
    cells = []
    libraries: list[Kiln | Peer] = [kiln, *peers]
    for library in libraries:
        if not kiln.device.startswith("gpu"):
            time.sleep(0.2)  # OpenBLAS's threads spin for a while after their work.
        try:
            seconds, results = library.measure(case, operands)
        except RuntimeError as failure:
            print(f"{library.name}: {failure}"[:200], file=sys.stderr)
            cells.append("failed")
            continue
        if case.is_right(a, b, results):
            times[library.name] = seconds
        cells.append(f"{seconds * 1e3:.3f}" + ("" if library.name in times else " WRONG"))
    own = times.pop("kiln", None)
    lead = own and min(times.values(), default=float("nan")) / own
    row = [case.title(), case.dtype, *cells, f"{lead or 0:.2f}"]
    print("|", " | ".join(map(str, row)), "|", flush=True)
    return lead


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    parser.add_argument(
        "only", nargs="*", help="products, stacks, large, or the names of functions"
    )
    parser.add_argument("--dtype", choices=["float32", "float64"])
    parser.add_argument("--side", type=int, help="of the large matrices")
    parser.add_argument("--peers", nargs="+", choices=["numpy", "cupy", "torch", "jax"])
    options = parser.parse_intermixed_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        kiln = Kiln(options.worker, Path(folder))
        is_gpu = kiln.device.startswith("gpu")
        names = options.peers or (["cupy", "torch", "jax"] if is_gpu else ["numpy"])
        peers = [Peer(name) for name in names]
        versions = ", ".join(f"{peer.name} {peer.module.__version__}" for peer in peers)
        print(f"{kiln.device[:3].upper()}: {kiln.device[4:]}, beside {versions}")
        print("Times are in milliseconds.")
        leads = []
        for group, some in groupby(cases(options, is_gpu), Case.group):
            headings = ["large matrices" if group == "large" else group, "type", "kiln", *names]
            print("\n|", " | ".join(headings), "| lead over the quickest peer |")
            print("|---|" + "--:|" * len(headings))
            leads += [compare(case, kiln, peers) for case in some]
        kiln.process.communicate()
    return int(None in leads)


if __name__ == "__main__":
    sys.exit(main())
