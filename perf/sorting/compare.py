"""Runs kiln's scans, sorts and searches, and then the same in CuPy on a GPU or NumPy on a CPU."""

import argparse
import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any


def peer_jobs(xp: Any, log2_size: int) -> dict[str, Callable[[], object]]:
    """By the names of the rows in worker.cpp."""
    count = 1 << log2_size
    side = 1 << log2_size // 2
    x = 2 * xp.random.default_rng(1).random(count, dtype=xp.float32) - 1
    layouts = {
        "flat": (x, 0),
        "flat, a tenth": (x[: count // 10], 0),
        "square, axis 1": (x.reshape(-1, side), 1),
        "square, axis 0": (x.reshape(side, -1), 0),
        "N x 3, axis 0": (x[: count // 3 * 3].reshape(-1, 3), 0),
    }
    for length in (3, 32, 1000):
        layouts[f"rows of {length}"] = (x[: count // length * length].reshape(-1, length), 1)

    edges = xp.linspace(-1, 1, 1000, dtype=xp.float32)
    # The order of equal floats cannot be seen, so `sort` may use the peer's quickest method.
    return {
        **{f"cumsum, {name}": partial(xp.cumsum, *given) for name, given in layouts.items()},
        **{f"sort, {name}": partial(xp.sort, *given) for name, given in layouts.items()},
        "argsort, flat": partial(xp.argsort, x, kind="stable"),
        "nonzero, half true": lambda: xp.nonzero(x > 0),
        "searchsorted, 1000 edges": partial(xp.searchsorted, edges, x),
    }


def milliseconds(work: Callable[[], object], wait: Callable[[], object]) -> float:
    """The median of three runs, after one to warm up."""
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    parser.add_argument("--log2-size", type=int, default=24, help="default: %(default)s")
    given, others = parser.parse_known_args()
    command = [given.worker, f"--log2-size={given.log2_size}", *others]
    ours = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if ours.returncode != 0:
        print(ours.stdout)
        return ours.returncode
    device, _, headings, rule, *rows = ours.stdout.splitlines()
    on_gpu = device.startswith("GPU")
    peer = "CuPy" if on_gpu else "NumPy"
    xp = importlib.import_module(peer.lower())
    wait = xp.cuda.Device().synchronize if on_gpu else lambda: None
    jobs = peer_jobs(xp, given.log2_size)
    print(f"{device}, beside {peer} {xp.__version__}\n2^{given.log2_size} floats.\n")
    print(f"{headings} {peer}, ms | lead over {peer} |\n{rule}--:|--:|")
    for row in rows:
        name, own = row.split("|")[1:3]
        theirs = milliseconds(jobs[name.strip()], wait)
        print(f"{row} {theirs:9.3f} | {theirs / float(own):.2f} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
