"""Runs built benchmarks at the sizes of the published figures, and saves each one's results.

A benchmark that fails or runs out of time leaves its output in NAME.failed, and the rest still run.
Arguments after `--` are added to each benchmark's own.
"""

import argparse
import contextlib
import datetime
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOOPS = ["v +=", "smooth", "three sizes", "Adam"]
PLANS = {
    "gpu": {
        "peers": ["--turns=5", "--turn-ms=10", "--sizes=10"],
        "statement": [],
        "batch": ["--log2-size=26", "--rounds=5", *LOOPS],
        "sorting": ["--log2-size=25", "--rounds=3"],
        "sparse": ["--log2-size=21"],
        "streams": ["--log2-size=26", "--rounds=3"],
        "fft": ["--rounds=3"],
        "linalg": [],
        "filters": ["--rounds=3"],
        "manipulation": ["--rounds=3"],
        "reductions": ["--rounds=3"],
        "elementwise": ["--rounds=3", "in place", "uint8"],
    },
    "cpu": {
        "peers": ["--measure=large,middle", "--turns=5", "--turn-ms=20"],
        "first_result": [],
        "statement": ["--rounds=5"],
        "batch": ["--log2-size=23", "--rounds=3", *LOOPS],
        "sorting": ["--log2-size=22", "--rounds=3"],
        "sparse": ["--log2-size=19"],
        "files": ["--log2-size=24", "--rounds=3", "load"],
        "reductions": ["--log2-size=24", "--rounds=5"],
        "filters": ["--log2-size=20", "--rounds=3"],
        "linalg": [],
    },
}
"""For each kind of device, the benchmarks and their arguments, the most important first."""


def run(command: list[str], kind: str, seconds: float) -> tuple[bool, str]:
    """Whether the command succeeded in time, and what it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"KILN_DEVICE": kind, **os.environ, "TMPDIR": scratch}
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=settings, start_new_session=True
        )
        try:
            process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            print("Out of time.", file=sys.stderr)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output = process.communicate()[0]
    return process.returncode == 0, output


def record(name: str, arguments: list[str], given: argparse.Namespace, seconds: float) -> bool:
    folder = given.out.resolve()
    # The peers' benchmark has result files of its own, which it updates after each job.
    saves_itself = name == "peers"
    command = [str(given.build / "perf" / f"perf_{name}"), *arguments]
    try:
        succeeded, output = run(command + [f"--save={folder}"] * saves_itself, given.kind, seconds)
    except OSError as failure:
        succeeded, output = False, f"{failure}\n"
    other_kind = "CPU:" if given.kind == "gpu" else "GPU:"
    if succeeded and (output.startswith(other_kind) or "\n|" not in output):
        succeeded, output = False, f"{output}\nThere are no figures from a {given.kind.upper()}.\n"
    failed, result = folder / f"{name}.failed", folder / f"{name}.md"
    failed.unlink(missing_ok=True)
    result.unlink(missing_ok=True)
    if not succeeded:
        failed.write_text(output)
    elif not saves_itself:
        shown = shlex.join(["./dev", "bench", name, *arguments])
        result.write_text(f"`{shown}`, on {datetime.date.today()}\n\n{output}")
    return succeeded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=PLANS)
    parser.add_argument("names", nargs="*", help="benchmarks; the default is the kind's plan")
    parser.add_argument("--build", type=Path, default=Path("build/release"), help="%(default)s")
    parser.add_argument("--out", type=Path, help="the default is perf/results/KIND")
    parser.add_argument("--seconds", type=float, default=3600, help="for all (%(default)s)")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_intermixed_args(sys.argv[1:split])
    given.out = given.out or Path(__file__).with_name("results") / given.kind
    given.out.mkdir(parents=True, exist_ok=True)
    plan = PLANS[given.kind]
    deadline = time.monotonic() + given.seconds
    outcomes = []
    for name in given.names or plan:
        start = time.monotonic()
        if start >= deadline:
            outcomes.append(f"{name}: NOT RUN")
            continue
        succeeded = record(
            name, plan.get(name, []) + sys.argv[split + 1 :], given, deadline - start
        )
        verdict = "saved" if succeeded else "FAILED"
        outcomes.append(f"{name}: {verdict} after {time.monotonic() - start:.0f} s")
    print(*outcomes, sep="\n")
    return 0 if all(": saved" in line for line in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
