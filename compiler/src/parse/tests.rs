use std::fmt::{Debug, Write};
use std::str::Lines;

use super::ast::{ExprKind, StatementKind};
use super::*;
use crate::types::Type;

const GO_LIKE: Syntax = Syntax {
    double_quotes_make_strings: true,
    backslash_escapes: true,
    caret_is_xor: true,
    alias_by_equals: false,
};

/// A tree on one line, without spans, wrappers and fields that are empty.
fn compact(tree: &impl Debug) -> String {
    fn children(lines: &mut Lines) -> Vec<String> {
        let mut nodes = Vec::new();
        while let Some(line) = lines.next().map(|line| line.trim().trim_end_matches(',')) {
            if matches!(line, ")" | "]" | "}") {
                break;
            }
            let (field, value) = match line.split_once(": ") {
                Some((field, value)) if !field.starts_with('"') => (field, value),
                _ => ("", line),
            };
            let node = match value.strip_suffix(['(', '[', '{']).map(str::trim) {
                None => value.to_owned(),
                Some(head) => match (head, children(lines).join(" ")) {
                    ("Span", _) if field.ends_with("span") => continue,
                    ("Span", _) => "yes".to_owned(),
                    ("Expr" | "Some" | "Plain" | "Number" | "Statement", inner) => inner,
                    ("Name", inner) => inner.replace('"', ""),
                    ("", inner) => format!("[{inner}]"),
                    (head, inner) if head != "Field" && inner.starts_with(&format!("{head}(")) => {
                        inner
                    }
                    (head, inner) => format!("{head}({inner})"),
                },
            };
            match (field, node.as_str()) {
                ("" | "text" | "kind" | "expr" | "body" | "source", _) => nodes.push(node),
                ("quote", _) | (_, "None" | "[]" | "false" | "Standard" | "Connector()") => {}
                _ => nodes.push(format!("{field}={node}")),
            }
        }
        nodes
    }
    children(&mut format!("{tree:#?}").lines()).join(" ")
}

/// Each source with its statements and errors.
fn report(syntax: Syntax, sources: &[&str]) -> String {
    let mut report = String::new();
    for source in sources {
        writeln!(report, "{source}").unwrap();
        let (statements, errors) = parse(source, syntax);
        for statement in statements {
            writeln!(report, "  => {}", compact(&statement)).unwrap();
        }
        for Diagnostic { message, span, label, help, .. } in errors {
            let notes: String = label.iter().chain(&help).map(|note| format!("; {note}")).collect();
            let place = &source[span.start..span.end];
            writeln!(report, "  !! {} «{place}» {message}{notes}", span.start).unwrap();
        }
    }
    report
}

fn messages(source: &str) -> Vec<String> {
    parse(source, Syntax::DEFAULT).1.into_iter().map(|error| error.message).collect()
}

#[test]
fn expressions() {
    let sources = [
        "a OR b AND NOT c == 1 OR d !< 2",
        "-1 - -a * 2 ^ 3 || -1::text",
        "a > 1 IS NOT NULL AND b NOT BETWEEN 1 AND 2 + 3",
        "a NOT LIKE 'x!%' ESCAPE '!' OR a IS NOT DISTINCT FROM b",
        "a IN (1, 2) OR a IN [1, 'x]'] OR a NOT IN b OR a <> ALL (c)",
        "a.[0].v + a[0]->b + a [i] + a[1:][:-1]",
        "a->'b'->c ->> 0",
        "[driver's seat] + [a -- b] + [Temp (°C)] + तापमान_स्तर",
        "current + time + value + interval + stream + at + user + timestamp + limit",
        "INTERVAL '5' MINUTE + TIMESTAMP WITH TIME ZONE '2024-01-01' AT TIME ZONE 'UTC'",
        "cast(a, \"bigint\") + TRY_CAST(a AS NVARCHAR(MAX)) + 0x1F",
        "CASE a WHEN 1 THEN (b, c) ELSE ARRAY[[1], [2]] END",
        "f(extract(HOUR FROM t), position(a IN b), substring(s FOR 2), trim(LEADING 'x' FROM s))",
        "System.Timestamp = System.Timestamp() AND System.Window().Id = $1",
        "count(DISTINCT a ORDER BY t DESC) FILTER (WHERE b)",
        "lag(*) OVER (PARTITION BY k LIMIT DURATION(hour, 1) WHEN a > 0)",
        "last_value(a IGNORE NULLS) OVER (ORDER BY t RANGE 2 PRECEDING EXCLUDE CURRENT ROW)",
        "((SELECT 1) + 1) IN ((SELECT 1) UNION (SELECT 2))",
    ];
    let line = |source| format!("{source}\n  => {}\n", compact(&expression(source).unwrap()));
    insta::assert_snapshot!(sources.map(line).concat());
}

