#!/usr/bin/env python3
"""Measure rulec against itself: how its cost changes with the rules, the threads, the state and the input."""

import argparse
import filecmp
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import duckdb

import measure
from cases import CASES, Case, rule, source
from derive import prepare
from measure import Run, absolute, best_in_turn, fail, row, run, run_quietly

START_MS = 1_767_225_600_000
# What was measured, and the result.
Figures = Iterator[tuple[str, str]]
# A file of many rules repeats these, each time with another name, limit and duration.
MIX = (
    "SELECT device_id, ts, temperature INTO {name} FROM readings WHERE temperature > {limit};",
    "SELECT device_id, ts, humidity INTO {name} FROM readings WHERE humidity > {limit} AND status = 'running';",
    """SELECT device_id, ts, current INTO {name} FROM readings
    WHERE current - lag(current) OVER (PARTITION BY device_id) > {limit};""",
    """SELECT device_id, window_start, avg(temperature) AS mean, max(current) AS peak INTO {name}
    FROM TUMBLE(readings, ts, INTERVAL '{seconds} seconds') GROUP BY device_id, window_start HAVING mean > {limit};""",
    """CREATE ALERT {name} AS SELECT device_id, temperature FROM readings PARTITION BY device_id
    RAISE WHEN temperature > {limit} FOR INTERVAL '{seconds} seconds' CLEAR WHEN temperature < {limit} - 5;""",
)
RULE_COUNTS = {"one rule": 1, "200 rules": 200}


class Bench(NamedTuple):
    rulec: Path
    data: Path
    runs: int
    scratch: Path

    def build(self, sql: str, *flags: str, name: str = "rules") -> Path:
        return measure.build(self.rulec, sql, self.scratch / name, *flags)

    def command(self, case: Case) -> list[str]:
        prepare(case, self.data)
        return [str(self.build(case.sql(), name=case.name)), *case.arguments(self.data)]

    def best(self, *commands: measure.Command) -> list[Run]:
        """Each command's best run on one core."""
        return best_in_turn(self.runs, *(partial(run, command, cores=1) for command in commands))

    def cost_against(self, name: str, base: str) -> str:
        ours, other = self.best(self.command(CASES[name]), self.command(CASES[base]))
        return f"{ours.cpu / other.cpu:.2f} times the time"

    def table(self, name: str, rows: int, columns: str) -> str:
        """Write a row for each `i`, and give the argument that reads them."""
        path = self.scratch / f"{name}-{rows}.jsonl"
        duckdb.sql(f"COPY (SELECT {columns} FROM range({rows}) AS numbers(i)) TO '{path}'")
        return f"--input={name}={path}"

    def readings(self, events: int, devices: int, period_ms: int) -> str:
        columns = f"""'r' || i AS reading_id, 'd' || (i % {devices}) AS device_id,
            {START_MS} + i * {period_ms} // {devices} AS ts,
            20 + (hash(i) % 1000) / 100 AS temperature, 200 + (hash(i + 1) % 1100) / 10 AS current"""
        return self.table("readings", events, columns)


def schema(bench: Bench) -> Figures:
    yield "`threshold` with no schema, against a declared one", bench.cost_against("schemaless", "threshold")


def rule_count(bench: Bench) -> Figures:
    yield "100 threshold rules against one", bench.cost_against("hundred", "threshold")


def threads(bench: Bench) -> Figures:
    outputs = {count: bench.scratch / f"threads-{count}.jsonl" for count in (1, 2)}
    for case in (case for case in CASES.values() if case.keyed):
        command = bench.command(case)
        contenders = (partial(run, [*command, f"--threads={n}"], out, cores=n) for n, out in outputs.items())
        one, two = best_in_turn(bench.runs, *contenders)
        filecmp.clear_cache()
        if not filecmp.cmp(outputs[1], outputs[2], shallow=False):
            fail(f"{case.name} writes other bytes on two threads than on one")
        yield f"`{case.name}` on two threads against one", f"{one.wall / two.wall:.2f} times the speed, by the clock"


def device_count(bench: Bench) -> Figures:
    few, many = (run(bench.command(CASES[name]), cores=1) for name in ("crossing", "fleet"))
    fleet = duckdb.read_json(str(CASES["fleet"].readings(bench.data)))
    (devices,) = fleet.aggregate("count(DISTINCT device_id)").fetchall()[0]
    yield f"A `lag` for {devices:,} devices", f"{(many.peak_bytes - few.peak_bytes) / devices:.0f} bytes each, at peak"


