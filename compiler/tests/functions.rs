//! What is refused of `CREATE FUNCTION`.

use rulec_compiler::{Options, compile, embed};

const DECLARATION: &str = "CREATE FUNCTION f(INT) RETURNS INT";

#[test]
fn the_command_has_no_rust_to_call() {
    let sql = format!("{DECLARATION}; SELECT f(v) AS v FROM s");
    assert!(embed("rules.sql", &sql, "runtime").is_ok());
    let errors = compile("rules.sql", &sql, &Options::default()).err().unwrap();
    assert!(errors[0].message.contains("`CREATE FUNCTION` outside `rule!`"), "{errors:?}");
}

#[test]
fn mistakes_are_named() {
    let mistakes = [
        ("$ AS 'f(); g'", "not the path of a Rust function"),
        ("$ AS 'a::'", "not the path of a Rust function"),
        ("$ LANGUAGE javascript AS 'f'", "with a language or a body"),
        ("$; $", "already something called `f`"),
        ("$; SELECT f(1, 2) FROM s", "takes 1 argument, not 2"),
        ("$; SELECT f(now()) FROM s", "timestamptz"),
        ("$; SELECT f(v) OVER () FROM s", "OVER"),
        ("SELECT f(v) FROM s; $", "there is no function `f`"),
        ("CREATE FUNCTION sum(INT) RETURNS INT", "already something called `sum`"),
        ("CREATE FUNCTION \"a b\"(INT) RETURNS INT AS 'f'", "takes a-z"),
        ("CREATE FUNCTION f(INT[]) RETURNS INT", "an array, struct or scale"),
    ];
    for (sql, expected) in mistakes {
        let errors = embed("rules.sql", &sql.replace('$', DECLARATION), "runtime").unwrap_err();
        assert!(errors[0].message.contains(expected), "{sql}: {errors:?}");
    }
}
