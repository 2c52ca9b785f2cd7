"""Times the rows of perf_sorting in another library: `peers.py cupy 28` or `peers.py numpy 24`."""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["cupy", "numpy"])
    parser.add_argument("log2_size", type=int)
    arguments = parser.parse_args()
    xp = importlib.import_module(arguments.library)

    def report(name: str, work: Callable[[], object]) -> None:
        seconds = []
        for _ in range(4):
            start = time.perf_counter()
            work()
            if arguments.library == "cupy":
                xp.cuda.Device().synchronize()
            seconds.append(time.perf_counter() - start)
        print(f"{name:28}{1e3 * statistics.median(seconds[1:]):10.3f}", flush=True)

    count = 1 << arguments.log2_size
    side = 1 << arguments.log2_size // 2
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

    print(f"{arguments.library + ' ' + xp.__version__:28}{'ms':>10}")
    for name, (rows, axis) in layouts.items():
        report(f"cumsum, {name}", partial(xp.cumsum, rows, axis))
    for name, (rows, axis) in layouts.items():
        report(f"sort, {name}", partial(xp.sort, rows, axis, kind="stable"))
    report("argsort, flat", partial(xp.argsort, x, kind="stable"))
    report("nonzero, half true", lambda: xp.nonzero(x > 0))
    edges = xp.linspace(-1, 1, 1000, dtype=xp.float32)
    report("searchsorted, 1000 edges", partial(xp.searchsorted, edges, x))


if __name__ == "__main__":
    main()
