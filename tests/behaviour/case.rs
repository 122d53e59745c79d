//! The `case!` macro, and the short form in which it compares rows.

use std::fmt::Debug;
use std::sync::LazyLock;

use regex_lite::Regex;
use rulec::Rejects;

/// A test of one rule file. Each step calls a method of its `Rule`, and lists what that call emits.
///
/// A step is a `push…_json` method with JSON, `tick(seconds since 1970)` or `finish()`. A row is its
/// values, with an instant as `@seconds`. After the rows come the call's rejects, as `!reason`.
macro_rules! case {
    ($name:ident: $sql:literal $($method:ident $argument:tt => [$($row:literal),* $(,)?];)+) => {
        mod $name {
            rulec::rule!($sql);

            #[test]
            fn holds() {
                let mut rule = Rule::new();
                $(
                    let mut rows = Vec::new();
                    let result = step!(rule.$method $argument, |row| rows.push(crate::case::show(row)));
                    rows.extend(crate::case::reasons(result));
                    let expected: &[&str] = &[$($row),*];
                    assert_eq!(rows, expected, "{}", stringify!($method $argument));
                )+
            }
        }
    };
}

macro_rules! step {
    ($rule:ident.finish(), $emit:expr) => {
        $rule.finish($emit)
    };
    ($rule:ident.tick($seconds:literal), $emit:expr) => {
        $rule.tick(std::time::UNIX_EPOCH + std::time::Duration::from_secs($seconds), $emit)
    };
    ($rule:ident.$push:ident $json:tt, $emit:expr) => {
        $rule.$push(stringify!($json).as_bytes(), $emit)
    };
}

/// What turns a row's `Debug` text into its short form, in order.
static REWRITES: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"^(?:Output|(\w+)\(\w+) \{ (.*) \}\)?$", "$1 $2"),
        (r"\w+: ", ""),
        (r"Timestamptz\((?:(\d+)000000|(0))\)", "@$1$2"),
        (r#"Number\("([^"]*)"\)"#, "$1"),
        (r"(?:Bool|Int|Float|Finite|Text)\(([^()]*)\)", "$1"),
        (r"Some\((.*?)\)(,|$)", "$1$2"),
        (r"\bNone\b", "null"),
        (r#"^ |""#, ""),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("a valid pattern"), replacement))
});

pub fn show(row: impl Debug) -> String {
    REWRITES.iter().fold(format!("{row:?}"), |text, (pattern, replacement)| {
        pattern.replace_all(&text, *replacement).into_owned()
    })
}

pub fn reasons(result: Result<(), Rejects>) -> impl Iterator<Item = String> {
    let problems = result.err().into_iter().flat_map(|rejects| rejects.0);
    problems.map(|problem| format!("!{}", problem.reason.name()))
}
