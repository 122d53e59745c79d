//! Views of one relation.

use crate::changes::{A, BAG, LOG, TIMELY};
use crate::compare::{View, check, view};

/// SQLite's text for the start of a row's window, `back` seconds before its latest one.
fn window_start(slide: u32, back: &str) -> String {
    format!("strftime('%Y-%m-%dT%H:%M:%S', unixepoch(t) / {slide} * {slide} - {back}, 'unixepoch')")
}

#[test]
fn groups() {
    let folds = "count(*) n, count(v) nv, sum(v) sv, avg(v) av, min(v) lo, max(v) hi, sum(x) sx, \
                 avg(x) ax, max(x) hx, min(s) ls, max(t) ht";
    let distinct = "count(DISTINCT v) n, sum(DISTINCT v) sv, count(DISTINCT s) ns, \
                    sum(v) FILTER (WHERE x > 0) positive";
    let views = [
        view("total", &format!("SELECT 1 one, {folds} FROM a")),
        view("keyed", &format!("SELECT k, {folds} FROM a GROUP BY k")),
        view("appended", &format!("SELECT k, {folds}, count(DISTINCT s) ns FROM log GROUP BY k")),
        view("once_each", &format!("SELECT k, {distinct} FROM bag GROUP BY k")),
        view("busy", "SELECT k, s, max(v) hi FROM bag GROUP BY k, s HAVING count(*) > 1"),
        view("unnamed", "SELECT count(*) n FROM bag GROUP BY v % 2, k"),
        view("busy_total", "SELECT 1 one, sum(v) sv FROM a HAVING count(*) > 3"),
        view("spread", "SELECT k, var_pop(x) vx, stddev_samp(v) dv FROM a GROUP BY k").oracle(
            "SELECT k, avg(x * x) - avg(x) * avg(x) vx, \
             sqrt((sum(v * v) - 1.0 * sum(v) * sum(v) / count(v)) / (count(v) - 1)) dv \
             FROM a GROUP BY k",
        ),
        view("on_view", "SELECT n, count(*) sizes, min(lo) lo FROM keyed GROUP BY n"),
        view("on_view_on_view", "SELECT 1 one, max(n) n, sum(sizes) sizes FROM on_view"),
    ];
    check(1, &[A, BAG, LOG], &views);
}

#[test]
fn sets_and_time_windows() {
    let aggregates = "k, count(*) n, max(v) hi";
    let views = [
        view("filtered", "SELECT id, v + k total, s FROM a WHERE v > 0 OR s IS NULL"),
        view("copies", "SELECT k, v FROM bag"),
        view("different", "SELECT DISTINCT k, s FROM bag"),
        view("either", "SELECT k, v FROM a UNION SELECT k, v FROM bag"),
        view("together", "SELECT id, v FROM a UNION ALL SELECT id, v FROM log"),
        view("twice", "SELECT id, v FROM a UNION ALL SELECT id, k FROM a"),
        view("of_union", "SELECT id, sum(v) sv FROM together GROUP BY id"),
        view(
            "tumbling",
            &format!(
                "SELECT window_start, {aggregates} FROM TUMBLE(a, t, INTERVAL '20 seconds') \
                 GROUP BY window_start, k"
            ),
        )
        .oracle(&format!(
            "SELECT {} window_start, {aggregates} FROM a GROUP BY 1, k",
            window_start(20, "0")
        )),
        view("dated", "SELECT k, v, t FROM bag WHERE t IS NOT NULL"),
        view(
            "hopping",
            &format!(
                "SELECT window_start, {aggregates} \
                 FROM HOP(dated, t, INTERVAL '10 seconds', INTERVAL '30 seconds') \
                 GROUP BY window_start, k"
            ),
        )
        .oracle(&format!(
            "SELECT {} window_start, {aggregates} FROM dated, (VALUES (0), (10), (20)) \
             GROUP BY 1, k",
            window_start(10, "column1")
        )),
        view(
            "closed",
            &format!(
                "SELECT window_start, {aggregates} FROM TUMBLE(timely, t, INTERVAL '5 seconds') \
                 GROUP BY window_start, k EMIT ON WINDOW CLOSE"
            ),
        )
        .oracle(&format!(
            "SELECT {} window_start, {aggregates} FROM timely GROUP BY 1, k \
             HAVING unixepoch(window_start) + 5 <= (SELECT unixepoch(max(t)) - 10 FROM timely)",
            window_start(5, "0")
        ))
        .only_as_view(),
    ];
    check(2, &[A, BAG, LOG, TIMELY], &views);
}

/// The rows of a table whose rank passes a test.
fn ranked(columns: &str, table: &str, rank: &str, test: &str) -> String {
    format!("SELECT {columns} FROM (SELECT *, {rank} r FROM {table}) ranked WHERE r {test}")
}

