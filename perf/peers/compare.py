"""Runs kiln beside CuPy, torch.compile and jax.jit on a GPU, or beside NumPy on a CPU."""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np
from contenders import Contender, Files
from jobs import JOBS, Job
from report import BASELINE, MEASURES, Row, Rows, save, table

SMALL_SIDE = 64
MIDDLE_SIDE = 512
COPIES = {"small": 100, "middle": 10, "large": 1}
GPU_PEERS = {"CuPy": "cupy", "torch.compile": "torch", "jax.jit": "jax"}
KILN_WAYS = ["unbatched", "replayed"]
OTHER_WAYS = {"kiln": KILN_WAYS, BASELINE: KILN_WAYS, "torch.compile": ["replayed"]}
PROCESSORS = len(os.sched_getaffinity(0))
BLAS_SPIN_SECONDS = 0.12
"""OpenBLAS's threads spin for up to this long after a call, on cores that the next turn needs."""

Item = TypeVar("Item")
Result = TypeVar("Result")
Entries = dict[str, tuple[Contender, str]]
"""For each column of a row, the process and the way in which it runs the job."""


def can_run(name: str, job: Job) -> bool:
    return not job.is_eager or name not in ("torch.compile", "jax.jit")


def is_measured(measure: str, job: Job) -> bool:
    return {"large": job.large_steps > 0, "cold": not job.is_everyday}.get(measure, True)


def steps_and_copies(size: str, job: Job) -> tuple[int, int]:
    steps = job.large_steps if size == "large" else job.small_steps
    return steps, COPIES[size] if steps == 1 and not job.is_everyday else 1


