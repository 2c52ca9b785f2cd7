"""Runs kiln beside CuPy, torch.compile and jax.jit on a GPU, or beside NumPy on a CPU."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from contenders import Contender, Files
from jobs import JOBS, Job
from report import BASELINE, Figures, tables

SMALL_SIDE = 64
MIDDLE_SIDE = 512
COPIES = {"small": 100, "middle": 10, "large": 1}
SIZES = 100
GPU_PEERS = {"CuPy": "cupy", "torch.compile": "torch", "jax.jit": "jax"}
KILN_WAYS = ["unbatched", "replayed"]
OTHER_WAYS = {"kiln": KILN_WAYS, BASELINE: KILN_WAYS, "torch.compile": ["replayed"]}


def can_run(name: str, job: Job) -> bool:
    return not job.is_eager or name not in ("torch.compile", "jax.jit")


@dataclass
class Comparison:
    workers: dict[str, Path]
    files: Files
    names: list[str]
    profiles: bool
    turns: int
    figures: Figures = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def start(self, name: str, many_sizes: bool = False) -> Contender:
        return Contender(name, self.workers.get(name), self.files, many_sizes)

    def note(self, measure: str, job: Job, column: str, value: float) -> None:
        self.figures.setdefault(measure, {}).setdefault(job.title, {})[column] = value
        print(f"{measure}, {job.name}, {column}: {value:.4g}", file=sys.stderr, flush=True)

    def fail(self, job: Job, reason: object) -> None:
        self.faults.append(f"{job.name}: {reason}")
        print("FAILED", self.faults[-1], file=sys.stderr, flush=True)

    def cold(self, job: Job, name: str) -> None:
        """The first result of a new process, and its compiles over many sizes."""
        with self.start(name, many_sizes=True) as contender:
            try:
                for side in range(SMALL_SIDE, SMALL_SIDE + SIZES):
                    contender.load(job, side, 1, min(job.small_steps, 10))
                    seconds = float(contender.ask("first"))
                    if side == SMALL_SIDE:
                        self.note("first", job, name, seconds)
                self.note("compiles", job, name, float(contender.ask("compiles")))
            except RuntimeError as failure:
                self.fail(job, failure)

    def check(self, job: Job, ours: Contender, peers: list[Contender]) -> None:
        expected = ours.results()
        for peer in peers:
            for x, y in zip(expected, peer.results(), strict=True):
                error = np.max(np.abs(x - y)) / np.max(np.abs(y))
                if x.shape != y.shape or not error <= job.tolerance:
                    self.fail(job, f"kiln differs from {peer.name} by {error:.2g}")

    def warm(self, job: Job, size: str, side: int, contenders: list[Contender]) -> None:
        """The seconds of one step or call. The libraries take turns."""
        steps = job.large_steps if size == "large" else job.small_steps
        copies = COPIES[size] if steps == 1 and not job.is_everyday else 1
        contenders = [one for one in contenders if can_run(one.name, job)]

        def prepare(contender: Contender) -> None:
            contender.load(job, side, copies, steps)
            contender.ask("first")

        with ThreadPoolExecutor() as pool:
            list(pool.map(self.files.of, job.inputs(side, steps)))
            list(pool.map(prepare, contenders))
        self.check(job, contenders[0], contenders[1:])

        entries = {one.name: (one, "called") for one in contenders}
        for one in contenders if size != "large" else []:
            for way in OTHER_WAYS.get(one.name, []):
                try:
                    one.ask("time", way, 1)
                    entries[f"{one.name}, {way}"] = (one, way)
                except RuntimeError as refusal:
                    print(f"{job.name} cannot be {way}: {refusal}", file=sys.stderr)
        runs = {}
        for column, (one, way) in entries.items():
            one.ask("time", way, 1)
            runs[column] = min(int(0.03 / float(one.ask("time", way, 1))) + 1, 60)
        times: dict[str, list[float]] = {column: [] for column in entries}
        for _ in range(self.turns):
            for column, (one, way) in entries.items():
                if sum(times[column]) < self.turns / 14 or len(times[column]) < 3:
                    times[column].append(float(one.ask("time", way, runs[column])))
        for column, seconds in times.items():
            self.note(size, job, column, statistics.median(seconds) / (copies * steps))
        if self.profiles:
            contenders[0].ask("profile")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worker", type=Path, required=True, help="the program peers_worker")
    parser.add_argument("--baseline", type=Path, help="another build's worker, to run beside it")
    parser.add_argument("--turns", type=int, default=7, help="timings of each (%(default)s)")
    parser.add_argument("--side", type=int, help="of the large runs: 16384 on a GPU, else 4096")
    parser.add_argument("--peers", help="those to run, with commas between; else all installed")
    parser.add_argument("--measure", default="large,middle,small,cold", help="default: %(default)s")
    parser.add_argument("--profile", action="store_true", help="show kiln's kernels in each run")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("jobs", nargs="*", help="statements, loops, everyday, or " + ", ".join(job.name for job in JOBS))
    given = parser.parse_args()
    for unknown in set(given.jobs) - {name for job in JOBS for name in (job.name, job.family)}:
        parser.error(f"there is no job {unknown}")
    return given


def main() -> int:
    given = options()
    jobs = [job for job in JOBS if not given.jobs or {job.name, job.family} & set(given.jobs)]
    with tempfile.TemporaryDirectory() as folder:
        workers = {"kiln": given.worker, BASELINE: given.baseline}
        workers = {name: path.resolve() for name, path in workers.items() if path}
        run = Comparison(workers, Files(Path(folder)), [*workers], given.profile, given.turns)
        with ExitStack() as running:
            contenders = [running.enter_context(run.start("kiln"))]
            kind, device = contenders[0].ask("device").split(" ", 1)
            installed = [name for name, module in GPU_PEERS.items() if find_spec(module)]
            default = installed if kind == "gpu" and installed else ["NumPy"]
            run.names += default if given.peers is None else filter(None, given.peers.split(","))
            contenders += [running.enter_context(run.start(name)) for name in run.names[1:]]
            print(f"kiln on {device}", *(one.ask("device") for one in contenders[1:]), sep="\n")
            large_side = given.side or (16384 if kind == "gpu" else 4096)
            sides = {"large": large_side, "middle": MIDDLE_SIDE, "small": SMALL_SIDE}
            for size, side in sides.items():
                for job in jobs if size in given.measure else []:
                    try:
                        if size != "large" or job.large_steps > 0:
                            run.warm(job, size, side, contenders)
                    except RuntimeError as failure:
                        run.fail(job, failure)
        if "cold" in given.measure:
            # Some processors stay free, so that the compilers hardly slow each other.
            with ThreadPoolExecutor(max((os.cpu_count() or 1) * 3 // 4, 1)) as pool:
                compilers = [name for name in run.names if name != "NumPy"]
                tasks = [partial(run.cold, job, name) for job in jobs[::-1] for name in compilers if not job.is_everyday]
                list(pool.map(lambda task: task(), tasks))

    for is_everyday in (False, True):
        titles = [job.title for job in jobs if job.is_everyday == is_everyday]
        print(tables(run.figures, titles, run.names))
    print(*run.faults, sep="\n")
    if given.json:
        given.json.write_text(json.dumps(run.figures, indent=1))
    return 1 if run.faults else 0


if __name__ == "__main__":
    sys.exit(main())
