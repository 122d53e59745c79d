//! The run flags, which are the same on `rulec run` and on a generated binary.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use clap::{Arg, ArgAction, Command, ValueHint, value_parser};

use crate::nearest_name;
use crate::pipeline::{InputKind, Manifest, OutputKind};

const FORMATS: [&str; 4] = ["jsonl", "json", "csv", "tsv"];

/// The path that stands for standard input or output.
pub(super) const STANDARD_STREAM: &str = "-";

/// The run flags. Each one's id is its long name.
pub fn run_args() -> Vec<Arg> {
    let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    let path = |name, help| {
        flag(name, help).value_parser(value_parser!(OsString)).value_hint(ValueHint::FilePath)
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
        flag("threads", "Read large files with this many threads [default: one for each core]")
            .value_name("N")
            .value_parser(value_parser!(u16).range(1..=1024)),
        path(
            "state",
            "Keep state in this folder [default with a connector or --serve: systemd's, or RULES.state]",
        )
        .value_name("DIR"),
        flag("serve", "Serve a page, the views, the tables and metrics on a port or HOST:PORT")
            .value_name("ADDR"),
        flag(
            "group",
            "Share the Kafka partitions with the other nodes that have this name and --state",
        )
        .value_name("NAME")
        .conflicts_with_all(["check-state", "deliver"]),
        flag("check-state", "List what these rules would keep of the state, and change nothing")
            .action(ArgAction::SetTrue),
        flag("deliver", "Use the real sinks and state although --input replaces a source")
            .action(ArgAction::SetTrue),
        flag("backlog-limit", "Stall the input when this much waits for one sink")
            .value_name("MIB")
            .value_parser(value_parser!(u32).range(1..))
            .default_value("1024"),
    ]
}

/// How a file is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileFormat {
    JsonLines,
    Json,
    /// With this separator.
    Csv(u8),
}

impl FileFormat {
    fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv(b',')),
            "tsv" => Some(Self::Csv(b'\t')),
            _ => None,
        }
    }

    /// The format that a path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}

/// Whether a path's extension says that it is compressed.
pub(super) fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// The run flags as given.
#[derive(Clone)]
pub(super) struct Args {
    pub inputs: Vec<OsString>,
    pub outputs: Vec<OsString>,
    pub input_format: Option<FileFormat>,
    pub output_format: Option<FileFormat>,
    pub rejects: Option<PathBuf>,
    pub threads: usize,
    pub state: Option<PathBuf>,
    pub serve: Option<String>,
    pub group: Option<String>,
    pub check_state: bool,
    pub deliver: bool,
    /// In bytes.
    pub backlog_limit: usize,
}

impl Args {
    pub fn parse(manifest: &Manifest, args: &[OsString]) -> Result<Self, clap::Error> {
        let matches = Command::new(manifest.name)
            .about(format!("Runs the rules of {}", manifest.name))
            .version(manifest.version)
            .args(run_args())
            .after_help(describe(manifest))
            .try_get_matches_from(args)?;
        let all = |id| matches.get_many::<OsString>(id).into_iter().flatten().cloned().collect();
        let format = |id| FileFormat::named(matches.get_one::<String>(id)?);
        Ok(Self {
            inputs: all("input"),
            outputs: all("output"),
            input_format: format("input-format"),
            output_format: format("output-format"),
            rejects: matches.get_one::<OsString>("rejects").map(PathBuf::from),
            threads: matches.get_one::<u16>("threads").map_or_else(
                || available_parallelism().map_or(1, usize::from),
                |count| usize::from(*count),
            ),
            state: matches.get_one::<OsString>("state").map(PathBuf::from),
            serve: matches.get_one::<String>("serve").cloned(),
            group: matches.get_one::<String>("group").cloned(),
            check_state: matches.get_flag("check-state"),
            deliver: matches.get_flag("deliver"),
            backlog_limit: matches
                .get_one::<u32>("backlog-limit")
                .map_or(0, |mib| (*mib as usize).saturating_mul(1 << 20)),
        })
    }
}

/// The inputs and outputs, for `--help`.
fn describe(manifest: &Manifest) -> String {
    let inputs = manifest.inputs.iter().map(|input| match input.kind {
        InputKind::Stream => (input.name, "stream"),
        InputKind::Reference => (input.name, "table"),
        InputKind::Optional => (input.name, "optional"),
    });
    let outputs = manifest.outputs.iter().map(|output| match output.kind {
        OutputKind::Rule => (output.name, "rule"),
        OutputKind::View => (output.name, "view, written only if --output names it"),
        OutputKind::Query => (output.name, "query"),
    });
    let section = |title: &str, entries: Vec<(&str, &str)>| {
        let width = entries.iter().map(|(name, _)| name.chars().count()).max()?;
        let lines = entries.iter().map(|(name, kind)| format!("\n  {name:width$}  {kind}"));
        Some(format!("{title}:{}", lines.collect::<String>()))
    };
    let sections = [section("Inputs", inputs.collect()), section("Outputs", outputs.collect())];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// Splits `[NAME=]PATH`, and spells the name as `names`, the inputs or outputs, do.
pub(super) fn split_route<'a>(
    value: &OsStr,
    names: &[&'a str],
    noun: &str,
) -> Result<(Option<&'a str>, PathBuf), String> {
    let Some((name, path)) = value.to_str().and_then(|value| value.split_once('=')) else {
        return Ok((None, value.into()));
    };
    match find_name(name, names) {
        Some(_) if path.is_empty() => Err(format!("`--{noun} {name}=` needs a path after `=`")),
        Some(known) => Ok((Some(names[known]), path.into())),
        None if name.contains(std::path::is_separator) || Path::new(value).exists() => {
            Ok((None, value.into()))
        }
        None => Err(unknown(noun, name, names)),
    }
}

/// The place of a name in any letter case. An exact match wins, and then the last.
pub(super) fn find_name(name: &str, names: &[&str]) -> Option<usize> {
    let in_any_case = || names.iter().rposition(|own| own.to_lowercase() == name.to_lowercase());
    names.iter().rposition(|own| *own == name).or_else(in_any_case)
}

/// Says that none of `names` is this one.
pub(super) fn unknown(noun: &str, name: &str, names: &[&str]) -> String {
    let advice = match nearest_name(name, names.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if names.is_empty() => "these rules have none".to_owned(),
        None => format!("the {noun}s are {}", list(names)),
    };
    format!("there is no {noun} `{name}`; {advice}")
}

/// Names in backticks, each once.
pub(super) fn list(names: &[&str]) -> String {
    let distinct = names.iter().enumerate().filter(|(index, name)| !names[..*index].contains(name));
    distinct.map(|(_, name)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
