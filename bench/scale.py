#!/usr/bin/env python3
"""Measure how rulec's cost grows: with the input, a window's length, a table's size, and an edit."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

RULES = Path(__file__).resolve().parent / "rules"
START_MS = 1_767_225_600_000


class Cost(NamedTuple):
    cpu: float
    peak_bytes: int


class Bench(NamedTuple):
    rulec: Path
    scratch: Path

    def build(self, sql: str, *flags: str) -> Path:
        source, binary = self.scratch / "rules.sql", self.scratch / "rules"
        source.write_text(sql)
        subprocess.run([self.rulec, "build", source, "-o", binary, *flags], check=True, capture_output=True)
        return binary

    def table(self, name: str, rows: int, columns: str) -> str:
        """Write a row for each `i`, and give the value for --input."""
        path = self.scratch / f"{name}-{rows}.jsonl"
        duckdb.sql(f"COPY (SELECT {columns} FROM range({rows}) AS numbers(i)) TO '{path}'")
        return f"{name}={path}"

    def readings(self, events: int, devices: int, period_ms: int) -> str:
        columns = f"""'r' || i AS reading_id, 'd' || (i % {devices}) AS device_id,
            {START_MS} + i * {period_ms} // {devices} AS ts,
            20 + (hash(i) % 1000) / 100 AS temperature, 200 + (hash(i + 1) % 1100) / 10 AS current"""
        return self.table("readings", events, columns)

    def run(self, binary: Path, inputs: Sequence[str], outputs: Sequence[str] = (), runs: int = 1) -> Cost:
        # A child's peak memory starts from its parent's, so a small parent stands between.
        peak = self.scratch / "peak"
        command = ["time", "--format=%M", f"--output={peak}", str(binary)]
        command += [f"--input={value}" for value in inputs] + [f"--output={name}=-" for name in outputs]
        costs = []
        for _ in range(runs):
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"failed: {' '.join(command)}")
            costs.append(Cost(usage.ru_utime + usage.ru_stime, 1024 * int(peak.read_text())))
        return min(costs)


def rule(name: str) -> str:
    return (RULES / f"{name}.sql").read_text()


def input_size(bench: Bench) -> None:
    sizes = (3_000_000, 30_000_000)
    readings = [bench.readings(size, 1000, 2000) for size in sizes]
    statuses = f"'d' || (i % 1000) AS device_id, {START_MS} + i * 200 AS ts, 'ok' AS state"
    status = [bench.table("status", size // 100, statuses) for size in sizes]
    for name in ("tumble", "sustained", "zscore", "asof"):
        binary = bench.build(rule(name))
        small, large = (
            bench.run(binary, inputs if name == "asof" else inputs[:1]) for inputs in zip(readings, status, strict=True)
        )
        print(
            f"{name}, 3M to 30M events: {large.cpu / small.cpu:.1f}x the time, "
            f"{small.peak_bytes / 2**20:.1f} to {large.peak_bytes / 2**20:.1f} MiB"
        )


def window_length(bench: Bench) -> None:
    readings = bench.readings(3_000_000, 1000, 2000)
    short, long = (
        bench.run(bench.build(rule("sustained").replace("10 seconds", length)), [readings], runs=3)
        for length in ("10 seconds", "1 hour")
    )
    print(f"a sliding window of 1 hour against 10 seconds: {long.cpu / short.cpu:.2f}x the time")


def table_size(bench: Bench) -> None:
    binary, views = bench.build(rule("views")), ("summaries", "breaches", "outliers", "fleet")
    seconds = []
    for devices, rows, runs in ((100, 10_000, 5), (100_000, 5_000_000, 1)):
        limits = bench.table("devices", devices, "'d' || i AS device_id, 'north' AS site, 20.1 AS low, 29.9 AS high")
        cost = bench.run(binary, [limits, bench.readings(rows, devices, 30_000)], views, runs)
        seconds.append(cost.cpu / rows)
        print(f"four views, {rows:,} rows: {1e6 * seconds[-1]:.1f} µs an insert, {cost.peak_bytes // rows} bytes a row")
    print(f"an insert into the large table against the small: {seconds[1] / seconds[0]:.2f}x the time")


def edit_loop(bench: Bench) -> None:
    def median_seconds(work: Callable[[], object]) -> float:
        def once() -> float:
            start = time.perf_counter()
            work()
            return time.perf_counter() - start

        return sorted(once() for _ in range(5))[2]

    def edit(*flags: str) -> None:
        bench.build(rule("threshold").replace("> 30", f"> 30.{time.time_ns() % 10**9}"), *flags)

    check: list[str | Path] = [bench.rulec, "check", RULES / "zscore.sql"]
    print(f"check: {1000 * median_seconds(lambda: subprocess.run(check, check=True, capture_output=True)):.0f} ms")
    print(f"rebuild: {median_seconds(edit):.2f} s; with --quick: {median_seconds(lambda: edit('--quick')):.2f} s")


def main() -> None:
    measures = {measure.__name__: measure for measure in (input_size, window_length, table_size, edit_loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rulec", type=Path, required=True, metavar="PATH", help="the compiler to measure")
    parser.add_argument("--only", choices=measures, action="append", help="default: all")
    args = parser.parse_args()
    for name in args.only or measures:
        with tempfile.TemporaryDirectory() as scratch:
            measures[name](Bench(args.rulec.resolve(), Path(scratch)))


if __name__ == "__main__":
    main()
