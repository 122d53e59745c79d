//! Windows, analytic functions, stream joins and alerts, which Postgres lacks: those that typecheck
//! must compile, and run to the end of their input.

use rulec_compiler::{DIALECTS, Options, compile};

use crate::expressions::{COLUMN_LIST, EXPRESSIONS, events};
use crate::grammar::{Grammar, Production};

const RULES: usize = 24;

/// `s` and `u` are streams with the usual columns and a time, `t` is a table, and `raw` has no schema.
#[rustfmt::skip]
const RULES_OF_STREAMS: &[Production] = &[
    ("name", &["`impl`", "`Rules`", "`out`", "`ü\"; }`", "`a b`", "`a_b`", "`'`", "`crate`", "`0`", "`Some`"], &[]),
    ("key", &["\"type\"", "\"match\"", "\"Self\"", "\"1st\"", "\"Vec\"", "\"r#\"", "\"it's\""], &[]),
    ("number", &["<int>", "<big>", "<numeric>", "<float>"], &[]),
    ("value", &["<any>", "<bytes>", "<interval>"], &[]),
    ("fold", &[
        "count(*)", "count(DISTINCT <value>)", "sum(<number>)", "avg(<number>)", "min(<value>)", "max(<value>)",
        "stddev_samp(<number>)", "bool_or(<bool>)", "first_value(<value>)", "last_value(<value>)",
        "arg_max(<value>, <number>)", "median(<number>)", "array_agg(<value>)", "string_agg(<text>, ',')",
        "sum(<number>) FILTER (WHERE <bool>)", "bit_or(<int>)", "mode(<value>)", "nth_value(<value>, 2)",
    ], &[]),
    ("window", &[
        "TumblingWindow(second, 5)", "HoppingWindow(second, 6, 2)", "SlidingWindow(second, 3)", "SessionWindow('2s')",
        "CountWindow(3)", "CountWindow(4, 2)", "CountingWindow(2)", "StateWindow(<bool>, <bool>)", "System.Timestamp()",
        "GLOBAL WINDOW TRIGGER WHEN count(*) > 1", "Windows(Tumbling(second, 2), Tumbling(second, 8))",
    ], &[]),
    ("by", &["", "OVER (PARTITION BY <key>)", "OVER (PARTITION BY <key> WHEN <bool>)"], &[]),
    ("analytic", &[
        "lag(<value>) <by>", "lag(<int>, 2, 0) <by>", "latest(<value>) <by>", "had_changed(true, <value>) <by>",
        "changed_col(false, <value>) <by>", "acc_sum(<number>) <by>", "acc_max(<number>, <bool>) <by>", "ISFIRST(second, 4) <by>",
        "cooldown(INTERVAL '3 seconds') <by>", "<fold> OVER (PARTITION BY <key> LIMIT DURATION(second, 5))",
    ], &[]),
    ("frame", &[
        "", "ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING", "RANGE BETWEEN INTERVAL '3 seconds' PRECEDING AND CURRENT ROW",
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", "SESSION WITH GAP '2 seconds'",
    ], &[]),
    ("join", &["JOIN", "LEFT JOIN", "FULL JOIN"], &[]),
    ("watched", &["id > 3", "id IN (SELECT k FROM t)", "NOT EXISTS (SELECT * FROM t WHERE k > id)", "last_hit_count() < 5"], &[]),
    ("query", &[
        "SELECT <analytic> AS <name>, <analytic> AS z FROM s WHERE <watched>",
        "SELECT <key>, <analytic> AS <name> FROM s WHERE <analytic> IS NOT NULL",
        "SELECT \"type\", <fold> AS <name>, <fold> AS z FROM s WHERE <watched> GROUP BY \"type\", <window>",
        "SELECT <fold> AS <name> FROM s GROUP BY <window> HAVING <fold> IS NOT NULL ORDER BY 1 LIMIT 2",
        "SELECT count(*) AS <name> FROM s GROUP BY <key>, <window> HAVING count(*) <= (SELECT max(k) FROM t WHERE k > 0)",
        "SELECT window_end, <fold> AS <name> FROM HOP(s, ts, INTERVAL '2 seconds', INTERVAL '4 seconds') GROUP BY <key>, window_end",
        "SELECT <fold> AS <name> FROM s GROUP BY <key>",
        "SELECT <fold> OVER (PARTITION BY <key> ORDER BY ts <frame>) AS <name>, lead(<value>) OVER (ORDER BY ts) FROM s",
        "SELECT * FROM (SELECT <key>, rank() OVER (PARTITION BY <key> ORDER BY <value> DESC) AS r FROM s) WHERE r <= 2",
        "SELECT s.<key> AS <name>, u.* FROM s <join> u ON s.id = u.id AND u.ts BETWEEN s.ts AND s.ts + INTERVAL '3 seconds'",
        "SELECT s.<key> AS <name>, u.<key> AS z FROM s ASOF LEFT JOIN u ON s.\"type\" = u.\"type\" AND s.ts >= u.ts",
        "SELECT max(u.<key>) AS <name> FROM s <join> u ON s.\"fn\" = u.\"fn\" GROUP BY TumblingWindow(second, 4)",
        "SELECT <value> AS <name>, k FROM s <join> t ON k = <int>",
        "SELECT id, e AS <name> FROM s, unnest(<array>) e WHERE e IN (SELECT \"fn\" FROM u)",
        "SELECT <key> FROM s EXCEPT ALL SELECT NULL FROM u",
        "SELECT * EXCEPT (id), `fn` + 1 AS <name>, lag(`r#`.a) <when> AS z FROM raw WHERE `type` IN (SELECT 'a' FROM t WHERE k < raw.id)",
    ], &[]),
    ("when", &["", "OVER (WHEN `match`)"], &[]),
    ("statement", &[
        "<query>", "<query>", "<query>", "<query>", "CREATE MATERIALIZED VIEW @ AS <query>",
        "CREATE ALERT @ AS SELECT <value> AS <name> FROM s WHERE <watched> PARTITION BY <key> RAISE WHEN <bool> FOR INTERVAL '2 seconds'",
    ], &[]),
];

