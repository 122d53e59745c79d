//! What the compiler writes: code and plans. Review changes with `cargo insta review`.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use rulec_compiler::{Options, Program, compile};

fn program(path: &Path) -> Program {
    compile("rules.sql", &fs::read_to_string(path).unwrap(), &Options::default()).unwrap()
}

#[test]
fn code() {
    insta::glob!("rules/{crossing,tumble}.sql", |path| {
        insta::assert_snapshot!(program(path).main_rs());
    });
}

#[test]
fn plan() {
    insta::glob!("rules/*.sql", |path| insta::assert_snapshot!(program(path).explain()));
}
