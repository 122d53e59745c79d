//! Which plans threads can split by key.
#![allow(clippy::unwrap_used)]

use rulec_compiler::{Options, compile};

const STREAMS: &str = "
    CREATE SOURCE r (device VARCHAR, n INT, v REAL, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);
    CREATE SOURCE s (unit VARCHAR, n BIGINT, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);";

fn threads(query: &str) -> Option<String> {
    let source = format!("{STREAMS} {query}");
    let plan = compile("rules.sql", &source, &Options::default()).unwrap().explain();
    plan.lines().find_map(|line| line.strip_prefix("threads: ")).map(str::to_owned)
}

#[test]
fn windows_and_joins_of_streams_are_split_by_their_key() {
    let window =
        "SELECT device, max(v) FROM TUMBLE(r, ts, INTERVAL '1 minute') GROUP BY device, window_end";
    assert_eq!(threads(window).unwrap(), "r by device");
    let join = "SELECT v FROM r ASOF JOIN s ON device = unit AND r.ts >= s.ts";
    assert_eq!(threads(join).unwrap(), "r by device, s by unit");
}

#[test]
fn other_plans_are_only_decoded_in_parallel() {
    for query in [
        "SELECT v FROM r WHERE v > lag(v) OVER (PARTITION BY device)",
        "SELECT max(v) FROM TUMBLE(r, ts, INTERVAL '1 minute') GROUP BY window_end",
        "CREATE TABLE limits (device VARCHAR PRIMARY KEY); SELECT v FROM r JOIN limits USING (device)",
        // Equal keys of two types would be hashed apart.
        "SELECT v FROM r ASOF JOIN s ON r.n = s.n AND r.ts >= s.ts",
        "SELECT v FROM r ASOF JOIN s ON r.n::varchar = unit AND r.ts >= s.ts",
    ] {
        assert_eq!(threads(query), None, "{query}");
    }
}