#[test]
fn top_rows() {
    let by_value = "OVER (PARTITION BY k ORDER BY v DESC NULLS LAST)";
    let by_value_and_id = "row_number() OVER (PARTITION BY k ORDER BY v NULLS LAST, id)";
    let first = |order| format!("row_number() OVER (PARTITION BY k ORDER BY {order})");
    let views =
        [
            view("page", "SELECT id, v FROM a ORDER BY v DESC, id LIMIT 3 OFFSET 2")
                .oracle("SELECT id, v FROM a ORDER BY v DESC NULLS FIRST, id LIMIT 3 OFFSET 2")
                .sorted(),
            view(
                "copies",
                "SELECT s, x FROM bag ORDER BY s NULLS FIRST, x NULLS LAST LIMIT 4 OFFSET 1",
            )
            .sorted(),
            view("appended", "SELECT v FROM log ORDER BY v DESC NULLS LAST LIMIT 4 OFFSET 3")
                .sorted(),
            view("ties", "SELECT id, v FROM bag ORDER BY v FETCH FIRST 3 ROWS WITH TIES")
                .oracle(&ranked("id, v", "bag", "rank() OVER (ORDER BY v NULLS LAST)", "<= 3")),
            view("numbered", &ranked("id, k, v, r", "a", by_value_and_id, "<= 2")),
            view("middle", &ranked("id, k, v", "a", by_value_and_id, "BETWEEN 2 AND 3")),
            view("best", &ranked("id, k, v, r", "bag", &format!("rank() {by_value}"), "<= 2")),
            view("best_appended", &ranked("id, k, v", "log", &format!("rank() {by_value}"), "< 4")),
            view("dense", &ranked("id, k, v", "a", &format!("dense_rank() {by_value}"), "<= 2")),
            view("latest", &ranked("id, k, t", "a", &first("t DESC NULLS LAST, id"), "= 1")),
            view("earliest", "SELECT DISTINCT ON (k) k, id, t FROM bag ORDER BY k, t")
                .oracle(&ranked("k, id, t", "bag", &first("t NULLS LAST, rowid"), "= 1")),
            view(
                "top_groups",
                "SELECT s, count(*) n FROM a GROUP BY s ORDER BY n, s NULLS LAST LIMIT 2",
            )
            .sorted(),
        ];
    check(3, &[A, BAG, LOG], &views);
}

/// A view of window functions, each over the same window of each `k`.
fn over(name: &str, table: &str, functions: &[&str], window: &str) -> View {
    let call = |(index, function)| format!("{function} OVER (PARTITION BY k {window}) f{index}");
    let calls: Vec<_> = functions.iter().enumerate().map(call).collect();
    view(name, &format!("SELECT id, k, v, {} FROM {table}", calls.join(", ")))
}

#[test]
fn window_functions() {
    let folds = ["count(*)", "sum(x)", "min(v)"];
    let ends = ["sum(v)", "max(x)", "first_value(x)", "last_value(x)"];
    let order = "ORDER BY v NULLS LAST, id";
    let rows = |name, frame| over(name, "a", &ends, &format!("{order} ROWS BETWEEN {frame}"));
    let range = |name, order, frame| {
        over(name, "bag", &folds, &format!("ORDER BY {order} RANGE BETWEEN {frame}"))
    };
    let recent = |order, reach| {
        format!(
            "SELECT id, avg(x) OVER (PARTITION BY k ORDER BY {order} NULLS LAST \
             RANGE BETWEEN {reach} PRECEDING AND CURRENT ROW) mean FROM a"
        )
    };
    let views = [
        over("whole", "bag", &["count(*)", "avg(v)", "max(s)"], ""),
        over("ranks", "bag", &["rank()", "dense_rank()"], "ORDER BY v DESC NULLS FIRST"),
        over("neighbours", "a", &["row_number()", "lag(x)", "lead(s, 2)", "lag(v, 2, -9)"], order),
        rows("running", "UNBOUNDED PRECEDING AND CURRENT ROW"),
        rows("around", "2 PRECEDING AND 1 FOLLOWING"),
        rows("behind", "3 PRECEDING AND 2 PRECEDING"),
        rows("ahead", "1 FOLLOWING AND UNBOUNDED FOLLOWING"),
        range("peers", "v NULLS LAST", "UNBOUNDED PRECEDING AND CURRENT ROW"),
        range("near", "v NULLS FIRST", "2 PRECEDING AND 1 FOLLOWING"),
        range("below", "v DESC NULLS LAST", "1 FOLLOWING AND 3 FOLLOWING"),
        range("above", "x DESC NULLS FIRST", "4 PRECEDING AND 1 PRECEDING"),
        view("recent", &recent("t", "INTERVAL '10 seconds'")).oracle(&recent("unixepoch(t)", "10")),
    ];
    check(4, &[A, BAG], &views);
}
