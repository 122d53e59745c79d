//! The `case!` macro, and the short form in which it compares rows.

use std::fmt::Debug;
use std::sync::LazyLock;

use regex_lite::Regex;
use rulec::Rejects;

/// A test of one rule file, by [`steps!`].
macro_rules! case {
    ($name:ident: $sql:literal $($steps:tt)+) => {
        mod $name {
            rulec::rule!($sql);

            #[test]
            fn holds() {
                steps!(Rule::new(), $($steps)+);
            }
        }
    };
}

/// A test of one rule file, and then of another that restores its state and `loses` some parts of it.
macro_rules! edit {
    ($name:ident: $old:literal { $($before:tt)* } $new:literal loses [$($lost:literal),*] { $($after:tt)* }) => {
        mod $name {
            mod old {
                rulec::rule!($old);
            }

            mod new {
                rulec::rule!($new);
            }

            #[test]
            fn holds() -> Result<(), rulec::RestoreError> {
                let saved = steps!(old::Rule::new(), $($before)*).save();
                let (rule, lost): (_, &[&str]) = (new::Rule::restore(&saved)?, &[$($lost),*]);
                assert_eq!(rule.not_restored(), lost);
                steps!(rule, $($after)*);
                Ok(())
            }
        }
    };
}

/// Takes a `Rule` through steps, and gives it back. Each calls a method, and lists what that call emits.
///
/// A step is a `push…_json` method with JSON, `tick(seconds since 1970)`, `start()`, `finish()`, or
/// `rows(read_…)`, which sorts them. A row is its values, with an instant as `@seconds`. After the
/// rows come the call's rejects, as `!reason`.
macro_rules! steps {
    ($rule:expr, $($method:ident $argument:tt => [$($row:literal),* $(,)?];)*) => {{
        #[allow(unused_mut)]
        let mut rule = $rule;
        $(
            let mut rows = Vec::new();
            let result = step!(rule.$method $argument, |row| rows.push(crate::case::show(row)));
            if stringify!($method) == "rows" {
                rows.sort();
            }
            rows.extend(crate::case::reasons(result));
            let expected: &[&str] = &[$($row),*];
            assert_eq!(rows, expected, "{}", stringify!($method $argument));
        )*
        rule
    }};
}

macro_rules! step {
    ($rule:ident.$method:ident(), $emit:expr) => {
        $rule.$method($emit)
    };
    ($rule:ident.rows($read:ident), $emit:expr) => {{
        $rule.$read($emit);
        Ok(())
    }};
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
        (r"^(?:(\w+)\(\w+|\w+) \{ (.*) \}\)?$", "$1 $2"),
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
