"""Writes doc/figures.md and its charts from the files that record.py saved in perf/results.

The heading and the method of the benchmark NAME are in NAME.md, beside its code.
"""

import argparse
import json
import re
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chart import chart
from peers.report import LEAD, MEASURES, Lead, Rows, markdown, table

PERF = Path(__file__).resolve().parent
KINDS = ["gpu", "cpu"]
CHARTS = {"gpu": "leads.svg", "cpu": "leads_cpu.svg"}
GROUPS = {"jobs": "statements and programs", "everyday": "everyday programs"}
NEAR = 0.95
"""A lead from this to 1 is within the noise of one run."""

INTRODUCTION = """\
<!-- perf/figures.py writes this page from perf/results. Do not edit it. -->
# Figures

A *lead* is the other side's time over kiln's, so kiln loses where it is below 1. Means are
geometric. A figure can move by a few percent between runs, and by more on a shared CPU.
"""
METHOD = f"""\
## The other benchmarks

Unless a section says otherwise, kiln and its baselines take turns on one device, on random data,
and a wrong result fails the run. A time is the median of the turns on the host's clock, with the
launch and without the compile. A *copy* is the driver's own copy between two buffers, which PoCL
runs on one thread. Against it, kiln is credited with the fewest bytes that the job must move.

The tables name every row with a lead below {NEAR}. Each links to its result file, which has the
command, the sizes and the time of every row.
"""
REPEATING = """\
## Measuring again

`./dev bench NAME` runs one benchmark on the device that `KILN_DEVICE` chooses. Most take
`--log2-size=N`, `--rounds=N` and parts of the names of rows. `./dev bench record gpu` (or `cpu`)
runs a chosen set and saves the results, and `./dev bench figures` writes this page from them.
"""

Table = list[list[str]]
"""The headings, and then the rows."""


def summary(leads: dict[str, float], losing_below: float) -> list[str]:
    """The cells that give the number of rows, their mean lead and the losing ones."""
    losing = sorted((lead, name) for name, lead in leads.items() if round(lead, 2) < losing_below)
    named = "; ".join(f"{name} ({lead:.2f})" for lead, name in losing)
    return [str(len(leads)), f"**{statistics.geometric_mean(leads.values()):.2f}**", named]


def peer_results(results: Path, kind: str) -> dict[str, Any]:
    """By measure."""
    paths = {measure: results / kind / f"peers-{measure}.json" for measure in MEASURES}
    return {key: json.loads(path.read_text()) for key, path in paths.items() if path.exists()}


def headline_row(rows: Rows, lead: Lead) -> list[str]:
    """The rival, the number of jobs, their mean lead, the number lost and the worst."""
    leads = lead.of(rows)
    rivals = [name for name in lead.theirs if any(name in row for row in rows.values())]
    against = rivals[0] if len(rivals) == 1 else "the quickest peer"
    lost = sum(round(value, 2) < 1 for value in leads.values())
    worst = min(leads, key=leads.__getitem__)
    return [against, *summary(leads, 1)[:2], str(lost), f"{worst} ({leads[worst]:.2f})"]


def headline(results: Path) -> Iterator[str]:
    lines = [["Measure", "Device", "Against", "Jobs", "Mean lead", "Lost", "Least lead"]]
    for kind in KINDS:
        for measure, saved in peer_results(results, kind).items():
            layout = MEASURES[measure]
            choices = [(x.ours.removeprefix("kiln"), saved["jobs"], x) for x in layout.leads]
            choices.append((", everyday programs", saved["everyday"], LEAD))
            lines += [
                [layout.heading + suffix, kind.upper(), *headline_row(rows, lead)]
                for suffix, rows, lead in choices
                if lead.of(rows)
            ]
    if len(lines) > 1:
        yield "\n".join(markdown(lines, "---"))


def charts(results: Path) -> Iterator[tuple[str, str]]:
    """The name and the text of each file."""
    for kind in KINDS:
        saved = peer_results(results, kind)
        panels = {
            MEASURES[measure].heading: leads
            for measure in ("large", "middle", "small")
            if measure in saved and (leads := LEAD.of(saved[measure]["jobs"]))
        }
        if panels:
            device = next(iter(saved.values()))["device"].partition(", beside")[0]
            rival = "its quickest peer" if kind == "gpu" else "NumPy"
            yield CHARTS[kind], chart(f"kiln against {rival}, on {device}", panels)