def input_size(bench: Bench) -> Figures:
    sizes = (3_000_000, 30_000_000)
    readings = [bench.readings(size, 1000, 2000) for size in sizes]
    statuses = f"'d' || (i % 1000) AS device_id, {START_MS} + i * 200 AS ts, 'ok' AS state"
    status = [bench.table("status", size // 100, statuses) for size in sizes]
    for name in ("crossing", "tumble", "sustained", "zscore", "asof"):
        binary = bench.build(rule(name))
        count = 2 if CASES[name].side else 1
        small, large = bench.best(*([str(binary), *inputs[:count]] for inputs in zip(readings, status, strict=True)))
        memory = f"{large.peak_bytes / 2**20:.1f} MiB against {small.peak_bytes / 2**20:.1f}"
        yield f"`{name}` on 30 million events against 3", f"{large.cpu / small.cpu:.1f} times the time, in {memory}"


def window_length(bench: Bench) -> Figures:
    readings = bench.readings(3_000_000, 1000, 2000)
    binaries = (
        bench.build(rule("sustained").replace("10 seconds", length), name=length) for length in ("10 seconds", "1 hour")
    )
    short, long = bench.best(*([str(binary), readings] for binary in binaries))
    yield "A sliding window of an hour against 10 seconds", f"{long.cpu / short.cpu:.2f} times the time"


def table_size(bench: Bench) -> Figures:
    views = [f"--output={name}=-" for name in ("summaries", "breaches", "outliers", "fleet")]
    binary, seconds = bench.build(rule("views")), []
    for devices, rows, runs in ((100, 10_000, 5), (100_000, 5_000_000, 3)):
        limits = bench.table("devices", devices, "'d' || i AS device_id, 'north' AS site, 20.1 AS low, 29.9 AS high")
        command = [str(binary), limits, bench.readings(rows, devices, 30_000), *views]
        cost = min(run(command, cores=1) for _ in range(runs))
        seconds.append(cost.cpu / rows)
        yield (
            f"Four views over {rows:,} rows from {devices:,} devices",
            f"{1e6 * seconds[-1]:.1f} µs an insert, and {cost.peak_bytes // rows} bytes a row",
        )
    yield "An insert into the large table against the small", f"{seconds[1] / seconds[0]:.2f} times the time"


def edited_rules(count: int) -> str:
    """The limits are new on every call, so that no binary comes from the cache."""
    edit = time.time_ns() % 10**9
    rules = (MIX[n % len(MIX)].format(name=f"r{n}", limit=f"{30 + n}.{edit}", seconds=10 + n) for n in range(count))
    return source() + "\n".join(rules)


def seconds_for(work: Callable[[], object], runs: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(runs))


def edit_loop(bench: Bench) -> Figures:
    def rebuild(count: int, *flags: str) -> None:
        bench.build(edited_rules(count), *flags)

    rebuild(1)
    yield "The binary of one threshold rule", f"{(bench.scratch / 'rules').stat().st_size / 1e6:.2f} MB"
    rebuild(1, "--quick")
    for name, count in RULE_COUNTS.items():
        runs = 5 if count == 1 else 1
        full, quick = (seconds_for(partial(rebuild, count, *flags), runs) for flags in ([], ["--quick"]))
        yield f"A rebuild of {name} after an edit", f"{full:.1f} s by the clock, or {quick:.1f} s with `--quick`"
        check = seconds_for(partial(run_quietly, [bench.rulec, "check", bench.scratch / "rules.sql"]), 5)
        yield f"`rulec check` of {name}", f"{1000 * check:.0f} ms by the clock"


def cold_build(bench: Bench) -> Figures:
    for name, count in RULE_COUNTS.items():
        with patch.dict(os.environ, RULEC_CACHE=str(bench.scratch / f"cache-{count}")):
            seconds = seconds_for(partial(bench.build, edited_rules(count)))
        yield f"A build of {name} with an empty cache", f"{seconds:.0f} s by the clock"


MEASURES = {
    figures.__name__: figures
    for figures in (
        schema, rule_count, threads, device_count, input_size, window_length, table_size, edit_loop, cold_build,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rulec", type=Path, required=True, metavar="PATH", help="the compiler to measure")
    parser.add_argument("--data", type=absolute, required=True, help="tidy input, written by gen.py")
    parser.add_argument("--only", choices=MEASURES, action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=5, help="of each short measurement; default: 5")
    args = parser.parse_args()
    for name in args.only or MEASURES:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in MEASURES[name](Bench(args.rulec, args.data, args.runs, Path(scratch))):
                print(row(*figure), flush=True)


if __name__ == "__main__":
    main()
