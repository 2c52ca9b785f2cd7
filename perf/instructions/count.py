"""Counts the instructions of a warm statement: kiln's and its templates', not the driver's."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def own_instructions(profile: Path, program: Path) -> int:
    """The sum over the functions that are in the program, or in kiln's shared library."""
    listing = subprocess.run(
        ["callgrind_annotate", "--threshold=100", "--auto=no", profile],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    rows = re.findall(r"^\s*([\d,]+) \(.*\[(.*)\]$", listing, re.MULTILINE)
    return sum(
        int(count.replace(",", ""))
        for count, path in rows
        if Path(path).name == program.name or "libkiln" in path
    )


def main() -> None:
    program = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        stem = Path(folder) / "profile"
        options = ["--tool=callgrind", "--instr-atstart=no", f"--callgrind-out-file={stem}"]
        command = ["valgrind", "--quiet", *options, str(program)]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print("| statement | way | instructions | allocations in a loop |\n|---|--:|--:|--:|")
        for number, line in enumerate(output.splitlines()):
            title, turns, allocations = line.split("\t")
            count = own_instructions(stem.with_suffix(f".{number + 1}"), program) // int(turns)
            print(f"| {title} | {('plain', 'batch')[number % 2]} | {count} | {allocations} |")


if __name__ == "__main__":
    main()
