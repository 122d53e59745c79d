//! Which joins keep their rows beside a window.
#![allow(clippy::unwrap_used)]

use rulec_compiler::{Options, compile};

const WINDOWS: &str = "TUMBLE(r, ts, INTERVAL '1 minute')";
const WITHIN: &str = "r.ts >= w.window_start AND r.ts < w.window_end";

fn is_own_window(windows: &str, from: &str) -> bool {
    let source = format!(
        "CREATE SOURCE r (k VARCHAR, peer VARCHAR, v REAL, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);
         CREATE SOURCE other (k VARCHAR, v REAL, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);
         WITH w AS (SELECT k, window_start, window_end, max(v) AS top FROM {windows} GROUP BY k, window_start, window_end)
         SELECT r.v, w.top FROM {from}"
    );
    compile("rules.sql", &source, &Options::default())
        .unwrap()
        .explain()
        .contains("their own window")
}

#[test]
fn rows_may_be_on_either_side() {
    assert!(is_own_window(WINDOWS, &format!("r JOIN w ON r.k = w.k AND {WITHIN}")));
    assert!(is_own_window(WINDOWS, &format!("w JOIN r ON r.k = w.k AND {WITHIN} AND r.v < w.top")));
}

#[test]
fn a_row_that_could_meet_another_window_or_none_takes_the_general_join() {
    for from in [
        format!("r LEFT JOIN w ON r.k = w.k AND {WITHIN}"),
        format!("r JOIN w ON {WITHIN}"),
        format!("r JOIN w ON r.peer = w.k AND {WITHIN}"),
        format!("other r JOIN w ON r.k = w.k AND {WITHIN}"),
        "r JOIN w ON r.k = w.k AND r.ts BETWEEN w.window_start AND w.window_end".to_owned(),
        "r JOIN w ON r.k = w.k AND r.ts >= w.window_end AND r.ts < w.window_end + INTERVAL '1 minute'".to_owned(),
    ] {
        assert!(!is_own_window(WINDOWS, &from), "{from}");
    }
    for windows in [
        &format!("{WINDOWS} WHERE v > 0"),
        "HOP(r, ts, INTERVAL '30 seconds', INTERVAL '1 minute')",
    ] {
        assert!(
            !is_own_window(windows, &format!("r JOIN w ON r.k = w.k AND {WITHIN}")),
            "{windows}"
        );
    }
}
