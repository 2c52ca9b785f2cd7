"""Draws kiln's leads over its peers as SVG."""

import math
import statistics
from html import escape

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


def chart(title: str, panels: dict[str, dict[str, float]]) -> str:
    """`panels` holds the leads, by heading and by job."""
    jobs = list(dict.fromkeys(job for leads in panels.values() for job in leads))
    width, height = LABELS + PANEL * len(panels), TOP + ROW * (len(jobs) + 1) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 20, title, bold=True),
        text(12, 38, "Their time over kiln's, on a logarithmic scale. Below 1, kiln loses."),
    ]
    for row, job in enumerate([*jobs, "Geometric mean"]):
        name = job.replace("`", "")
        parts.append(text(LABELS, TOP + row * ROW + 14, name, "end", bold=row == len(jobs)))
    for number, (heading, leads) in enumerate(panels.items()):
        mean = statistics.geometric_mean(leads.values())
        parts += panel(LABELS + number * PANEL, heading, [*map(leads.get, jobs), mean])
    return "\n".join([*parts, "</svg>\n"])
