"""Draws kiln's leads as SVG: `chart.py FIGURES.json > chart.svg`, after `compare.py --json`."""

import json
import math
import statistics
import sys
from html import escape
from pathlib import Path

from report import Figures, Lead

LEAD = Lead("Lead", "kiln", ["CuPy", "torch.compile", "jax.jit"])
PANELS = {"large": "Arrays that fill the device", "small": "Small arrays, in a batch"}
LABELS, PANEL, TOP, ROW = 210, 330, 78, 18
AHEAD, BEHIND = "#1f6fb2", "#c8500a"


def text(x: float, y: float, words: str, anchor: str = "start", bold: bool = False) -> str:
    weight = "bold" if bold else "normal"
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">'
        f"{escape(words)}</text>"
    )


def panel(left: int, heading: str, leads: list[float | None]) -> list[str]:
    """A bar for each row, from 1, on a logarithmic scale. The last row is the mean."""
    one = left + 110

    def place(lead: float) -> float:
        return one + 30 * math.log2(lead)

    parts = [text(one, TOP - 14, heading, "middle", bold=True)]
    for row, lead in enumerate(leads):
        if lead is not None:
            y, end = TOP + row * ROW, place(lead)
            parts += [
                f'<rect x="{min(one, end):.1f}" y="{y + 3}" width="{abs(end - one):.1f}" '
                f'height="{ROW - 5}" fill="{AHEAD if lead >= 1 else BEHIND}"/>',
                text(max(one, end) + 5, y + 14, f"{lead:.2f}", bold=row == len(leads) - 1),
            ]
    return [*parts, f'<path d="M{one} {TOP}v{len(leads) * ROW}" stroke="#222"/>']


def chart(figures: Figures) -> str:
    titles = list(figures["small"])
    width, height = LABELS + PANEL * len(PANELS), TOP + ROW * (len(titles) + 1) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 20, "kiln against the quickest of CuPy, torch.compile and jax.jit", bold=True),
        text(12, 38, "Their time over kiln's, on a logarithmic scale. Below 1, kiln loses."),
    ]
    for row, title in enumerate([*titles, "Geometric mean"]):
        name = title.replace("`", "")
        parts.append(text(LABELS, TOP + row * ROW + 14, name, "end", bold=row == len(titles)))
    for number, (measure, heading) in enumerate(PANELS.items()):
        leads = [LEAD.of(figures[measure].get(title, {})) for title in titles]
        mean = statistics.geometric_mean(filter(None, leads))
        parts += panel(LABELS + number * PANEL, heading, [*leads, mean])
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart(json.loads(Path(sys.argv[1]).read_text())))
