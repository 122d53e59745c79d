#!/usr/bin/env python3
"""Print the results that `run` has kept as Markdown tables, and draw the chart of the nine rules."""

import argparse
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from cases import ADDED, NINE, Case
from compare import Result
from measure import row

Results = dict[str, Result]
PEER_NAMES = {"duckdb": "DuckDB", "polars": "Polars", "chdb": "chDB", "flink": "Flink"}
NINE_PARTS = {"tidy": "Tidy", "messy": "Messy", "ragged": "Ragged", "parallel": "Tidy, two threads"}

# Middle tones, with a contrast of 3 or more to both white and near black.
INK, SERIES = "#767e88", {"tidy": "#2f81f7", "messy": "#d97706"}
WIDTH, LEFT, RIGHT, TOP, BAR, STEP = 640, 92, 40, 40, 12, 34


def load(folder: Path, part: str) -> Results:
    path = folder / f"{part}.json"
    return {name: Result(*fields) for name, fields in json.loads(path.read_text()).items()} if path.exists() else {}


def table(cases: Sequence[Case], parts: dict[str, Results]) -> Iterator[str]:
    """The speed and the peer are those of the first part. Each part has a column of ratios."""
    first = next(iter(parts.values()))
    yield row("Case", "Does", "Million events a second", "Fastest peer", *parts)
    yield "|---|---|--:|---|" + "--:|" * len(parts)
    for case in cases:
        if result := first.get(case.name):
            speed = f"{result.events / result.seconds['rulec'] / 1e6:.1f}"
            ratios = (f"{part[case.name].ratio():.1f}×" if case.name in part else "" for part in parts.values())
            yield row(f"`{case.name}`", case.does, speed, PEER_NAMES[result.fastest_peer()], *ratios)
    yield ""


def tables(folder: Path) -> Iterator[str]:
    for cases, titles in ((NINE, NINE_PARTS), (ADDED, {"added": "Against it"})):
        if parts := {title: results for part, title in titles.items() if (results := load(folder, part))}:
            yield from table(cases, parts)
    if figures := sorted(folder.glob("scale-*.md")):
        yield "| Measurement | Result |\n|---|---|"
        yield "".join(path.read_text() for path in figures)
    for path in sorted(folder.glob("*.txt")):
        yield f"```text\n{path.read_text()}```\n"


def chart(series: dict[str, Results]) -> Iterator[str]:
    ratios = {shape: [results[case.name].ratio() for case in NINE] for shape, results in series.items()}
    most = math.ceil(max(map(max, ratios.values())))
    unit, bottom = (WIDTH - LEFT - RIGHT) / most, TOP + STEP * len(NINE)
    title = "rulec's speed over the fastest peer, on one core"
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {bottom + 20}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}">'
    )
    yield f'<title>{title}</title><text x="{LEFT}" y="20" font-weight="600">{title}</text>'
    for place, case in enumerate(NINE):
        yield f'<text x="{LEFT - 8}" y="{TOP + STEP * place + BAR + 5}" text-anchor="end">{case.name}</text>'
    for index, (shape, colour) in enumerate(SERIES.items()):
        key = WIDTH - 140 + 64 * index
        yield f'<rect x="{key}" y="10" width="{BAR}" height="{BAR}" fill="{colour}"/>'
        yield f'<text x="{key + BAR + 5}" y="20">{shape}</text>'
        for place, ratio in enumerate(ratios[shape]):
            y, length = TOP + STEP * place + (BAR + 1) * index, ratio * unit
            yield f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
            yield f'<text x="{LEFT + length + 5:.0f}" y="{y + BAR - 2}" font-size="11">{ratio:.1f}×</text>'
    yield f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom}" stroke="{INK}" stroke-dasharray="3"/>'
    yield f'<text x="{LEFT + unit:.0f}" y="{bottom + 14}" font-size="11" text-anchor="middle">the peer, 1×</text></svg>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="DIR")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="written once tidy and messy have all nine rules")
    args = parser.parse_args()
    print(*tables(args.results), sep="\n")
    series = {shape: load(args.results, shape) for shape in SERIES}
    if args.chart and all(len(results) == len(NINE) for results in series.values()):
        args.chart.write_text("\n".join(chart(series)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