#[test]
fn statements() {
    insta::assert_snapshot!(report(
        Syntax::DEFAULT,
        &[
            "SET TIME ZONE 'UTC' SET lateness TO INTERVAL '5' SECOND; FLUSH SET a.b = 5s",
            "SELECT hot = a OR b, a == 1, a = b AS end, f(a) [5 min], a[0], r.* INTO [o-1] FROM [in]",
            "SELECT * EXCEPT (a) REPLACE (1 AS b), c AS d INVISIBLE FROM s SELECT 1 'one'",
            "SELECT a FROM s x TIMESTAMP BY f(t) OVER k PARTITION BY p INTO 6 OUTER APPLY g(a) AS e",
            "SELECT a FROM s, t ASOF LEFT JOIN u FOR SYSTEM_TIME AS OF proctime() v USING (k)",
            "SELECT f(a) OVER (w ORDER BY t) FROM s WINDOW w AS (PARTITION BY k) EMIT ON WINDOW CLOSE",
            "SELECT a FROM s GROUP BY GLOBAL WINDOW TRIGGER WHEN b WITH (TIMESTAMP = 'ts') LIMIT 1",
            "VALUES (1) UNION ALL VALUES (2) UNION ALL VALUES (3) INTERSECT VALUES (4)",
            "CREATE TABLE t (k INT PRIMARY KEY, d INT DEFAULT 1 NOT NULL, g AS k, WATERMARK FOR k AS k,)
             APPEND ONLY ON CONFLICT DO NOTHING WITH VERSION COLUMN (d) INCLUDE header 'h' varchar AS h
             WITH (header.X-Id = \"a\",) FORMAT PLAIN ENCODE JSON (b = true)",
            "CREATE SINK k AS SELECT a FROM s WITH (connector = 'http') CREATE SINK j FROM s",
            "CREATE ALERT a AS SELECT k FROM s PARTITION BY k IN [my devices]
             RAISE WHEN SILENT FOR d CLEAR WHEN x FOR e REMIND EVERY f",
            "INSERT INTO t (a) VALUES (DEFAULT) UPDATE t SET (a, b) = (1, 2) DELETE FROM t DROP VIEW v",
        ]
    ));
}

#[test]
fn other_syntax() {
    insta::assert_snapshot!(report(
        GO_LIKE,
        &[r#"SELECT a = "x\"", a->"b", a ^ b & c | d"#, r"SELECT 'a\d'"]
    ));
}

#[test]
fn errors() {
    insta::assert_snapshot!(report(
        Syntax::DEFAULT,
        &[
            "SELCT a",
            "SELECT a FORM s",
            "SELECT a FROM s WHER (a > 1)",
            "SELECT a FROM s WHERE a > 1 ADN b",
            "SELECT a FROM s ORDER a",
            "SELECT a, FROM s",
            "SELECT a b c FROM s",
            "SELECT (a + f(b) FROM s",
            "SELECT f(a b) FROM s",
            "SELECT CASE WHEN a THEN 1 FROM s",
            "SELECT 1; SELECT 'é FROM s",
            "SELECT [a FROM s",
            "SELECT 1 /* a",
            "SELECT a FROM s WHERE",
            "SELECT a FROM s WHERE 1 < a < 5",
            "SELECT a FROM s WHERE a && b",
            "SELECT a FROM s JOIN t",
            "SELECT 5s, $1",
            "SELECT $1",
            "SELECT INTERVAL '5' MINUT",
            "SELECT f(a) OVER wim FROM s WINDOW win AS ()",
            "SELECT f(a) OVER w FROM s WINDOW w AS (w)",
            "CREATE MATERIALIZED VEIW v AS SELECT 1",
            "CREATE TABLE t (a flaot)",
            "CREATE TABLE t (from INT)",
            "CREATE TABLE t (a INT PRIMARY KEY, b INT PRIMARY KEY)",
            "CREATE ALERT a AS SELECT k FROM s RAISE x > 1",
            "SELECT +; SELECT 1 + FROM s\nSELECT 2\nCREATE VIEW 1 AS\nSELECT 3\nDROP TABLE t",
        ]
    ));
}

#[test]
fn forms_with_no_place_in_the_tree_are_refused_by_name() {
    for (source, feature) in [
        ("SELECT a FROM s MATCH_RECOGNIZE (x)", "`MATCH_RECOGNIZE`"),
        ("SELECT f() OVER (ORDER BY t GROUPS 1 PRECEDING)", "a `GROUPS` frame"),
        ("SELECT 1 UNION CORRESPONDING SELECT 2", "`CORRESPONDING`"),
        ("WITH RECURSIVE r AS (SELECT 1) SELECT 1", "`WITH RECURSIVE`"),
        ("CREATE INDEX i ON t (a)", "`CREATE INDEX`"),
        ("ALTER TABLE t ADD a INT", "`ALTER`"),
        ("DELETE FROM t RETURNING a", "`RETURNING`"),
        ("CREATE SINK k INTO t FROM s", "a sink into a table"),
        ("SELECT a::UUID", "the type `UUID`"),
    ] {
        assert_eq!(messages(source), [format!("{feature} is not supported")]);
    }
}

#[test]
fn types() {
    let array = |shape| Shape::Array(Box::new(shape));
    let int = Shape::Plain(Type::Int4);
    let record = Shape::Struct(vec![("a".to_owned(), array(int.clone()))]);
    for (name, shape) in [
        ("FLOAT", Shape::Plain(Type::Float8)),
        ("float(24)", Shape::Plain(Type::Float4)),
        ("double precision", Shape::Plain(Type::Float8)),
        ("datetime", Shape::Plain(Type::Timestamptz)),
        ("timestamp(3) with time zone", Shape::Plain(Type::Timestamptz)),
        ("character varying(5)", Shape::Plain(Type::Text)),
        ("numeric(10, 2)", Shape::Decimal(2)),
        ("array", Shape::Plain(Type::Json)),
        ("int32[][]", array(array(int))),
        ("STRUCT<a ARRAY<int>>", record.clone()),
        ("ARRAY(STRUCT(a int[]))", array(record)),
    ] {
        assert_eq!(type_named(name), Some(shape), "{name}");
    }
    assert_eq!(type_named("int x"), None);
}

#[test]
fn spans_are_bytes_of_the_source() {
    let source = "\u{feff}SELECT 'é' /* ü */\r\nFROM s\r\nWHERE (-a) IS NULL AND CAST(é AS INT) AND f(a, 2);";
    let text = |span: Span| &source[span.start..span.end];
    let (statements, _) = parse(source, Syntax::DEFAULT);
    assert_eq!(text(statements[0].span), &source[3..source.len() - 1]);
    let StatementKind::Query(query) = &statements[0].kind else { panic!("not a query") };
    let ast::QueryBody::Select(select) = &query.body else { panic!("not a select") };
    let ExprKind::And(tests) = &select.filter.as_ref().unwrap().kind else { panic!("not AND") };
    let tests: Vec<_> = tests.iter().map(|test| text(test.span)).collect();
    assert_eq!(tests, ["(-a) IS NULL", "CAST(é AS INT)", "f(a, 2)"]);
}

#[test]
fn the_dialect_is_found_before_the_syntax_is_known() {
    let dialect = |source| declared_dialect(source).map(|setting| setting.value);
    assert_eq!(dialect(r"SELECT 'it\'s'; set DIALECT = ekuiper").as_deref(), Some("ekuiper"));
    assert_eq!(dialect("SET dialect TO 'azure' SELECT 'open").as_deref(), Some("azure"));
    assert_eq!(dialect("UPDATE t SET dialect = 'x' -- SET dialect = y"), None);
}

#[test]
fn deep_trees_are_refused_and_long_lists_are_not() {
    let check = || {
        let nest = |open: &str, inner: &str, close: &str, times| {
            format!("{}{inner}{}", open.repeat(times), close.repeat(times))
        };
        let deep = |open, inner, close| nest(open, inner, close, 5000);
        for tail in [
            deep("(", "1", ")"),
            deep("NOT ", "a", ""),
            deep("", "a", " + a"),
            deep("", "a", ".b"),
            deep("(SELECT ", "1", ")"),
            deep("f() OVER (WHEN ", "a", ")"),
            nest("(", "a", &format!("{})", " + a".repeat(100)), 3),
            format!("ARRAY{}", deep("[", "1", "]")),
            format!("a::{}", deep("ARRAY(", "int", ")")),
            format!("a FROM {}", deep("(", "s", ")")),
            format!("a FROM s{}", deep("", "", " CROSS JOIN s")),
            deep("", "1", " UNION SELECT 1 EXCEPT SELECT 1"),
            "f() OVER v WINDOW v AS (w), w AS (v)".to_owned(),
        ] {
            assert_eq!(
                messages(&format!("SELECT {tail}")),
                ["this nests more than 200 levels deep"]
            );
        }
        for tail in [
            nest("(", "a", ")", MAX_DEPTH - 2),
            deep("", "a", " OR a AND a"),
            deep("", "1", " UNION ALL SELECT 1"),
            format!("a IN ({})", deep("", "1", ", 1")),
        ] {
            assert_eq!(messages(&format!("SELECT {tail}")), [""; 0]);
        }
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn oversized_input_is_refused() {
    let windows: String = (0..30)
        .map(|n| format!("w{n} AS (PARTITION BY f() OVER w{0}, f() OVER w{0}), ", n + 1))
        .collect();
    let source =
        format!("SELECT f() OVER w25 WINDOW {windows} w30 AS (WHEN '{}')", "x".repeat(99_999));
    assert_eq!(messages(&source), ["the named windows of this file expand to too much"]);
    assert_eq!(
        messages(&" ".repeat(MAX_SOURCE_BYTES + 1)),
        ["the rule file is larger than 64 MiB"]
    );
}
