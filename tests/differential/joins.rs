//! Views that join.

use crate::changes::{A, B, BAG, LOG};
use crate::compare::{View, check, view};

const COLUMNS: &str = "l.id, r.id rid, l.v, r.v rv";

/// The inner, left, right and full joins of two relations.
fn every_kind(name: &str, [left, right]: [&str; 2], condition: &str) -> [View; 4] {
    ["inner", "left", "right", "full"].map(|kind| {
        let query = format!("SELECT {COLUMNS} FROM {left} l {kind} JOIN {right} r ON {condition}");
        view(&format!("{name}_{kind}"), &query)
    })
}

#[test]
fn equalities_and_residuals() {
    let views = [
        every_kind("equal", ["a", "b"], "l.k = r.k AND l.s = r.s"),
        every_kind(
            "residual",
            ["bag", "b"],
            "l.k = r.k AND l.v + r.v > 1 AND l.x > 0 AND r.id > 3",
        ),
        every_kind("own", ["bag", "bag"], "l.k = r.v"),
    ];
    check(5, &[A, B, BAG], views.as_flattened());
}

#[test]
fn ranges() {
    let views = [
        every_kind("band", ["a", "bag"], "l.k = r.k AND r.v BETWEEN l.v - 1 AND l.v + 2"),
        every_kind("own", ["a", "a"], "l.k = r.k AND l.t < r.t"),
        every_kind("unequal", ["a", "bag"], "l.x > r.v AND l.x <= r.id"),
    ];
    check(6, &[A, BAG], views.as_flattened());
}

#[test]
fn joins_with_other_operators() {
    let within = |condition| format!("SELECT {COLUMNS} FROM a l LEFT JOIN log r ON {condition}");
    let z_score = |deviation, from, window| {
        format!(
            "SELECT a.id, a.x, (a.x - mean) / nullif(deviation, 0) z FROM a JOIN \
             (SELECT k, {window} opens, avg(x) mean, {deviation} deviation FROM {from} GROUP BY 1, 2) \
             stats ON a.k = stats.k AND a.t >= opens AND "
        )
    };
    let views = [
        view(
            "z_score",
            &(z_score("stddev_pop(x)", "TUMBLE(a, t, INTERVAL '30 seconds')", "window_start")
                + "a.t < opens + INTERVAL '30 seconds'"),
        )
        .oracle(
            &(z_score(
                "sqrt(avg(x * x) - avg(x) * avg(x))",
                "a",
                "strftime('%Y-%m-%dT%H:%M:%S', unixepoch(t) / 30 * 30, 'unixepoch')",
            ) + "unixepoch(a.t) < unixepoch(opens) + 30"),
        ),
        view("soon", &within("l.k = r.k AND r.t > l.t AND r.t <= l.t + INTERVAL '10 seconds'"))
            .oracle(&within("l.k = r.k AND unixepoch(r.t) - unixepoch(l.t) BETWEEN 1 AND 10")),
        view("null_safe", &within("l.k IS NOT DISTINCT FROM r.k AND l.v = r.v")),
        view("by_key", "SELECT a.id, b.v FROM a LEFT JOIN b ON a.v = b.id"),
        view("shared", "SELECT id, a.v, b.v bv FROM a FULL JOIN b USING (id)"),
        view("unmatched", "SELECT a.id FROM a LEFT JOIN b ON a.id = b.id WHERE b.id IS NULL"),
        view("over_mean", "SELECT id, v FROM a, (SELECT avg(v) mean FROM b) m WHERE v > mean"),
        view(
            "three",
            "SELECT a.k, count(*) n, count(log.id) logged, min(b.x) lo FROM a JOIN b ON a.k = b.k \
             LEFT JOIN log ON log.id = b.id AND log.v > a.v GROUP BY a.k",
        ),
        view("of_views", "SELECT id, n FROM by_key FULL JOIN three ON by_key.v = three.k"),
    ];
    check(7, &[A, B, LOG], &views);
}

#[test]
fn lookups_keep_their_results() {
    let lookup = |name, kind, table, condition| {
        let query = |as_of| {
            format!("SELECT {COLUMNS} FROM log l {kind} JOIN {table} {as_of} r ON {condition}")
        };
        view(name, &query("FOR SYSTEM_TIME AS OF PROCTIME()"))
            .oracle(&query(""))
            .once_for_each("log")
    };
    let views = [
        lookup("by_key", "INNER", "a", "l.id = r.id"),
        lookup("padded", "LEFT", "a", "l.id = r.id AND l.v > r.v"),
        lookup("several", "LEFT", "bag", "l.k = r.k AND r.v BETWEEN l.v AND l.v + 2"),
    ];
    check(9, &[A, BAG, LOG], &views);
}

/// An ASOF join. Of right rows with equal times, that with the least `tie` matches.
fn asof(name: &str, kind: &str, [left, right]: [&str; 2], inequality: &str, tie: &str) -> View {
    let condition = |right| format!("l.k = {right}.k AND l.t {inequality} {right}.t");
    let direction = if inequality.starts_with('>') { "DESC" } else { "ASC" };
    let select = format!("SELECT {COLUMNS} FROM {left} l");
    view(name, &format!("{select} ASOF {kind} JOIN {right} r ON {}", condition("r"))).oracle(
        &format!(
            "{select} {kind} JOIN {right} r ON r.rowid = (SELECT rowid FROM {right} c WHERE {} \
             ORDER BY c.t {direction}, c.{tie} LIMIT 1)",
            condition("c")
        ),
    )
}

#[test]
fn asof_joins() {
    let mut views = vec![
        asof("previous", "LEFT", ["a", "a"], ">", "id"),
        asof("keyless", "", ["a", "bag"], "<=", "rowid"),
        asof("appended", "LEFT", ["log", "log"], ">=", "rowid"),
    ];
    for (name, inequality) in [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")] {
        views.push(asof(&format!("{name}_inner"), "", ["a", "b"], inequality, "id"));
        views.push(asof(&format!("{name}_left"), "LEFT", ["bag", "b"], inequality, "id"));
    }
    check(8, &[A, B, BAG, LOG], &views);
}