def at_once(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with ThreadPoolExecutor(max(len(items), 1)) as pool:
        return list(pool.map(work, items))


@dataclass
class Comparison:
    given: argparse.Namespace
    workers: dict[str, Path]
    files: Files
    names: list[str]
    setting: str = ""
    """The device, and the peers' versions."""
    teams: list[list[Contender]] = field(default_factory=list)
    """Each has a process for every library, so that it can prepare a job of its own."""
    figures: dict[str, Rows] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def start(self, name: str, many_sizes: bool = False) -> Contender:
        return Contender(name, self.workers.get(name), self.files, many_sizes)

    def end_teams(self) -> None:
        at_once(Contender.close, [one for team in self.teams for one in team])
        self.teams = []

    def note(self, measure: str, job: Job, row: Row, size: str) -> None:
        self.figures.setdefault(measure, {})[job.title] = row
        print(f"{measure}, {job.name}:", *(f"{x:.4g}" for x in row.values()), file=sys.stderr)
        if self.given.save:
            path = self.given.save / f"peers-{measure}.json"
            save(path, self.setting, size, job.title, job.is_everyday, row)

    def fail(self, job: Job, reason: object) -> None:
        self.faults.append(f"{job.name}: {reason}")
        print("FAILED", self.faults[-1], file=sys.stderr, flush=True)

    def first_result(self, job: Job, name: str) -> tuple[float, float] | None:
        """The seconds to the first result of a new process, and its compiles over many sizes."""
        with closing(self.start(name, many_sizes=True)) as contender:
            try:
                seconds = []
                for side in range(SMALL_SIDE, SMALL_SIDE + self.given.sizes):
                    contender.load(job, side, 1, min(job.small_steps, 10))
                    seconds.append(float(contender.ask("first")))
                return seconds[0], float(contender.ask("compiles"))
            except RuntimeError as failure:
                self.fail(job, failure)
                return None

    def cold(self, jobs: list[Job]) -> None:
        names = [name for name in self.names if name != "NumPy"]
        # Some processors stay free, so that the compilers hardly slow each other.
        width = max(PROCESSORS * 3 // 4, 1)
        with ThreadPoolExecutor(width) as pool:
            tasks = [{x: pool.submit(self.first_result, job, x) for x in names} for job in jobs]
            for job, by_name in zip(jobs, tasks, strict=True):
                found = {name: pair for name, task in by_name.items() if (pair := task.result())}
                seconds = {name: pair[0] for name, pair in found.items()}
                self.note("first", job, seconds, f"a side of {SMALL_SIDE}, {width} at a time")
                compiles = {name: pair[1] for name, pair in found.items()}
                self.note("compiles", job, compiles, f"{self.given.sizes} sizes")

    def check(self, job: Job, ours: Contender, peers: list[Contender]) -> None:
        expected = ours.results()
        for peer in peers:
            for x, y in zip(expected, peer.results(), strict=True):
                error = np.max(np.abs(x - y)) / np.max(np.abs(y))
                if x.shape != y.shape or not error <= job.tolerance:
                    raise RuntimeError(f"kiln differs from {peer.name} by {error:.2g}")

    def prepare(self, size: str, side: int, job: Job, team: list[Contender]) -> Entries:
        """Loads, compiles and checks a job. Returns the ways to time it, or none if it failed."""
        steps, copies = steps_and_copies(size, job)
        contenders = [one for one in team if can_run(one.name, job)]

        def run_once(one: Contender) -> None:
            one.load(job, side, copies, steps)
            one.ask("first")

        def warm_up(one: Contender) -> Entries:
            entries = {one.name: (one, "called")}
            for way in OTHER_WAYS.get(one.name, []) if size != "large" else []:
                try:
                    one.ask("time", way, 1)
                    entries[f"{one.name}, {way}"] = (one, way)
                except RuntimeError as refusal:
                    print(f"{job.name} cannot be {way}: {refusal}", file=sys.stderr)
            one.ask("time", "called", 1)
            return entries

        try:
            at_once(run_once, contenders)
            self.check(job, contenders[0], contenders[1:])
            return dict(entry for some in at_once(warm_up, contenders) for entry in some.items())
        except RuntimeError as failure:
            self.fail(job, failure)
            return {}

    def time(self, size: str, job: Job, entries: Entries) -> Row:
        """The seconds of one step or call. The libraries take turns."""
        turns, turn = self.given.turns, self.given.turn_ms / 1e3
        times: dict[str, list[float]] = {column: [] for column in entries}
        try:
            runs = {}
            for column, (one, way) in entries.items():
                one.ask("time", way, 1)  # It has been idle, so this run is slow.
                runs[column] = min(int(turn / float(one.ask("time", way, 1))) + 1, 60)
            for _ in range(turns):
                for column, (one, way) in entries.items():
                    # A library whose single run outlasts the turn by far gets only three.
                    if sum(times[column]) < 2 * turns * turn or len(times[column]) < 3:
                        if "NumPy" in entries and column in self.names:
                            time.sleep(BLAS_SPIN_SECONDS)
                        times[column].append(float(one.ask("time", way, runs[column])))
            if self.given.profile and entries:
                entries["kiln"][0].ask("profile")
        except RuntimeError as failure:
            self.fail(job, failure)
            return {}
        count = math.prod(steps_and_copies(size, job))
        return {column: statistics.median(seconds) / count for column, seconds in times.items()}

    def warm(self, size: str, side: int, jobs: list[Job]) -> None:
        """Prepares several jobs at once, and then times each while every other process waits."""
        # The device's memory holds only two of the large jobs.
        width = min(max(PROCESSORS // 2, 1), 2 if size == "large" else 8, max(len(jobs), 1))
        while len(self.teams) < width:
            self.teams.append([self.start(name) for name in self.names])
        inputs = {x for job in jobs for x in job.inputs(side, steps_and_copies(size, job)[0])}
        with ThreadPoolExecutor(PROCESSORS) as pool:
            list(pool.map(self.files.of, inputs))
        for first in range(0, len(jobs), width):
            group = list(zip(jobs[first : first + width], self.teams, strict=False))
            prepared = at_once(lambda pair: self.prepare(size, side, *pair), group)
            for (job, _), entries in zip(group, prepared, strict=True):
                self.note(size, job, self.time(size, job, entries), f"a side of {side}")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker", type=Path, help="the program peers_worker")
    parser.add_argument("--baseline", type=Path, help="another build's worker, to run beside it")
    parser.add_argument("--turns", type=int, default=7, help="timings of each (%(default)s)")
    parser.add_argument("--turn-ms", type=float, default=30, help="each timing's (%(default)s)")
    parser.add_argument("--sizes", type=int, default=100, help="of a cold run (%(default)s)")
    parser.add_argument("--side", type=int, help="of the large runs: 16384 on a GPU, else 4096")
    parser.add_argument("--peers", help="those to run, with commas between; else all installed")
    parser.add_argument("--measure", default="large,middle,small,cold", help="default: %(default)s")
    parser.add_argument("--profile", action="store_true", help="show kiln's kernels in each run")
    parser.add_argument("--save", type=Path, help="a folder, whose result files each job updates")
    parser.add_argument(
        "jobs",
        nargs="*",
        help="statements, loops, everyday, or " + ", ".join(job.name for job in JOBS),
    )
    given = parser.parse_intermixed_args()
    for unknown in set(given.jobs) - {name for job in JOBS for name in (job.name, job.family)}:
        parser.error(f"there is no job {unknown}")
    for unknown in set(given.measure.split(",")) - {*COPIES, "cold"}:
        parser.error(f"there is no measure {unknown}")
    return given


def main() -> int:
    given = options()
    jobs = [job for job in JOBS if not given.jobs or {job.name, job.family} & set(given.jobs)]
    with tempfile.TemporaryDirectory() as folder:
        workers = {"kiln": given.worker, BASELINE: given.baseline}
        workers = {name: path.resolve() for name, path in workers.items() if path}
        run = Comparison(given, workers, Files(Path(folder)), [*workers])
        team = [run.start("kiln")]
        run.teams.append(team)
        try:
            kind, device = team[0].ask("device").split(" ", 1)
            installed = [name for name, module in GPU_PEERS.items() if find_spec(module)]
            default = installed if kind == "gpu" and installed else ["NumPy"]
            run.names += default if given.peers is None else filter(None, given.peers.split(","))
            team += [run.start(name) for name in run.names[1:]]
            peers = [one.ask("device") for one in team if one.name not in workers]
            versions = ", ".join(peers).replace(f" on {device}", "")
            run.setting = f"{device}, beside {versions or 'no peer'}"
            print(f"{kind.upper()}: {run.setting}", flush=True)
            large_side = given.side or (16384 if kind == "gpu" else 4096)
            sides = {"large": large_side, "middle": MIDDLE_SIDE, "small": SMALL_SIDE}
            for size, side in sides.items():
                if size in given.measure:
                    run.warm(size, side, [job for job in jobs if is_measured(size, job)])
        finally:
            run.end_teams()
        if "cold" in given.measure:
            run.cold([job for job in jobs if is_measured("cold", job)])

    for measure, rows in run.figures.items():
        print(f"\n{MEASURES[measure].heading}, in {MEASURES[measure].unit}\n")
        print(*table(measure, rows), sep="\n")
    print(*run.faults, sep="\n")
    return 1 if run.faults else 0


if __name__ == "__main__":
    sys.exit(main())
