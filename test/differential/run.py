"""Runs seeded random programs with kiln and with NumPy, and compares every element.

Each program runs twice. The second run has other sizes, strides, axes and scalars, and must use no
compiled program that the first did not. Consecutive seeds form a family, which draws its expression
shapes from one small vocabulary, so that compiles take less of the time. A seed therefore names a
program only together with --family, --vocabulary and --largest.

The programs cover all element types and layouts. With --names they instead keep expressions,
elements and selections in names, write to their operands in every way, and read them later.

The exit status is 1 if a program failed, and 77 if there is no NumPy 2.
"""

import argparse
import collections
import functools
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import threading
import time
import traceback

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
try:
    import numpy as np
except ImportError:
    sys.exit(77)
if int(np.__version__.split(".")[0]) < 2:
    sys.exit(77)

import forms
import named_forms
import named_oracle
import named_programs
import oracle
import programs

Language = collections.namedtuple("Language", ["vocabulary", "programs", "run"])


def language(options):
    if options.names:
        return Language(named_forms.vocabulary, named_programs.programs, named_oracle.run)
    return Language(forms.vocabulary, programs.programs, oracle.run)


class ProgramError(Exception):
    """kiln did not do what it should have."""


class Interpreter:
    """The process that runs programs with kiln. main.cpp describes the messages."""

    def __init__(self, options):
        self.options = options
        self.process = None
        self.device = None

    def start(self):
        settings = {"KILN_CACHE": "off"} | dict(os.environ)
        if self.options.form:
            settings["KILN_KERNEL_FORM"] = self.options.form
        if settings.get("KILN_KERNEL_FORM") == "gpu":
            # PoCL would compile again for each size of work-group.
            settings.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
        command = [self.options.interpreter] + ["--names"] * self.options.names
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=settings
        )

    def close(self):
        """Lets the process end, and gives its exit status."""
        process, self.process = self.process, None
        if process is None:
            return 0
        try:
            process.communicate(timeout=self.options.timeout)
        except subprocess.TimeoutExpired:
            process.kill()
        return process.wait()

    def receive(self):
        return self.process.stdout.read(int(self.process.stdout.readline()))

    def receive_array(self):
        dtype, *shape = self.receive().decode().split()
        return np.frombuffer(self.receive(), dtype).reshape([int(extent) for extent in shape])

    def run(self, turn, text, inputs):
        """The error, the report of new shapes, the number of compiles, and the results."""
        is_new = self.process is None
        if is_new:
            self.start()
        deadline = time.time() + self.options.timeout
        watchdog = threading.Timer(self.options.timeout, self.process.kill)
        watchdog.start()
        try:
            if is_new:
                self.device = self.receive().decode()
            for part in (turn.encode(), text.encode(), b"".join(inputs)):
                self.process.stdin.write(b"%d\n" % len(part) + part)
            self.process.stdin.flush()
            error, report, compiles, count = (self.receive().decode() for _ in range(4))
            return error, report, int(compiles), [self.receive_array() for _ in range(int(count))]
        except (ValueError, BrokenPipeError):
            status = self.close()
            if time.time() > deadline:
                raise ProgramError(f"no answer in {self.options.timeout} s") from None
            raise ProgramError(f"the interpreter died with status {status}") from None
        finally:
            watchdog.cancel()


def compare(place, actual, expected, totals):
    if (actual.dtype, actual.shape) != (expected.data.dtype, expected.data.shape):
        raise ProgramError(
            f"{place} is {actual.dtype} {actual.shape}, "
            f"and with NumPy {expected.data.dtype} {expected.data.shape}"
        )
    bounded, undefined = (np.count_nonzero(expected.bound > least) for least in (0, 1.7e308))
    totals.update(exact=actual.size - bounded, bounded=bounded - undefined, undefined=undefined)
    wrong = [tuple(map(int, index)) for index in np.argwhere(oracle.differing(actual, expected))]
    if wrong:
        lines = [f"{place} differs in {len(wrong)} of {actual.size} elements"]
        for index in wrong[:4]:
            within = "" if expected.error is None else f" within {expected.error[index]:.3g}"
            lines.append(
                f"  at {index}: kiln {actual[index]}, NumPy {expected.data[index]}{within}"
            )
        raise ProgramError("\n".join(lines))


def check(interpreter, texts, totals):
    for turn, text in zip(("first", "again"), texts, strict=False):
        which = "first run" if turn == "first" else "second run"
        expected = language(interpreter.options).run(text)
        error, report, compiles, results = interpreter.run(turn, text, expected.inputs)
        totals.update(compiles=compiles)
        if error:
            raise ProgramError(f"{which}, {error}")
        lines = enumerate(text.splitlines(), 1)
        reads = [number for number, line in lines if re.match(r" *(check|download)\(", line)]
        for number, actual, wanted in zip(reads, results, expected.results, strict=True):
            compare(f"{which}, line {number}", actual, wanted, totals)
        if report:
            raise ProgramError(f"the second run used programs that the first did not:\n{report}")


