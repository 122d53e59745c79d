"""The benchmark's cases: each is a rule, an input, and how the input is fed."""

from pathlib import Path
from typing import NamedTuple

RULES = Path(__file__).resolve().parent / "rules"
BATCH_PEERS = ("duckdb", "polars", "chdb")
PEERS = (*BATCH_PEERS, "flink")

# The rules of the case `hundred`, as (output, field, limit). Together they match about as often as `threshold`.
FIRST_LIMITS = (("temperature", 33.3, 0.05), ("humidity", 78.75, 0.125), ("current", 368.75, 0.625))
THRESHOLDS = [
    (f"{field}_{n}", field, round(first + n * step, 3)) for n in range(34) for field, first, step in FIRST_LIMITS
][:100]
# With this a peer drops most rows before it tries each threshold.
ANY_THRESHOLD = " OR ".join(f"{field} > {first}" for field, first, _ in FIRST_LIMITS)


class Case(NamedTuple):
    name: str
    does: str
    rule: str
    query: str  # the peers' query that gives the same rows
    input: str = "readings"  # or one of derive.py's
    piped: bool = False
    side: str | None = None  # a second input
    peers: tuple[str, ...] = BATCH_PEERS
    keyed: bool = False

    def sql(self) -> str:
        if self.rule != "hundred":
            return rule(self.rule)
        select = "SELECT reading_id, device_id, ts, temperature, humidity INTO {} FROM readings WHERE {} > {};\n"
        return source() + "".join(select.format(*threshold) for threshold in THRESHOLDS)

    def readings(self, data: Path) -> Path:
        return data / "readings.jsonl" if self.input == "readings" else derived(data, self.input)

    def peer_path(self, data: Path) -> Path:
        return Path("/dev/stdin") if self.piped else self.readings(data)

    def arguments(self, data: Path) -> list[str]:
        """The arguments of the rule's binary."""
        readings = [] if self.piped else [f"--input=readings={self.readings(data)}"]
        return readings + ([f"--input={self.side}={data / self.side}.jsonl"] if self.side else [])


def rule(name: str) -> str:
    return (RULES / f"{name}.sql").read_text()


def source() -> str:
    """The declaration of `readings`."""
    return rule("threshold").partition(";")[0] + ";\n"


def derived(data: Path, name: str) -> Path:
    return data.with_name(f"{data.name}-derived") / f"{name}.{'csv' if name == 'csv' else 'jsonl'}"


def basic(name: str, does: str, side: str | None = None, *, keyed: bool = True) -> Case:
    return Case(name, does, name, name, side=side, peers=PEERS, keyed=keyed)


NINE = (
    basic("threshold", "A filter", keyed=False),
    basic("crossing", "`lag` for each device"),
    basic("first_alert", "`ISFIRST`"),
    basic("changed", "`had_changed`"),
    basic("tumble", "Tumbling aggregates"),
    basic("range_join", "A table lookup", "devices"),
    basic("zscore", "A join with a window's statistics"),
    basic("asof", "An `ASOF` join of two streams", "status"),
    basic("sustained", "A sliding minimum"),
)
ADDED = (
    Case("rfc3339", "`tumble`, with RFC 3339 times", "tumble", "tumble", "rfc3339"),
    Case("nested", "`threshold`, with nested fields", "nested", "threshold", "nested"),
    Case("wide", "A filter that reads 3 of 60 fields", "wide", "wide", "wide"),
    Case("fleet", "`crossing`, with a million devices", "crossing", "crossing", "fleet"),
    Case("disorder", "`sustained`, with events up to 5 seconds late", "disorder", "sustained", "disorder"),
    Case("csv", "`threshold`, from CSV", "threshold", "threshold", "csv"),
    Case("pipe", "`threshold`, from a pipe", "threshold", "threshold", piped=True),
    Case("schemaless", "`threshold`, with no schema", "schemaless", "threshold"),
    Case("half", "A filter that passes half the rows", "half", "half"),
    Case("star", "`threshold`, with `SELECT *`", "star", "star"),
    Case("alert", "`CREATE ALERT` with hysteresis", "alert", "alert", keyed=True),
    Case("hop", "Five-minute windows, every minute", "hop", "hop", keyed=True),
    Case("session", "Session windows", "session", "session", keyed=True),
    Case("retracting", "Every change to a count of devices by status", "retracting", "retracting"),
    Case("hundred", "100 threshold rules in one file", "hundred", "hundred"),
)
CASES = {case.name: case for case in NINE + ADDED}