/// The same text, with names in the quotes that every dialect takes.
fn with_backticks(sql: &str) -> String {
    let names = COLUMN_LIST
        .split(',')
        .filter_map(|column| Some(&column[column.find('"')?..=column.rfind('"')?]));
    names.fold(sql.to_owned(), |sql, name| {
        sql.replace(name, &format!("`{}`", name[1..name.len() - 1].replace("\"\"", "\"")))
    })
}

#[test]
fn rules_that_typecheck_compile_and_run() {
    for seed in crate::seeds() {
        let mut grammar = Grammar::new(&[EXPRESSIONS, RULES_OF_STREAMS], seed);
        // Every other seed is for one of the named dialects.
        let dialect = (seed % 2 == 1).then(|| DIALECTS[seed as usize / 2 % DIALECTS.len()]);
        let stream = format!(
            "({COLUMN_LIST}, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '1 second')"
        );
        let declarations = with_backticks(&format!(
            "{}CREATE SOURCE s {stream};\nCREATE SOURCE u {stream};\nCREATE STREAM raw ();
            CREATE MATERIALIZED VIEW t (k) AS VALUES (1), (5), (NULL);
            SELECT id FROM s UNION ALL SELECT id FROM u UNION ALL SELECT id FROM raw;\n",
            dialect.map_or(String::new(), |name| format!("SET dialect = '{name}';\n")),
        ));
        compile("rules.sql", &declarations, &Options::default()).unwrap();
        let candidates = (0..3 * RULES).map(|number| {
            let name = format!("`Self {number}`");
            with_backticks(
                &grammar.expand("<statement>;\n", 6).replace(" @ ", &format!(" {name} ")),
            )
        });
        let typechecks = |rule: &String| {
            compile("rules.sql", &(declarations.clone() + rule), &Options::default()).is_ok()
        };
        let rules: Vec<_> = candidates.filter(typechecks).take(RULES).collect();
        assert_eq!(rules.len(), RULES, "too few rules of seed {seed} typecheck");

        let timed = |(second, event): (usize, &str)| {
            format!("{{\"ts\": \"2026-01-01T00:00:{second:02}Z\", {}\n", &event[1..])
        };
        let input: String = events(&mut grammar, 30).lines().enumerate().map(timed).collect();
        let inputs = ["s", "u", "raw"].map(|name| (name, input.as_str()));
        let output =
            crate::events(&crate::run("streams", &(declarations + &rules.concat()), &inputs));
        assert!(output.len() > 90, "seed {seed} gives only {} rows", output.len());
    }
}
