//! Joins, subqueries, groups and set operations, compared with Postgres three ways: as a query,
//! as a view that is kept up to date through changes, and as a rule whose events look tables up.

use crate::grammar::{Grammar, Production};
use crate::postgres::Postgres;

/// How many queries run each way.
const QUERIES: usize = 8;

/// Every query gives the columns `p` and `q`. `o` is the outer table, and `i` and `j` are inner ones.
#[rustfmt::skip]
const QUERIES_OF_TABLES: &[Production] = &[
    ("n", &["0", "1", "2", "3", "NULL"], &[]),
    ("rows", &["(<n>, <n>), (<n>, <n>), (<n>, <n>), (<n>, <n>)"], &[]),
    ("xy", &["x", "y"], &[]),
    ("compare", &["=", "=", "=", "<>", "<", ">="], &[]),
    ("join", &["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"], &[]),
    ("set", &["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"], &[]),
    ("fold", &["count", "sum", "min", "max"], &[]),
    ("link", &["i.<xy> <compare> o.<xy>", "i.x = o.x AND i.y <compare> o.y", "i.<xy> IS NOT DISTINCT FROM o.<xy>", "i.<xy> > 0"], &[
        "i.<xy> <compare> o.<xy>", "(i.x = o.y OR o.x IS NULL)", "i.<xy> < 3",
        "EXISTS (SELECT * FROM c j WHERE j.x = i.<xy> AND j.y <compare> o.<xy>)",
        "i.x = o.x AND i.y NOT IN (SELECT j.y FROM c j WHERE j.x <compare> i.x)",
    ]),
    ("list", &["SELECT i.<xy> FROM b i WHERE <link>"], &[
        "SELECT i.<xy> FROM b i WHERE <link>", "SELECT DISTINCT i.x + o.<xy> FROM b i",
        "SELECT <fold>(i.y) FROM b i WHERE <link> GROUP BY i.x", "SELECT count(*) FROM b i WHERE <link> HAVING count(*) < 2",
        "SELECT i.y FROM b i WHERE <link> ORDER BY i.y DESC LIMIT 2",
        "SELECT i.x FROM b i WHERE <link> <set> SELECT j.y FROM c j",
        "SELECT j.y FROM b i LEFT JOIN c j ON j.x = i.x AND j.y <compare> o.y",
        "SELECT j.y FROM (SELECT * FROM b i WHERE <link>) k <join> c j ON j.x = k.x",
        "SELECT rank() OVER (ORDER BY i.x) FROM b i WHERE <link>",
    ]),
    ("value", &["o.<xy>"], &[
        "(SELECT <fold>(i.<xy>) FROM b i WHERE <link>)", "(SELECT count(*) + o.x FROM b i WHERE <link>)",
        "(SELECT i.y FROM b i WHERE <link> ORDER BY i.y LIMIT 1)", "(SELECT max(v) FROM (<list>) k (v))", "(<test>)::integer",
    ]),
    ("test", &["o.x <compare> o.y"], &[
        "EXISTS (<list>)", "NOT EXISTS (<list>)", "o.<xy> IN (<list>)", "o.<xy> NOT IN (<list>)",
        "o.<xy> <compare> ANY (<list>)", "o.<xy> <compare> ALL (<list>)", "o.<xy> <compare> <value>",
    ]),
    ("rule", &[
        "SELECT o.x AS p, o.y AS q FROM @ o WHERE <test>", "SELECT o.x AS p, o.y AS q FROM @ o WHERE <test> OR o.y = 1",
        "SELECT o.x AS p, <value> AS q FROM @ o", "SELECT o.x AS p, o.y AS q FROM @ o WHERE (o.x, o.y) IN (SELECT y, x FROM b)",
        "SELECT o.x AS p, k.v AS q FROM @ o, LATERAL (<list>) k (v)",
        "SELECT o.x AS p, k.v AS q FROM @ o LEFT JOIN LATERAL (<list>) k (v) ON k.v > 0",
    ], &[]),
    ("query", &["<rule>", "<rule>", "<whole>"], &[]),
    ("whole", &[
        "SELECT x AS p, y AS q FROM @ <set> SELECT y, x FROM b <set> SELECT x, y FROM c",
        "SELECT o.x AS p, <fold>(o.y) AS q FROM @ o GROUP BY o.x HAVING count(*) >= (SELECT count(*) FROM b i WHERE i.x = o.x)",
        "SELECT o.x AS p, <fold>(<value>) AS q FROM @ o GROUP BY ROLLUP (o.x)",
        "SELECT x AS p, <fold>(y) OVER (ORDER BY x, y ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS q FROM @",
        "SELECT grouping(x, y) + x AS p, count(*) AS q FROM @ GROUP BY CUBE (x, y)",
        "SELECT o.x AS p, <fold>(i.y) OVER (PARTITION BY o.y ORDER BY i.x) AS q FROM @ o <join> b i ON i.x = o.<xy>",
    ], &[]),
];

