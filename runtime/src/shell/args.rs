//! The run flags, which are the same on `rulec run` and on a generated binary.

use clap::{Arg, ArgAction, ValueHint, value_parser};

const FORMATS: [&str; 4] = ["jsonl", "json", "csv", "tsv"];

/// The run flags. Each takes a value, and its id is its long name.
pub fn run_args() -> Vec<Arg> {
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    let path = |name, help| {
        flag(name, help)
            .value_parser(value_parser!(std::ffi::OsString))
            .value_hint(ValueHint::FilePath)
    };
    let route = |name, help| path(name, help).value_name("[NAME=]PATH").action(ArgAction::Append);
    let format =
        |name, help| flag(name, help).value_name("FORMAT").value_parser(FORMATS).ignore_case(true);
    vec![
        route("input", "Read a stream or table from a file; `-` is standard input"),
        route("output", "Write a rule, view or query to a file; `-` is standard output"),
        format("input-format", "The format of every input, whatever its extension"),
        format("output-format", "The format of every output, whatever its extension"),
        path("rejects", "Write each rejected event, with its reason, to this file")
            .value_name("PATH"),
    ]
}
