//! The key that `--group` would split each plan in `partitions/` by. Review changes with `cargo insta review`.
#![allow(clippy::unwrap_used)]

use std::fs;

use rulec_compiler::{Options, compile};

fn verdict(source: &str) -> String {
    let plan = match compile("rules.sql", source, &Options::default()) {
        Ok(program) => program.explain(),
        Err(errors) => format!("{}", errors[0]),
    };
    plan.lines().last().unwrap().to_owned()
}

/// Each paragraph of a file is compiled alone, after the first, which holds the declarations.
#[test]
fn keys() {
    insta::glob!("partitions/*.sql", |path| {
        let text = fs::read_to_string(path).unwrap();
        let (declarations, cases) = text.trim_end().split_once("\n\n").unwrap();
        let judge = |case| format!("{case}\n    {}\n", verdict(&format!("{declarations}\n{case}")));
        insta::assert_snapshot!(cases.split("\n\n").map(judge).collect::<Vec<_>>().join("\n"));
    });
}
