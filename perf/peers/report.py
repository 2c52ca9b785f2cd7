"""The figures of compare.py, as tables in Markdown."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

Row = dict[str, float]
Figures = dict[str, dict[str, Row]]
"""By measure, job and column."""

BASELINE = "baseline"
"""Another build of kiln, which is no peer."""


@dataclass(frozen=True)
class Lead:
    """A column that says how many times as long the quickest of `theirs` takes as `ours`."""

    heading: str
    ours: str
    theirs: list[str]

    def of(self, row: Row) -> float | None:
        others = [row[name] for name in self.theirs if name in row]
        return min(others) / row[self.ours] if others and self.ours in row else None


def digits(value: float) -> str:
    """Three significant ones, or all those before the point."""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 1 else 3}f}"


def table(
    rows: dict[str, Row], columns: list[str], cell: Callable[[float], str], leads: list[Lead]
) -> list[str]:
    columns = [name for name in columns if any(name in row for row in rows.values())]
    leads = [lead for lead in leads if any(lead.of(row) for row in rows.values())]
    lines = [["Job", *columns, *(lead.heading for lead in leads)]]
    for title, row in rows.items():
        ratios = [f"{ratio:.2f}" if (ratio := lead.of(row)) else "" for lead in leads]
        lines.append(
            [title, *(cell(row[name]) if name in row else "" for name in columns), *ratios]
        )
    if leads:
        means = [statistics.geometric_mean(filter(None, map(x.of, rows.values()))) for x in leads]
        lines.append(["Geometric mean", *[""] * len(columns), *(f"**{x:.2f}**" for x in means)])
    text = ["| " + " | ".join(line) + " |" for line in lines]
    return [text[0], "|---|" + "--:|" * (len(lines[0]) - 1), *text[1:]]


def tables(figures: Figures, titles: list[str], names: list[str]) -> str:
    peers = [name for name in names[1:] if name != BASELINE]
    gains = [
        Lead(f"Gain{way}", f"kiln{way}", [f"{BASELINE}{way}"])
        for way in ("", ", unbatched", ", replayed")
    ]
    lead = Lead("Lead", "kiln", peers)
    other_ways = ["kiln, unbatched", "kiln, replayed", "torch.compile, replayed"]
    replayed = Lead("Lead, replayed", "kiln, replayed", [*peers, "torch.compile, replayed"])
    over_torch = Lead("Lead over torch.compile", "kiln", ["torch.compile"])
    layouts: dict[str, tuple[str, list[str], Callable[[float], str], list[Lead]]] = {
        "large": ("Large: ms for a call or a step", names, lambda x: digits(1e3 * x), [lead]),
        **{
            size: (
                f"{size.title()}: µs for a call or a step",
                names + other_ways,
                lambda x: digits(1e6 * x),
                [lead, Lead("Lead, unbatched", "kiln, unbatched", peers), replayed],
            )
            for size in ("middle", "small")
        },
        "first": ("Seconds to the first result", names, digits, [lead, over_torch]),
        "compiles": ("Compiles over 100 sizes", names, lambda x: f"{x:.0f}", []),
    }
    lines = []
    for measure, (heading, columns, cell, leads) in layouts.items():
        found = figures.get(measure, {})
        if rows := {title: found[title] for title in titles if title in found}:
            lines += ["", heading, "", *table(rows, columns, cell, leads + gains)]
    return "\n".join(lines)
