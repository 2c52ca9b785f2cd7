"""One peer's side of compare.py: `worker.py LIBRARY [many_sizes]`.

It reads a command on each line, with tabs between the words, and answers with a line that starts
with `= `, or with `! ` if it failed. worker.cpp takes the same commands.

    device                           Names the library and its device.
    load JOB COPIES STEPS FILE...    Puts separate copies of the inputs on the device.
    first                            Runs every copy once. Gives the seconds, compiling included.
    compiles                         How many there have been in `first`.
    save STEM                        Writes the results, or a sample of large ones, to STEM0.npy...
    time WAY RUNS                    Gives the seconds of one run, `called` or `replayed`.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from jobs import JOBS
from libraries import LIBRARIES, NumPy, State
from programs import Run


class Worker:
    def __init__(self, lib: NumPy) -> None:
        self.lib = lib
        self.made_for = ("", "")
        self.run_one: Run
        self.copies: list[State] = []
        self.results: list[State] = []
        self.replay: Callable[[], Any] | None = None
        self.kept: list[State] = []
        self.compiled = 0

    def device(self) -> str:
        return self.lib.device()

    def load(self, name: str, copies: str, steps: str, *files: str) -> str:
        self.copies, self.results, self.replay = [], [], None
        self.lib.free_memory()
        values = [np.load(file, mmap_mode="c") for file in files]
        self.copies = [tuple(map(self.lib.upload, values)) for _ in range(int(copies))]
        self.lib.wait(self.copies)
        if self.made_for != (name, steps):
            self.made_for = (name, steps)
            job = next(job for job in JOBS if job.name == name)
            self.run_one = job.program(self.lib, int(steps))
        return "done"

    def run_all(self) -> list[State]:
        self.results = []
        for number, arrays in enumerate(self.copies):
            self.copies[number], results = self.run_one(arrays)
            self.results.append(results)
        return self.results

    def first(self) -> float:
        before = self.lib.compiles()
        seconds = self.time("called", "1")
        self.compiled += self.lib.compiles() - before
        return seconds

    def compiles(self) -> int:
        return self.compiled

    def save(self, stem: str) -> str:
        for number, result in enumerate(self.results[-1]):
            flat = result.reshape(-1)
            sample = flat[::1009] if len(flat) > 1 << 20 else flat
            np.save(f"{stem}{number}.npy", self.lib.download(sample))
        return "done"

    def time(self, way: str, runs: str) -> float:
        if way == "replayed" and self.replay is None:
            self.kept = list(self.copies)  # A replay reads these, whatever replaces them.
            self.replay = self.lib.capture(self.run_all)
        run = self.replay if way == "replayed" and self.replay else self.run_all
        start = time.perf_counter()
        for _ in range(int(runs)):
            run()
        self.lib.wait(self.results)
        return (time.perf_counter() - start) / int(runs)


def main() -> None:
    worker = Worker(LIBRARIES[sys.argv[1]]("many_sizes" in sys.argv[2:]))
    for line in sys.stdin:
        verb, *words = line.rstrip("\n").split("\t")
        try:
            print("=", getattr(worker, verb)(*words), flush=True)
        except Exception as failure:
            print("!", repr(failure)[:600], flush=True)


if __name__ == "__main__":
    main()