def shortened(interpreter, pair, failure):
    """The texts without the blocks that the failure does not need, and how those fail."""
    kept = set(range(len(pair[0].blocks)))
    # Each hang or crash would cost a new process and all its compiles.
    for block in sorted(kept, reverse=True) if interpreter.process else []:
        try:
            check(interpreter, [one.text(kept - {block}) for one in pair], collections.Counter())
        except ProgramError as smaller:
            kept, failure = kept - {block}, smaller
        except (NameError, ValueError, IndexError):
            pass  # NumPy cannot run what is left, so a later line needs the block.
    return [one.text(kept) for one in pair], failure


def describe(options, seed, texts, failure):
    words = [
        sys.executable,
        sys.argv[0],
        options.interpreter,
        "--first-seed",
        seed,
        "--programs",
        1,
    ]
    words += ["--family", options.family, "--vocabulary", options.vocabulary]
    words += ["--largest", options.largest]
    words += ["--names"] * options.names
    words += ["--form", options.form] if options.form else []
    lines = [f"FAILED seed {seed}: {failure}", f"To repeat it: {shlex.join(map(str, words))}"]
    for which, text in zip(("first", "second"), texts, strict=True):
        if not re.match(r"\w+ run,", str(failure)) or str(failure).startswith(which):
            lines.append(f"# The {which} run")
            lines += [f"{i:4} {line}" for i, line in enumerate(text.splitlines(), 1)]
    return "\n".join(lines) + "\n"


def run_family(options, deadline, seeds):
    interpreter = Interpreter(options)
    vocabulary = language(options).vocabulary(seeds[0] // options.family, options.vocabulary)
    totals = collections.Counter()
    for seed in seeds:
        if time.time() > deadline:
            break
        pair = language(options).programs(seed, vocabulary, options.largest)
        totals.update(programs=1, statements=sum(one.statements for one in pair))
        texts = [one.text() for one in pair]
        if options.show:
            print(f"# Seed {seed}", *texts, sep="\n", flush=True)
        try:
            check(interpreter, texts, totals)
        except ProgramError as failure:
            totals.update(failures=1)
            print(describe(options, seed, *shortened(interpreter, pair, failure)), flush=True)
        except Exception:
            totals.update(failures=1)
            fault = f"the tester itself failed\n{traceback.format_exc()}"
            print(describe(options, seed, texts, fault), flush=True)
    if status := interpreter.close():
        totals.update(failures=1)
        print(
            f"FAILED after seed {seeds[-1]}: the interpreter's exit status is {status}", flush=True
        )
    return interpreter.device, totals


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("interpreter", help="the built differential_interpreter")
    parser.add_argument("--show", action="store_true", help="print every program")
    parser.add_argument("--names", action="store_true", help="run programs about named values")
    parser.add_argument("--form", choices=["cpu", "gpu"], help="of kernel; else the device's own")
    for name, least, default, meaning in [
        ("programs", 1, 100, "how many to run"),
        ("first-seed", 0, 0, "the seed of the first"),
        ("jobs", 1, 1, "processes; each takes a family at a time"),
        ("family", 1, 64, "programs that share a vocabulary"),
        ("vocabulary", 1, 9, "phrases in one; a phrase is 1 to 4 statements"),
        ("largest", 1, 250_000, "about the most elements in a statement"),
        ("time-limit", 0, 0, "seconds after which no program starts; 0 for no limit"),
        ("timeout", 1, 300, "seconds that one run may take"),
    ]:

        def number(text, least=least):
            if int(text) < least:
                raise argparse.ArgumentTypeError(f"{text} is less than {least}")
            return int(text)

        parser.add_argument(
            f"--{name}", type=number, default=default, help=f"{meaning} ({default})"
        )
    given = parser.parse_args()
    if not os.access(given.interpreter, os.X_OK):
        parser.error(f"cannot run {given.interpreter}")
    return given


def main():
    options = parse_options()
    start = time.time()
    families = collections.defaultdict(list)
    for seed in range(options.first_seed, options.first_seed + options.programs):
        families[seed // options.family].append(seed)
    work = functools.partial(run_family, options, start + (options.time_limit or float("inf")))
    totals, devices = collections.Counter(), set()
    with multiprocessing.Pool(options.jobs) as pool:
        for device, counts in pool.imap_unordered(work, families.values()):
            devices.add(device)
            totals.update(counts)
        pool.close()
        pool.join()
    form = options.form or os.environ.get("KILN_KERNEL_FORM", "its own")
    print(
        f"device: {', '.join(sorted(filter(None, devices)))}; form: {form}; NumPy {np.__version__}"
    )
    print(
        f"{totals['programs']} of {options.programs} programs in {time.time() - start:.0f} s, each "
        f"run twice: {totals['statements']} statements, {totals['compiles']} shapes compiled"
    )
    print(
        f"elements: {totals['exact']} exact, {totals['bounded']} within a bound, "
        f"{totals['undefined']} that the contract leaves open"
    )
    print(f"failures: {totals['failures']}")
    return 1 if totals["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