const CHANGES: &str = "
INSERT INTO a VALUES <rows>; INSERT INTO b VALUES <rows>; INSERT INTO c VALUES <rows>;
INSERT INTO b VALUES <rows>; INSERT INTO a VALUES <rows>; INSERT INTO c VALUES <rows>;
DELETE FROM b WHERE x = <n>;
UPDATE a SET y = (SELECT max(c.x) FROM c WHERE c.y = a.x) WHERE y IN (SELECT min(x) FROM b);
DELETE FROM c WHERE x = 1 AND NOT EXISTS (SELECT * FROM a WHERE a.x = c.y);
INSERT INTO a VALUES <rows>;
";

const TABLES: &str = "CREATE TABLE a (x INTEGER, y INTEGER);
CREATE TABLE b (x INTEGER, y INTEGER);
CREATE TABLE c (x INTEGER, y INTEGER);
";

fn sorted(rows: impl Iterator<Item = String>) -> Vec<String> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    rows
}

/// The rows of each table that an output has, as `p|q`.
fn tables(output: &str) -> impl Iterator<Item = Vec<String>> {
    output.split("-\n").skip(1).map(|table| {
        let rows = table.lines().take_while(|line| !line.starts_with('('));
        sorted(rows.map(|row| row.replace(' ', "")))
    })
}

#[test]
fn queries_views_and_rules_give_what_postgres_gives() {
    let Some(postgres) = Postgres::start() else { return };
    let mut differences = Vec::new();
    for seed in crate::seeds() {
        let mut grammar = Grammar::new(&[QUERIES_OF_TABLES], seed);
        let [queries, views, rules] = [("<query>", 5), ("<query>", 5), ("<rule>", 4)]
            .map(|(form, depth)| Vec::from_iter((0..QUERIES).map(|_| grammar.expand(form, depth))));
        let changes = grammar.expand(CHANGES, 0);
        postgres.run(&format!("DROP TABLE IF EXISTS a, b, c; {TABLES} {changes}"));

        let mut sql = format!("{TABLES}CREATE SOURCE s (x INTEGER, y INTEGER);\n");
        for (number, (view, rule)) in views.iter().zip(&rules).enumerate() {
            sql += &format!("CREATE MATERIALIZED VIEW v{number} AS {};\n", view.replace('@', "a"));
            sql += &format!("{};\n", rule.replace("FROM @", &format!("INTO r{number} FROM s")));
        }
        sql += &changes;
        sql.extend(queries.iter().map(|query| format!("{};\n", query.replace('@', "a"))));
        sql.extend((0..QUERIES).map(|number| format!("SELECT * FROM v{number};\n")));
        let output =
            crate::run("queries", &sql, &[("s", &postgres.run("SELECT to_json(a) FROM a"))]);

        let events = crate::events(&output);
        let emitted = (0..QUERIES).map(|number| {
            let rows = events.iter().filter(|row| row["$output"] == format!("r{number}"));
            sorted(rows.map(|row| format!("{}|{}", row["p"], row["q"]).to_uppercase()))
        });
        let results: Vec<_> = tables(&output).chain(emitted).collect();
        assert_eq!(results.len(), 3 * QUERIES);
        for (number, (query, own)) in
            [queries, views, rules].concat().iter().zip(results).enumerate()
        {
            let theirs = sorted(postgres.run(&query.replace('@', "a")).lines().map(str::to_owned));
            if own != theirs {
                let way = ["query", "view", "rule"][number / QUERIES];
                differences.push(format!(
                    "seed {seed}, as a {way}: {query}\n  gives {own:?}\n  not {theirs:?}"
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
