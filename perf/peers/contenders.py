"""Starts a library's worker in a process of its own, and gives it commands."""

import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
from jobs import Input, Job

CACHE_VARIABLES = (
    "KILN_CACHE_DIR",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
)


class Files:
    """The inputs, each written once, so that every library starts from the same values."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.locks: dict[Input, threading.Lock] = {}

    def of(self, wanted: Input) -> Path:
        name = "_".join(map(str, (wanted.kind, wanted.seed, wanted.is_double, *wanted.shape)))
        path = self.folder / f"{name}.npy"
        with self.locks.setdefault(wanted, threading.Lock()):
            if not path.exists():
                np.save(path, wanted.values())
        return path


class Contender:
    """A new process, whose compile caches and those of its driver start empty."""

    def __init__(self, name: str, kiln_worker: Path | None, files: Files, many_sizes: bool) -> None:
        self.name = name
        self.files = files
        self.folder = Path(tempfile.mkdtemp(dir=files.folder))
        peer = [sys.executable, str(Path(__file__).with_name("worker.py")), name]
        settings = {cache: str(self.folder / cache) for cache in CACHE_VARIABLES}
        # Otherwise each of many processes would start a compiler for every processor.
        settings["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        self.process = subprocess.Popen(
            [str(kiln_worker)] if kiln_worker else peer + ["many_sizes"] * many_sizes,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | settings,
        )

    def close(self) -> None:
        self.process.communicate()

    def ask(self, *words: object) -> str:
        assert self.process.stdin and self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        line: str
        for line in self.process.stdout:
            if line.startswith("= "):
                return line[2:].strip()
            if line.startswith("! "):
                raise RuntimeError(f"{self.name}: {words[0]}: {line[2:].strip()}")
        raise RuntimeError(f"{self.name} ended during {words[0]}")

    def load(self, job: Job, side: int, copies: int, steps: int) -> None:
        self.ask("load", job.name, copies, steps, *map(self.files.of, job.inputs(side, steps)))

    def results(self) -> list[np.typing.NDArray[np.float64]]:
        self.ask("save", self.folder / "result")
        paths = sorted(self.folder.glob("result*.npy"))
        arrays = [np.load(path).astype(np.float64) for path in paths]
        for path in paths:
            path.unlink()
        return arrays
