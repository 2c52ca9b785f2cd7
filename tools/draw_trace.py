"""Draws a profiler's trace as an SVG timeline: draw_trace.py TRACE.json > PICTURE.svg"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

LEFT, WIDTH, TOP, ROW = 110, 780, 34, 28
COLOURS = ["#3b6fb6", "#e08a2e", "#3f9b6b", "#c2504e", "#8668b3", "#7d8791"]


@dataclass
class Slice:
    begin: float
    end: float
    name: str


def read_trace(path: Path) -> tuple[str, dict[str, list[Slice]]]:
    """The device's name and each track's slices, in milliseconds from the first."""
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    device = next(e["args"]["name"] for e in events if e["name"] == "process_name")
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = [e for e in events if e["ph"] == "X"]
    origin = min(e["ts"] for e in slices)
    tracks: dict[str, list[Slice]] = {}
    for e in slices:
        begin = (e["ts"] - origin) / 1000
        tracks.setdefault(names[e["tid"]], []).append(
            Slice(begin, begin + e["dur"] / 1000, e["name"])
        )
    return device, tracks


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(device: str, tracks: dict[str, list[Slice]]) -> str:
    """The nth slice of each name has the nth colour, so a colour follows a frame."""
    end = max(one.end for slices in tracks.values() for one in slices)
    scale = WIDTH / end
    bottom = TOP + ROW * len(tracks)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 20} {bottom + 24}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 20, device),
    ]
    step = 10.0 ** math.floor(math.log10(end / 1.5))
    for tick in range(int(end / step) + 1):
        x = LEFT + tick * step * scale
        parts.append(f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, bottom + 16, f"{tick * step:g} ms", "middle"))
    for row, (track, slices) in enumerate(tracks.items()):
        y = TOP + ROW * row
        parts.append(text(LEFT - 10, y + 18, track, "end"))
        seen: dict[str, int] = {}
        for one in slices:
            seen[one.name] = number = seen.get(one.name, -1) + 1
            parts.append(
                f'<rect x="{LEFT + one.begin * scale:.1f}" y="{y + 4}" height="{ROW - 8}"'
                f' width="{max((one.end - one.begin) * scale, 0.5):.1f}"'
                f' fill="{COLOURS[number % len(COLOURS)]}"/>'
            )
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(draw(*read_trace(Path(sys.argv[1]))))
