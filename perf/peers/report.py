"""The figures of compare.py: their result files, and their tables in Markdown."""

import datetime
import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, float]
"""Seconds or compiles, by column. It is empty if the job failed."""
Rows = dict[str, Row]
"""By the job's title."""

BASELINE = "baseline"
"""Another build of kiln, which is no peer."""
PEERS = ["CuPy", "torch.compile", "jax.jit", "NumPy"]
WAYS = ["", ", unbatched", ", replayed"]
COLUMNS = [name + way for way in WAYS for name in ["kiln", BASELINE, *PEERS]]


@dataclass(frozen=True)
class Lead:
    """A column that says how many times as long the quickest of `theirs` takes as `ours`."""

    heading: str
    ours: str
    theirs: list[str]

    def of(self, rows: Rows) -> dict[str, float]:
        return {
            title: min(others) / row[self.ours]
            for title, row in rows.items()
            if self.ours in row and (others := [row[name] for name in self.theirs if name in row])
        }


@dataclass(frozen=True)
class Measure:
    heading: str
    unit: str
    scale: float
    leads: list[Lead]


LEAD = Lead("Lead", "kiln", PEERS)
GAINS = [Lead(f"Gain{way}", f"kiln{way}", [BASELINE + way]) for way in WAYS]
BY_WAY = [
    LEAD,
    Lead("Lead, unbatched", "kiln, unbatched", PEERS),
    Lead("Lead, replayed", "kiln, replayed", [*PEERS, "torch.compile, replayed"]),
]
OVER_TORCH = Lead("Lead over torch.compile", "kiln", ["torch.compile"])
MEASURES = {
    "large": Measure("Large arrays", "ms for a call or a step", 1e3, [LEAD, *GAINS]),
    "middle": Measure("Middle-sized arrays", "µs for a call or a step", 1e6, BY_WAY + GAINS),
    "small": Measure("Small arrays", "µs for a call or a step", 1e6, BY_WAY + GAINS),
    "first": Measure("The first result", "seconds", 1, [LEAD, OVER_TORCH, *GAINS]),
    "compiles": Measure("Compiles over many sizes", "compiles", 1, []),
}


def save(path: Path, device: str, size: str, title: str, is_everyday: bool, row: Row) -> None:
    """Puts a row into a result file. Rows from another device or size are dropped."""
    saved: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
    if (saved.get("device"), saved.get("size")) != (device, size):
        saved = {"device": device, "size": size, "date": "", "jobs": {}, "everyday": {}}
    saved["date"] = datetime.date.today().isoformat()
    rounded = {column: float(f"{value:.4g}") for column, value in row.items()}
    saved["everyday" if is_everyday else "jobs"][title] = rounded
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(saved, indent=1) + "\n")


def digits(value: float) -> str:
    """Three significant ones, or all those before the point."""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3}f}"


def markdown(lines: list[list[str]], align: str = "--:") -> list[str]:
    """A table whose first line is its headings."""
    text = ["| " + " | ".join(line) + " |" for line in lines]
    return [text[0], "|---|" + f"{align}|" * (len(lines[0]) - 1), *text[1:]]


def table(measure: str, rows: Rows) -> list[str]:
    layout = MEASURES[measure]
    columns = [name for name in COLUMNS if any(name in row for row in rows.values())]
    leads = {lead.heading: found for lead in layout.leads if (found := lead.of(rows))}

    def cell(value: float) -> str:
        return f"{value:.0f}" if measure == "compiles" else digits(layout.scale * value)

    lines = [["Job", *columns, *leads]]
    for title, row in rows.items():
        ratios = [f"{found[title]:.2f}" if title in found else "" for found in leads.values()]
        lines.append([title, *(cell(row[x]) if x in row else "" for x in columns), *ratios])
    if leads:
        means = [statistics.geometric_mean(found.values()) for found in leads.values()]
        lines.append(["Geometric mean", *[""] * len(columns), *(f"**{x:.2f}**" for x in means)])
    return markdown(lines)
