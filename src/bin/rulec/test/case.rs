//! One test: a folder of inputs, and of the results that they should give.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fs_err as fs;
use rulec_runtime::nearest_name;
use rulec_runtime::pipeline::InputKind;
use rulec_runtime::shell::Status;

use super::{diff, entries};
use crate::failure::{Failure, Result};
use crate::rule_file;

/// What standard output should be. `expected.NAME.EXTENSION` takes one output out of it.
const EXPECTED: &str = "expected.txt";
const EXPECTED_PREFIX: &str = "expected.";
/// What `--rejects` should be. Without it, there should be none.
const EXPECTED_REJECTS: &str = "expected-rejects.jsonl";
/// A file of this kind explains the test.
const NOTES_SUFFIX: &str = ".md";

/// The rules under test.
pub struct Subject<'a> {
    pub binary: &'a Path,
    pub inputs: Vec<(&'a str, InputKind)>,
    pub sinks: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Updated,
    Failed,
}

/// A test's folder, and the names of its files.
pub struct Case<'a> {
    folder: &'a Path,
    inputs: Vec<String>,
    /// Those that each expect one output.
    outputs: Vec<String>,
}

impl<'a> Case<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
        let (outputs, inputs) = (entries(folder)?.iter().map(name))
            .filter(|name| ![EXPECTED, EXPECTED_REJECTS].contains(&name.as_str()))
            .filter(|name| !name.ends_with(NOTES_SUFFIX) && !name.ends_with('~'))
            .partition(|name| name.starts_with(EXPECTED_PREFIX));
        Ok(Self { folder, inputs, outputs })
    }

    /// The verdict, and the differences and warnings to show with it.
    pub fn run(&self, subject: &Subject<'_>, update: bool) -> Result<(Verdict, String)> {
        let results = tempfile::tempdir()?;
        let warnings = self.replay(subject, results.path())?;
        let mut differences = String::new();
        let names = self.outputs.iter().map(String::as_str);
        for name in [EXPECTED].into_iter().chain(names).chain([EXPECTED_REJECTS]) {
            let (file, actual) = (self.folder.join(name), results.path().join(name));
            let expected = file.exists().then(|| rule_file::read(&file)).transpose()?;
            let result = rule_file::read(&actual)?;
            // Silence has to be stated, or a test that was never recorded would pass.
            let is_unrecorded = name == EXPECTED && expected.is_none();
            let expected = expected.unwrap_or_default();
            if is_unrecorded || !diff::is_same(&expected, &result) {
                let heading = if is_unrecorded && !update { " does not exist" } else { "" };
                differences += &format!("{name}{heading}:\n{}", diff::draw(&expected, &result));
                if update {
                    fs::write(&file, fs::read(&actual)?)?;
                }
            }
        }
        Ok(match (differences.is_empty(), update) {
            (true, _) => (Verdict::Passed, warnings),
            (false, true) => (Verdict::Updated, differences + &warnings),
            (false, false) => {
                let help = "help: if these results are right, accept them with `--update`";
                (Verdict::Failed, differences + &warnings + help)
            }
        })
    }

    /// Writes each result to `results`, under the name of the file that expects it, and returns
    /// the warnings.
    fn replay(&self, subject: &Subject<'_>, results: &Path) -> Result<String> {
        let results = std::path::absolute(results)?;
        let mut command = Command::new(std::path::absolute(subject.binary)?);
        command.args(self.input_flags(&subject.inputs, &results)?);
        let mut sinks = subject.sinks.clone();
        for file in &self.outputs {
            let Some((output, _)) = file[EXPECTED_PREFIX.len()..].rsplit_once('.') else {
                return Err(Failure::usage(format!("{file} names no output"))
                    .help(format!("call it {EXPECTED}, or expected.OUTPUT.jsonl for one output")));
            };
            command.arg(route("output", output, results.join(file)));
            sinks.retain(|sink| sink.to_lowercase() != output.to_lowercase());
        }
        // Rules that read no stream would otherwise deliver.
        command.args(sinks.iter().map(|sink| route("output", sink, "-")));
        let run = command
            .arg("--rejects")
            .arg(results.join(EXPECTED_REJECTS))
            // Rejects name their file, which must not depend on where the test was started.
            .current_dir(self.folder)
            .stdin(Stdio::null())
            .stdout(std::fs::File::create(results.join(EXPECTED))?)
            .output()?;
        let stderr = String::from_utf8_lossy(&run.stderr);
        if ![Status::Done, Status::Rejects].iter().any(|it| run.status.code() == Some(*it as i32)) {
            return Err(Failure::build(format!("{stderr}the rules stopped with {}", run.status)));
        }
        Ok(stderr.split_inclusive('\n').filter(|line| line.starts_with("warning: ")).collect())
    }

    /// Gives every input a file, if only an empty one, so that no test opens a connector.
    fn input_flags(&self, inputs: &[(&str, InputKind)], scratch: &Path) -> Result<Vec<OsString>> {
        let names = || inputs.iter().map(|(name, _)| *name);
        let mut routes = Vec::new();
        for file in &self.inputs {
            let input = owner(file, names()).ok_or_else(|| stray(file, names()))?;
            routes.push((input, PathBuf::from(file)));
        }
        let empty = scratch.join("empty.jsonl");
        fs::write(&empty, "")?;
        for &(name, kind) in inputs {
            if routes.iter().any(|(input, _)| *input == name) {
                continue;
            }
            if kind == InputKind::Reference || kind == InputKind::Stream && self.inputs.is_empty() {
                return Err(Failure::usage(format!("`{name}` has no input"))
                    .help(format!("add {name}.jsonl or {name}.csv, which may be empty")));
            }
            routes.push((name, empty.clone()));
        }
        Ok(routes.into_iter().map(|(input, path)| route("input", input, path)).collect())
    }
}

/// The input that a file is named after, in any letter case. The longest and most exact name wins.
fn owner<'a>(file: &str, inputs: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let owns = |input: &&str| file.to_lowercase().starts_with(&(input.to_lowercase() + "."));
    inputs.filter(owns).max_by_key(|input| (input.len(), file.starts_with(input)))
}

fn stray<'a>(file: &str, inputs: impl Iterator<Item = &'a str> + Clone) -> Failure {
    let stem = file.split('.').next().unwrap_or_default();
    let help = match nearest_name(stem, inputs.clone()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the inputs are: {}", inputs.collect::<Vec<_>>().join(", ")),
    };
    Failure::usage(format!("{file} is named after no stream or table")).help(help)
}

fn route(flag: &str, name: &str, path: impl AsRef<OsStr>) -> OsString {
    let mut route = OsString::from(format!("--{flag}={name}="));
    route.push(path);
    route
}
