//! Seeded random rules: what typechecks must compile, and give what Postgres gives.
//!
//! Each test puts many rules in one build. Set `RULEC_TEST_SEEDS` to a number to make that many builds.
#![allow(clippy::unwrap_used)]

mod expressions;
mod grammar;
#[path = "../servers/postgres.rs"]
mod postgres;
mod queries;
mod streams;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

fn seeds() -> Range<u64> {
    0..std::env::var("RULEC_TEST_SEEDS").map_or(1, |count| count.parse().expect("a number"))
}

/// Builds and runs a rule file on inputs in JSON Lines, and gives its standard output.
/// The file is kept under `target`, for whoever has to look into a failure.
fn run(name: &str, sql: &str, inputs: &[(&str, &str)]) -> String {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = scratch.join("random").join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("rules.sql"), sql).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rulec"));
    command.args(["run", "rules.sql", "--quick"]).current_dir(&folder);
    for (input, events) in inputs {
        fs::write(folder.join(format!("{input}.jsonl")), events).unwrap();
        command.arg(format!("--input={input}={input}.jsonl"));
    }
    let output = command.env("RULEC_CACHE", scratch.join("rulec-cache")).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    std::assert_matches!(output.status.code(), Some(0 | 3), "{}: {errors}", folder.display());
    String::from_utf8(output.stdout).unwrap()
}

/// The lines of an output that are JSON objects.
fn events(output: &str) -> Vec<Value> {
    let lines = output.lines().filter(|line| line.starts_with('{'));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}
