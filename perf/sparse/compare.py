"""Sparse products and conjugate gradient: kiln beside CuPy on a GPU, and beside SciPy on a CPU."""

import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

RANDOM = np.random.default_rng(1)


def mesh(rows: int) -> Any:
    """The five-point Laplacian of a square grid."""
    side = int(rows**0.5)
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sparse.kronsum(line, line, "csr")


def graph(rows: int) -> Any:
    """A graph whose in-degrees and out-degrees follow a power law, with about 16 edges a node."""
    ranks = RANDOM.permutation(rows).astype(np.int32)
    degrees = np.diff((16 * rows * np.linspace(0, 1, rows + 1) ** 0.25).astype(np.int64))
    indptr = np.concatenate([[0], np.cumsum(degrees[ranks])])
    indices = ranks[(rows * RANDOM.random(indptr[-1]) ** 4).astype(np.int32)]
    matrix = sparse.csr_matrix((RANDOM.random(indptr[-1]), indices, indptr), (rows, rows))
    matrix.sum_duplicates()
    return matrix


def seconds_for(job: Callable[[], Any], wait: Callable[[], Any]) -> float:
    """As in worker.cpp: the median of five rounds, each of enough jobs to last 50 ms."""

    def timed(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            job()
        wait()
        return (time.perf_counter() - start) / count

    timed(1)
    count = 1 + int(0.05 / timed(1))
    return statistics.median(timed(count) for _ in range(5))


def compare(worker: str, on_gpu: bool, name: str, matrix: Any, works: list[str]) -> bool:
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    peer = importlib.import_module("cupyx.scipy.sparse" if on_gpu else "scipy.sparse")
    solvers = importlib.import_module(f"{peer.__name__}.linalg")
    rows = matrix.shape[0]
    shapes = {"x": (rows,), "b": (rows,), "block": (rows, 4)}
    arrays = {key: RANDOM.normal(size=size).astype(matrix.dtype) for key, size in shapes.items()}
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(Path(folder, "m.npz"), matrix, compressed=False)
        for key, values in arrays.items():
            np.save(Path(folder, key), values)
        ours = subprocess.check_output([worker, folder, *works], text=True).splitlines()[1:]
        results = [np.load(Path(folder, f"{work}.npy")) for work in works]

    m = peer.csr_matrix(matrix)
    x, b, block = map(xp.asarray, arrays.values())
    # CuPy's name for the relative tolerance depends on its version.
    exact = {"rtol" if "rtol" in solvers.cg.__code__.co_varnames else "tol": 0, "atol": 0}
    jobs: dict[str, Callable[[], Any]] = {
        "m @ x": lambda: m @ x,
        "m @ x + b": lambda: m @ x + b,
        "m @ block": lambda: m @ block,
        "cg": lambda: solvers.cg(m, b, maxiter=40, **exact)[0],
    }
    all_right = True
    for work, line, result in zip(works, ours, results, strict=True):
        theirs = seconds_for(jobs[work], xp.cuda.Device().synchronize if on_gpu else lambda: None)
        expected = jobs[work]()
        error = float(xp.linalg.norm(xp.asarray(result) - expected) / xp.linalg.norm(expected))
        is_right = error < 1000 * np.finfo(matrix.dtype).eps
        all_right = all_right and is_right
        print(
            f"| {f'{name}, {matrix.dtype}, {work}':26} | {1e3 * float(line):8.3f} | "
            f"{1e3 * theirs:8.3f} | {theirs / float(line):.2f} | {'ok' if is_right else 'WRONG'} |",
            flush=True,
        )
    return all_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    parser.add_argument("--log2-size", type=int, help="of the mesh's rows; the graph has a quarter")
    arguments = parser.parse_args()
    kind, device = subprocess.check_output([arguments.worker], text=True).strip().split(" ", 1)
    on_gpu = kind == "gpu"
    rows = 1 << (arguments.log2_size or (22 if on_gpu else 20))
    grid, network = mesh(rows), graph(rows // 4)
    print(f"{kind.upper()}: {device}")
    for name, matrix in [("mesh", grid), ("graph", network)]:
        longest = np.diff(matrix.indptr).max()
        print(f"{name}: {matrix.shape[0]} rows, {matrix.nnz} entries, {longest} in the longest row")
    peer = "CuPy" if on_gpu else "SciPy"
    print(f"\n| {'work':26} | kiln, ms | {peer}, ms | lead over {peer} | result |")
    print("|---|" + "--:|" * 4)
    cases = [
        ("mesh", grid, ["m @ x", "m @ x + b", "m @ block", "cg"]),
        ("mesh", grid.astype(np.float32), ["m @ x"]),
        ("graph", network, ["m @ x", "m @ block"]),
        ("graph", network.astype(np.float32), ["m @ x"]),
    ]
    verdicts = [compare(arguments.worker, on_gpu, *case) for case in cases]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
