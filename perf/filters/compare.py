"""Times kiln's filters on floats beside cupyx.scipy on a GPU, or beside SciPy on a CPU.

Where the peer has several functions for a job, its quickest counts. Each result of kiln's is
compared with the peer's. Compiling and transfers are not timed.
"""

import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy.signal import butter, firwin

Array: TypeAlias = np.typing.NDArray[Any]


@dataclass
class Row:
    title: str
    function: str
    number: float
    arrays: list[Array]
    peers: list[Callable[..., Any]]


class Peer:
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.xp = importlib.import_module("cupy" if on_gpu else "numpy")
        package = "cupyx.scipy" if on_gpu else "scipy"
        self.signal = importlib.import_module(f"{package}.signal")
        self.ndimage = importlib.import_module(f"{package}.ndimage")
        owner = importlib.import_module("cupy" if on_gpu else "scipy")
        self.name = f"{owner.__name__} {owner.__version__}"

    def seconds_each(self, work: Callable[[], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            work()
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()
        return (time.perf_counter() - start) / count

    def on_host(self, x: Any) -> Array:
        return np.asarray(x.get() if self.on_gpu else x)


class Worker:
    def __init__(self, program: Path, folder: Path) -> None:
        self.process = subprocess.Popen(
            [program], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.device = self.answer()

    def answer(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            raise RuntimeError("kiln's worker has ended")
        return line.strip()

    def ask(self, *words: object) -> str:
        print(*words, file=self.process.stdin, flush=True)
        return self.answer()

    def seconds_each(self, count: int) -> float:
        return float(self.ask("time", count))


def rows_for(peer: Peer, log2_size: int) -> Iterator[Row]:
    rng = np.random.default_rng(1)
    sound = rng.standard_normal(1 << log2_size, np.float32)
    image = sound.reshape(1 << log2_size // 2, -1)
    signal, ndimage = peer.signal, peer.ndimage

    for count in (31, 127, 1023, 16383):
        ways = [signal.oaconvolve, signal.fftconvolve] + [peer.xp.convolve] * (count < 200)
        peers: list[Callable[..., Any]] = [partial(way, mode="same") for way in ways]
        yield Row(f"convolve, {count} taps", "convolve", 0, [sound, firwin(count, 0.2)], peers)

    def lfilter(x: Any, b: Any, a: Any, axis: int) -> Any:
        return signal.lfilter(b, a, x, axis)

    def sosfilt(x: Any, sos: Any, axis: int) -> Any:
        return signal.sosfilt(sos, x, axis)

    b, a = butter(4, 0.2)
    sos = butter(8, 0.2, output="sos")
    for title, x, axis in [
        ("1 channel", sound, 0),
        ("256 rows", sound.reshape(256, -1), 1),
        ("256 columns", sound.reshape(-1, 256), 0),
    ]:
        peers = [partial(lfilter, axis=axis)]
        yield Row(f"lfilter, order 4, {title}", "lfilter", axis, [x, b, a], peers)
        peers = [partial(sosfilt, axis=axis)]
        yield Row(f"sosfilt, 4 sections, {title}", "sosfilt", axis, [x, sos], peers)

    for side in (3, 7):
        arrays = [image, rng.standard_normal((side, side))]
        yield Row(f"correlate, {side} x {side}", "correlate", 0, arrays, [ndimage.correlate])
    sized: list[tuple[str, str, list[float]]] = [
        ("gaussian_filter", "sigma", [1.5, 8]),
        ("uniform_filter", "size", [5, 31, 201]),
        ("maximum_filter", "size", [5, 31]),
        ("median_filter", "size", [3, 5]),
        ("sobel", "axis", [0]),
    ]
    for name, keyword, numbers in sized:
        for number in numbers:
            peers = [partial(getattr(ndimage, name), **{keyword: number})]
            yield Row(f"{name}, {keyword} {number}", name, number, [image], peers)

    centre = np.array(image.shape)[:, None, None] / 2
    turn = np.array([[0.8, -0.6], [0.6, 0.8]]) * 0.7
    points = np.tensordot(turn, np.indices(image.shape) - centre, 1) + centre
    peers = [partial(ndimage.map_coordinates, order=1)]
    yield Row("map_coordinates, a rotation", "map_coordinates", 1, [image, points], peers)


def measure(row: Row, worker: Worker, peer: Peer, folder: Path, rounds: int) -> list[float]:
    """The median seconds of kiln and of the quickest peer, and kiln's relative error."""
    arrays = [array.astype(np.float32) for array in row.arrays]
    for number, array in enumerate(arrays):
        np.save(folder / f"{number}.npy", array)
    worker.ask("load", row.function, row.number, *(f"{i}.npy" for i in range(len(arrays))))
    worker.ask("save", "result.npy")
    moved = [peer.xp.asarray(array) for array in arrays]
    works = [partial(way, *moved) for way in row.peers]
    results = [peer.on_host(work()) for work in works]
    error = np.abs(np.load(folder / "result.npy") - results[0]).max() / np.abs(results[0]).max()

    contenders: list[Callable[[int], float]] = [worker.seconds_each]
    contenders += [partial(peer.seconds_each, work) for work in works]
    # A round takes about 10 ms, and the contenders take turns.
    counts = [max(1, round(0.01 / contender(1))) for contender in contenders]
    times = [[one(n) for one, n in zip(contenders, counts, strict=True)] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    return [medians[0], min(medians[1:]), float(error)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker", type=Path)
    parser.add_argument("--log2-size", type=int, help="24 on a GPU and 21 on a CPU")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("rows", nargs="*", help="parts of the titles of the rows to run")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        worker = Worker(arguments.worker, folder)
        peer = Peer(worker.device.startswith("gpu"))
        log2_size = arguments.log2_size or (24 if peer.on_gpu else 21)
        print(f"{worker.device[:3].upper()}: {worker.device[4:]}, beside {peer.name}")
        print(f"2^{log2_size} floats.\n")
        heading = f"lead over {'CuPy' if peer.on_gpu else 'SciPy'}"
        print(f"| {'work':36} | kiln, ms | peer, ms | {heading} | error | result |")
        print("|---|" + "--:|" * 5)
        all_right = True
        for row in rows_for(peer, log2_size):
            if arguments.rows and not any(part in row.title for part in arguments.rows):
                continue
            own, theirs, error = measure(row, worker, peer, folder, arguments.rounds)
            all_right &= error < 1e-4
            figures = f"{1e3 * own:8.3f} | {1e3 * theirs:8.3f} | {theirs / own:.2f} | {error:.1e}"
            verdict = "ok" if error < 1e-4 else "WRONG"
            print(f"| {row.title:36} | {figures} | {verdict} |", flush=True)
        worker.process.communicate()
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
