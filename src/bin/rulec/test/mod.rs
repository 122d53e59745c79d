//! `rulec test`: replays each [`case`] beside a rule file, and compares what comes out.

mod case;
mod diff;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueHint};
use console::style;
use walkdir::WalkDir;

use crate::arguments::{Meaning, Rules};
use crate::failure::{Failure, Result};
use crate::project::Project;
use crate::toolchain::Platform;
use crate::{build, print};
use case::{Case, Subject, Verdict};

/// The tests of `rules.sql` are in `rules.tests`.
const TESTS_EXTENSION: &str = "tests";
/// A test opens no connector, so it need not wait for their libraries to build.
const RUNTIME_FEATURES: &[&str] = &["shell"];

#[derive(Args)]
pub struct Test {
    /// Rule files, single tests, or folders to search for both
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Accept the results as the expected ones
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    meaning: Meaning,
}

/// A rule file, and the folders of the tests to run on it.
struct Suite {
    rule_file: PathBuf,
    cases: Vec<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    updated: usize,
    failed: usize,
}

impl Test {
    pub fn run(&self) -> Result<ExitCode> {
        let suites = self.paths.iter().map(|path| find(path)).collect::<Result<Vec<_>>>()?;
        let (mut tally, mut build_status) = (Tally::default(), None);
        for suite in suites.iter().flatten() {
            if let Err(failure) = self.run_suite(suite, &mut tally) {
                tally.failed += suite.cases.len();
                build_status = Some(failure.report());
            }
        }
        let Tally { passed, updated, failed } = tally;
        let updated = if self.update { format!(", {updated} updated") } else { String::new() };
        print(format!("\n{passed} passed{updated}, {failed} failed\n").as_bytes())?;
        Ok(build_status.unwrap_or(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
    }

    fn run_suite(&self, suite: &Suite, tally: &mut Tally) -> Result<()> {
        let rules =
            Rules { file: suite.rule_file.clone(), meaning: self.meaning.clone(), quick: true };
        let program = rules.compile()?;
        let project = Project::new(program.main_rs(), RUNTIME_FEATURES, rules.quick);
        let binary = build::binary(&project, &Platform::default())?;
        let subject =
            Subject { binary: binary.path(), inputs: program.inputs(), sinks: program.sinks() };
        for folder in &suite.cases {
            let outcome = Case::open(folder).and_then(|case| case.run(&subject, self.update));
            let (verdict, details) =
                outcome.unwrap_or_else(|failure| (Verdict::Failed, failure.message));
            let (count, word) = match verdict {
                Verdict::Passed => (&mut tally.passed, style("ok     ").green()),
                Verdict::Updated => (&mut tally.updated, style("updated").yellow()),
                Verdict::Failed => (&mut tally.failed, style("FAILED ").red().bold()),
            };
            *count += 1;
            let details: String = details.lines().map(|line| format!("    {line}\n")).collect();
            print(format!("{word} {}\n{details}", folder.display()).as_bytes())?;
        }
        Ok(())
    }
}

/// The tests that a path stands for. To find none is a mistake, or CI would pass on a typo.
fn find(path: &Path) -> Result<Vec<Suite>> {
    let about = fs_err::metadata(path).map_err(Failure::usage)?;
    let suites = match path.parent().filter(|parent| is_tests_folder(parent)) {
        _ if about.is_file() => {
            vec![Suite {
                rule_file: path.into(),
                cases: cases(&path.with_extension(TESTS_EXTENSION))?,
            }]
        }
        Some(tests) => vec![Suite { rule_file: rule_file(tests)?, cases: vec![path.into()] }],
        None => search(path)?,
    };
    if suites.is_empty() {
        return Err(no_tests(path, Path::new("rules.tests")));
    }
    Ok(suites)
}

fn search(folder: &Path) -> Result<Vec<Suite>> {
    let is_visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let mut suites = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(Failure::usage)?;
        let tests = entry.path().strip_prefix(".").unwrap_or(entry.path());
        if is_tests_folder(tests) {
            suites.push(Suite { rule_file: rule_file(tests)?, cases: cases(tests)? });
        }
    }
    Ok(suites)
}

fn is_tests_folder(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == TESTS_EXTENSION) && path.is_dir()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn rule_file(tests: &Path) -> Result<PathBuf> {
    let [usual, capitals] = ["sql", "SQL"].map(|extension| tests.with_extension(extension));
    [&usual, &capitals].into_iter().find(|file| file.is_file()).cloned().ok_or_else(|| {
        Failure::usage(format!("{} tests {}, which is missing", tests.display(), usual.display()))
    })
}

fn cases(tests: &Path) -> Result<Vec<PathBuf>> {
    let mut cases = if tests.is_dir() { entries(tests)? } else { Vec::new() };
    cases.retain(|path| path.is_dir());
    if cases.is_empty() { Err(no_tests(tests, tests)) } else { Ok(cases) }
}

/// What a folder visibly holds, by name.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| !is_hidden(path));
    paths.sort();
    Ok(paths)
}

fn no_tests(place: &Path, tests: &Path) -> Failure {
    let example = tests.join("my_test").join("STREAM.jsonl");
    Failure::usage(format!("there are no tests in {}", place.display())).help(format!(
        "put some events in {}, and record their results with `rulec test --update`",
        example.display()
    ))
}
