//! What SQLite cannot answer: conflicts, exact retraction, errors and the size of generated code.

use insta::assert_snapshot;

use crate::script::{rulec, run};

#[test]
fn conflicts_defaults_and_generated_columns() {
    let forms = [
        ("plain", ""),
        ("replaced", "ON CONFLICT DO UPDATE FULL"),
        ("kept", "ON CONFLICT DO NOTHING"),
        ("merged", "ON CONFLICT DO UPDATE IF NOT NULL"),
        ("versioned", "ON CONFLICT DO UPDATE FULL WITH VERSION COLUMN(a)"),
        ("appended", "APPEND ONLY"),
    ];
    let mut script = String::new();
    for (name, form) in forms {
        script += &format!(
            "CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b INT) {form};
             INSERT INTO {name} VALUES (1, 5, 1), (2, 5, 1), (2, 6, NULL), (3, 5, 1);
             INSERT INTO {name} VALUES (1, NULL, 2), (3, 5, 2), (3, 4, 3);
             SELECT id AS {name}, a, b FROM {name} ORDER BY id;"
        );
    }
    script += "
        CREATE TABLE filled (id INT PRIMARY KEY, a INT DEFAULT 2 + 5, twice INT AS a * 2, b INT);
        INSERT INTO filled (id) VALUES (1);
        INSERT INTO filled VALUES (2, 1, 3), (3, NULL, 4), (4, 1, 5);
        UPDATE filled SET a = b, b = a WHERE id = 2;
        UPDATE filled SET a = DEFAULT WHERE id = 4;
        INSERT INTO filled (id, a) SELECT id + 10, twice FROM filled WHERE id < 3;
        SELECT * FROM filled ORDER BY id;";
    let outcome = run(0, "", &script, "");
    assert_snapshot!(outcome.stdout);
}

#[test]
fn a_retracted_outlier_leaves_no_trace() {
    let script = "
        CREATE TABLE t (id INT PRIMARY KEY, x DOUBLE PRECISION);
        CREATE MATERIALIZED VIEW stats AS
          SELECT sum(x), avg(x), stddev_samp(x), var_pop(x), max(x) FROM t;
        CREATE MATERIALIZED VIEW pairs AS SELECT id,
          sum(x) OVER (ORDER BY id ROWS 1 PRECEDING), stddev_pop(x) OVER (ORDER BY id ROWS 1 PRECEDING)
          FROM t;
        INSERT INTO t VALUES (5, 0.1), (6, 0.2), (7, 0.7);";
    let queries = "SELECT * FROM stats; SELECT * FROM pairs WHERE id > 5 ORDER BY id;";
    let outliers = "
        INSERT INTO t VALUES (1, 1e300), (2, 'Infinity'), (3, 'NaN'), (4, -3e17);
        DELETE FROM t WHERE id < 4;
        DELETE FROM t WHERE id = 4;";
    let stdout = run(0, "", &[script, queries, outliers, queries].concat(), "").stdout;
    let tables: Vec<_> = stdout.split_terminator("\n\n").collect();
    assert_eq!(tables[..2], tables[2..]);
    assert_snapshot!(tables[..2].join("\n\n"));
}

#[test]
fn an_error_in_a_view_is_null_and_the_rest_goes_on() {
    let script = "
        CREATE TABLE t (id INT PRIMARY KEY, n INT, s VARCHAR);
        CREATE MATERIALIZED VIEW v AS
          SELECT id, n * 1000000 product, 10 / n quotient, coalesce(s::INT, -1) parsed FROM t;
        CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(product) FROM v;
        INSERT INTO t VALUES (1, 5000, '1'), (2, 0, 'two'), (3, 9000, 'three');
        DELETE FROM t WHERE id = 3;
        INSERT INTO t VALUES (4, 2, '4');
        SELECT * FROM v ORDER BY id;
        SELECT * FROM total;";
    let outcome = run(3, "", script, "");
    assert!(outcome.stderr.contains("n * 1000000"), "{}", outcome.stderr);
    assert_snapshot!(outcome.stdout);
}

#[test]
fn inserted_rows_are_data_and_not_code() {
    let code_size = |count: usize, separator: &str| {
        let rows: Vec<_> = (0..count)
            .map(|id| format!("({id}, -{id}.5, 'row {id}', '2024-01-01 00:00:00', NULL)"))
            .collect();
        let script = format!(
            "CREATE TABLE t (id INT PRIMARY KEY, x REAL, s VARCHAR, at TIMESTAMP, n INT, d INT DEFAULT 1);
             INSERT INTO t VALUES {};
             SELECT * FROM t;",
            rows.join(separator)
        );
        let code = rulec(0, "emit rules.sql", &script, "").stdout;
        code.len() - code.lines().map(str::len).max().unwrap()
    };
    for separator in [", ", "; INSERT INTO t VALUES "] {
        let (few, many) = (code_size(10, separator), code_size(10_000, separator));
        assert!(many < few + 100, "{few} bytes grew to {many} with `{separator}`");
    }
}
