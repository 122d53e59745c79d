"""Derive the added cases' inputs from gen.py's readings. Each differs from a tidy input in one way."""

from pathlib import Path

import duckdb

from cases import Case

COLUMNS = """reading_id: 'VARCHAR', device_id: 'VARCHAR', ts: 'BIGINT', temperature: 'DOUBLE', humidity: 'DOUBLE',
    current: 'DOUBLE', status: 'VARCHAR', rssi: 'INTEGER'"""
# A field is a printf pattern and an SQL expression. DuckDB's own JSON would drop the decimals' trailing zeros.
Fields = dict[str, tuple[str, str]]
TIDY: Fields = {
    "reading_id": ('"%s"', "reading_id"),
    "device_id": ('"%s"', "device_id"),
    "ts": ("%d", "ts"),
    "temperature": ("%.2f", "temperature"),
    "humidity": ("%.1f", "humidity"),
    "current": ("%.1f", "current"),
    "status": ('"%s"', "status"),
    "firmware": ('"%s"', "'2.4.1'"),
    "rssi": ("%d", "rssi"),
}
# The other 51 fields of `wide` repeat these kinds. The flags and the counters vary in width.
FILLERS = (
    ("level", "%.1f", "10 + hash(n, {}) % 900 / 10"),
    ("voltage", "%.2f", "220 + hash(n, {}) % 2000 / 100"),
    ("mode", '"%s"', "['auto', 'hand'][1 + (hash(device_id, {}) % 2)::INTEGER]"),
    ("speed", "%d", "1000 + hash(n, {}) % 2000"),
    ("healthy", "%s", "(hash(n, {}) % 100 > 0)::VARCHAR"),
    ("starts", "%d", "hash(device_id, {}) % 500"),
)


def json_object(fields: Fields) -> tuple[str, str]:
    pattern = ",".join(f'"{name}":{pattern}' for name, (pattern, _) in fields.items())
    return f"{{{pattern}}}", ", ".join(value for _, value in fields.values())


def lines(fields: Fields, rest: str = "") -> str:
    pattern, values = json_object(fields)
    return f"SELECT printf('{pattern}', {values}) FROM readings {rest}"


def nested() -> Fields:
    device = {"id": TIDY["device_id"], "status": TIDY["status"], "firmware": TIDY["firmware"]}
    sensors = {name: TIDY[name] for name in ("temperature", "humidity", "current")}
    return {
        "reading_id": TIDY["reading_id"],
        "device": json_object(device),
        "ts": TIDY["ts"],
        "sensors": json_object(sensors),
        "link": json_object({"rssi": TIDY["rssi"]}),
    }


def wide() -> Fields:
    """Fillers stand before, between and after the fields that the rule reads."""
    fields: Fields = {}
    tidy = iter(TIDY.items())
    for place in range(60):
        if place % 7 == 2:
            fields.update([next(tidy)])
        else:
            name, pattern, value = FILLERS[place % len(FILLERS)]
            fields[f"{name}_{place}"] = (pattern, value.format(place))
    return fields


def csv() -> str:
    patterns = {name: pattern.strip('"') for name, (pattern, _) in TIDY.items()}
    cells = (f"printf('{patterns[name]}', {value}) AS {name}" for name, (_, value) in TIDY.items())
    return f"SELECT {', '.join(cells)} FROM readings"


A_THIRD = "(SELECT count(*) // 3 FROM readings)"
QUERIES = {
    "rfc3339": lines(TIDY | {"ts": ('"%s"', "strftime(epoch_ms(ts), '%Y-%m-%dT%H:%M:%S.%gZ')")}),
    "nested": lines(nested()),
    "wide": lines(wide(), f"WHERE n < {A_THIRD} ORDER BY n"),
    # Three events from each device. Multiplying by a prime scatters them.
    "fleet": lines(TIDY | {"device_id": ('"dev-%07d"', f"n * 2654435761 % {A_THIRD}")}, "ORDER BY n"),
    "disorder": lines(TIDY, "ORDER BY ts + hash(n) % 5000, n"),
    "csv": csv(),
}


def prepare(case: Case, data: Path) -> Path:
    """Give the case's readings, and write them first if they are missing or stale."""
    original, path = data / "readings.jsonl", case.readings(data)
    if path.exists() and path.stat().st_mtime >= original.stat().st_mtime:
        return path
    path.parent.mkdir(exist_ok=True)
    partial = path.with_suffix(".partial")
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        table = f"SELECT *, reading_id[2:]::BIGINT AS n FROM read_json(?, columns = {{{COLUMNS}}})"
        db.execute(f"CREATE TABLE readings AS {table}", [str(original)])
        options = f"FORMAT csv, QUOTE '', ESCAPE '', HEADER {case.input == 'csv'}"
        db.execute(f"COPY ({QUERIES[case.input]}) TO ? ({options})", [str(partial)])
    return partial.rename(path)