def peer_sections(results: Path, kind: str) -> Iterator[str]:
    """Each measure's losing jobs, and its tables folded away."""
    for measure, saved in peer_results(results, kind).items():
        layout = MEASURES[measure]
        yield f"### {layout.heading}, on a {kind.upper()}"
        yield f"{saved['device']}; {saved['size']}; {saved['date']}."
        if layout.leads and (leads := LEAD.of(saved["jobs"] | saved["everyday"])):
            yield f"Jobs that kiln loses: {summary(leads, 1)[2] or 'none'}."
        for group, name in GROUPS.items():
            if saved[group]:
                yield f"<details><summary>The {name}, in {layout.unit}</summary>"
                yield "\n".join(table(measure, saved[group]))
                yield "</details>"


def tables_in(text: str) -> Iterator[Table]:
    for block in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        headings, _, *rows = (
            [x.strip() for x in line[1:-1].split("|")] for line in block.splitlines()
        )
        if rows:
            yield [headings, *rows]


def leads_in(found: Table) -> Iterator[tuple[str, dict[str, float]]]:
    """The baseline and the leads of each column that is headed "of X" or "lead over X"."""
    # Rows may differ only in their type.
    words = 2 if found[0][1] == "type" else 1
    names = [f"`{', '.join(row[:words])}`" for row in found[1:]]
    for column, heading in enumerate(found[0]):
        if match := re.fullmatch("(?:of|lead over) (.*)", heading):
            cells = {
                name: row[column]
                for name, row in zip(names, found[1:], strict=True)
                if row[column].strip("-")
            }
            scale = 0.01 if heading.startswith("of") else 1
            # A lead that was rounded to 0 would leave no geometric mean.
            leads = {name: max(scale * float(x.rstrip("%")), 0.005) for name, x in cells.items()}
            if leads:
                yield match[1], leads


def area_section(method: Path, files: dict[str, Path]) -> Iterator[str]:
    """Summarises the tables that compare kiln with something, and shows the others whole."""
    yield method.read_text()
    lines = [["Device", "Table", "Against", "Rows", "Mean lead", "Losing rows"]]
    sources, whole = [], []
    for kind, path in files.items():
        command, _, device, *_ = (text := path.read_text()).splitlines()
        link = f"[{kind.upper()}](../perf/results/{kind}/{path.name})"
        sources.append(f"- {link}: {device.split(': ', 1)[-1]}; {command.rpartition(' ')[2]}.")
        for found in tables_in(text):
            compared = [
                [kind.upper(), found[0][0], against, *summary(leads, NEAR)]
                for against, leads in leads_in(found)
            ]
            lines += compared
            if not compared:
                shown = [
                    [x for x, y in zip(row, found[0], strict=True) if y != "result"]
                    for row in found
                ]
                for row in shown[1:]:
                    row[0] = f"`{row[0]}`"
                shown[0][0] = f"{kind.upper()}: {shown[0][0]}"
                whole.append("\n".join(markdown(shown)))
    yield "\n".join(sources)
    if len(lines) > 1:
        yield "\n".join(markdown(lines, "---"))
    yield from whole


def area_sections(results: Path) -> Iterator[str]:
    methods = {path.stem: path for path in sorted(PERF.glob("*/*.md"))}
    for path in results.glob("*/*.md"):
        if path.stem not in methods:
            sys.exit(f"{path} has no method: write {path.name} beside the benchmark's code")
    for name, method in methods.items():
        files = {kind: path for kind in KINDS if (path := results / kind / f"{name}.md").exists()}
        if files:
            yield from area_section(method, files)


def documents(results: Path) -> dict[str, str]:
    """The text of the page and of each chart, by the file's name."""
    drawn = dict(charts(results))
    parts = [INTRODUCTION, *headline(results)]
    parts += [f"![kiln's lead in each job]({name})" for name in drawn]
    if peers := [part for kind in KINDS for part in peer_sections(results, kind)]:
        parts += [(PERF / "peers/peers.md").read_text(), *peers]
    if areas := list(area_sections(results)):
        parts += [METHOD, *areas]
    return drawn | {"figures.md": "\n\n".join(x.strip() for x in [*parts, REPEATING]) + "\n"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=PERF / "results")
    parser.add_argument("--out", type=Path, default=PERF.parent / "doc")
    parser.add_argument("--check", action="store_true", help="fail if a file would change")
    given = parser.parse_args()
    texts = documents(given.results)
    for name in ["figures.md", *CHARTS.values()]:
        path = given.out / name
        if (path.read_text() if path.exists() else None) == texts.get(name):
            continue
        if given.check:
            sys.exit(f"{path} is not what the result files give; run ./dev bench figures")
        if name in texts:
            path.write_text(texts[name])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
