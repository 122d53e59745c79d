//! A file that is too deep or too large is refused, and the largest that is allowed passes every stage.

use rulec_compiler::parse::MAX_DEPTH;
use rulec_compiler::{Options, compile, embed};

/// The first error, if a file does not pass every stage.
fn refusal(sql: &str) -> Option<String> {
    match compile("rules.sql", sql, &Options::default()) {
        Ok(program) => {
            assert!(!program.explain().is_empty() && program.main_rs().contains("fn main"));
            assert!(embed("rules.sql", sql, "runtime").is_ok());
            None
        }
        Err(errors) => {
            errors.into_iter().find(|error| !error.is_warning).map(|error| error.message)
        }
    }
}

fn nested(open: &str, inner: &str, close: &str, times: usize) -> String {
    format!("{}{inner}{}", open.repeat(times), close.repeat(times))
}

/// Views in which each reads the one before, written `@`.
fn chain(query: &str, length: usize) -> String {
    let view = |n| format!("CREATE VIEW v{} AS {};", n + 1, query.replace('@', &format!("v{n}")));
    let views: String = (0..length).map(view).collect();
    format!("CREATE SOURCE v0 (a INT); {views} SELECT a FROM v{length}")
}

fn deep_rules(depth: usize) -> [String; 5] {
    [
        nested("abs(", "a", ")", depth),
        nested("", "a", " + a", depth),
        nested("CASE WHEN a > 0 THEN ", "a", " END", depth / 2),
        nested("lag(", "a", ")", depth),
        nested("coalesce(a, ", "a", ")", depth),
    ]
    .map(|expression| format!("SELECT {expression} AS b FROM s"))
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    for sql in deep_rules(MAX_DEPTH - 10) {
        assert_eq!(refusal(&sql), None, "{sql}");
    }
    for sql in deep_rules(10_000) {
        assert_eq!(refusal(&sql).as_deref(), Some("this nests more than 200 levels deep"));
    }
}

#[test]
fn a_long_chain_of_views_compiles() {
    assert_eq!(refusal(&chain("SELECT a + a AS a FROM @ WHERE a > 0", 100)), None);
}

#[test]
fn a_very_wide_stream_is_checked_to_its_last_column() {
    let columns: String = (0..10_000).map(|n| format!("c{n} INT, ")).collect();
    let items: String = (0..10_000).map(|n| format!("C{n} AS d{n}, ")).collect();
    let check = |last| {
        let sql = format!("CREATE SOURCE s ({columns} {last} INT); SELECT {items} {last} FROM s");
        compile("rules.sql", &sql, &Options::default()).err().map(|errors| errors[0].to_string())
    };
    assert_eq!(check("c10000"), None);
    assert_eq!(check("C0").as_deref(), Some("there is already a column `C0`"));
}

#[test]
fn a_small_file_cannot_expand_without_bound() {
    let aliases: String = (0..60).map(|n| format!(", a{n} + a{n} AS a{}", n + 1)).collect();
    let outcomes = [
        chain("SELECT a FROM @ UNION ALL SELECT a FROM @", 60),
        format!("CREATE SOURCE s (a INT); SELECT a AS a0{aliases} FROM s WHERE a60 > 0"),
        format!("SELECT {} AS b FROM s", nested("nullif(", "a", ", 0)", 60)),
        format!("SELECT {} AS b FROM s", nested("(", "a", " BETWEEN true AND true)", 60)),
        "CREATE SOURCE s (t TIMESTAMPTZ);
         SELECT t FROM HOP(s, t, INTERVAL '1 millisecond', INTERVAL '1 hour')"
            .to_owned(),
    ]
    .map(|sql| refusal(&sql).unwrap_or("compiles".to_owned()));
    insta::assert_snapshot!(outcomes.join("\n"));
}

#[test]
fn inserted_rows_are_data_and_not_code() {
    let statements = |rows: usize| {
        let rows: Vec<_> = (0..rows).map(|n| format!("({n}, 'device {n}')")).collect();
        let sql = format!(
            "CREATE TABLE t (k INT, name VARCHAR); INSERT INTO t VALUES {}; SELECT * FROM t",
            rows.join(", ")
        );
        let code = compile("rules.sql", &sql, &Options::default()).unwrap().main_rs();
        code.matches(";\n").count()
    };
    assert_eq!(statements(10_000), statements(10));
}
