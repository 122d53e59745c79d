//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, FromArgMatches, Parser, ValueHint};
use rulec_compiler::{DIALECTS, Options, Program};
use rulec_runtime::shell::run_args;

use crate::failure::{Failure, Result};
use crate::infer::Infer;
use crate::init::Init;
use crate::test::Test;
use crate::toolchain::Platform;
use crate::{report, rule_file};

/// Compiles streaming SQL rules for IoT alerts to small native binaries
#[derive(Parser)]
#[command(name = "rulec", version)]
pub enum Command {
    /// Typecheck a rule file
    Check(Rules),
    /// Compile a rule file to a binary
    Build {
        #[command(flatten)]
        rules: Rules,
        /// Where to write the binary [default: the rule file's name, without its extension]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
        #[command(flatten)]
        platform: Platform,
    },
    /// Build a rule file, unless its binary is cached, and run it
    Run {
        #[command(flatten)]
        rules: Rules,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Show the plan, the output columns and what bounds each state
    Explain(Rules),
    /// Print the generated Rust
    Emit {
        #[command(flatten)]
        rules: Rules,
        /// Write a cargo project that builds on its own instead
        #[arg(long = "crate", value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: Option<PathBuf>,
    },
    /// Replay the tests beside rule files, and compare their results with the expected ones
    Test(Test),
    /// Print the declaration of a stream, from a sample of its events
    Infer(Infer),
    /// Write a starter project: rules, a sample, a test and a systemd unit
    Init(Init),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

/// A rule file, and how to compile it.
#[derive(Args)]
pub struct Rules {
    /// The rule file
    #[arg(id = "rule-file", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    #[command(flatten)]
    pub meaning: Meaning,
    /// Build sooner, at the price of a slower binary
    #[arg(long)]
    pub quick: bool,
}

/// The flags that change what rules mean.
#[derive(Args, Clone)]
pub struct Meaning {
    /// Give the rules the meaning that they have on this system
    #[arg(long, value_parser = PossibleValuesParser::new(DIALECTS), ignore_case = true)]
    dialect: Option<String>,
    /// The event time of streams that name none, as a dotted path
    #[arg(long, value_name = "FIELD")]
    event_time: Option<String>,
    /// How late an event may be, such as 5s or 2m
    #[arg(long, value_name = "DURATION")]
    lateness: Option<String>,
}

impl Meaning {
    /// The flags that were given, each behind a space.
    fn flags(&self) -> String {
        let Self { dialect, event_time, lateness } = self;
        [("dialect", dialect), ("event-time", event_time), ("lateness", lateness)]
            .iter()
            .filter_map(|(flag, value)| Some(format!(" --{flag} {}", value.as_ref()?)))
            .collect()
    }
}

impl Rules {
    /// Compiles the file, and shows its errors and warnings.
    pub fn compile(&self) -> Result<Program> {
        let (source, digest) = rule_file::read_with_digest(&self.file)?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let Meaning { dialect, event_time, lateness } = self.meaning.clone();
        let options =
            Options { dialect: dialect.as_deref().map(str::to_lowercase), event_time, lateness };
        match rulec_compiler::compile(&name, &source, &options) {
            Ok(program) => {
                report::show(&self.file, &source, program.warnings());
                let (flags, rulec) = (self.meaning.flags(), env!("CARGO_PKG_VERSION"));
                Ok(program.with_version(format!("sha256:{digest}{flags} (rulec {rulec})")))
            }
            Err(diagnostics) => {
                report::show(&self.file, &source, &diagnostics);
                Err(Failure::usage(format!("could not compile {}", self.file.display())))
            }
        }
    }

    /// The file's name without its extension, which also names the binary.
    pub fn stem(&self) -> &Path {
        Path::new(self.file.file_stem().unwrap_or_default())
    }
}

/// The flags that belong to the generated binary, in the order in which they were given.
pub struct RunFlags(pub Vec<OsString>);

impl Args for RunFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.next_help_heading("Run flags").args(run_args())
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RunFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Vec::new();
        for arg in run_args() {
            let id = arg.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let positions = matches.indices_of(id).into_iter().flatten();
            for (position, value) in positions.zip(matches.get_raw(id).into_iter().flatten()) {
                let mut flag = OsString::from(format!("--{}", arg.get_long().unwrap_or(id)));
                if arg.get_action().takes_values() {
                    // Joined, a value that starts with a dash stays a value.
                    flag.push("=");
                    flag.push(value);
                }
                flags.push((position, flag));
            }
        }
        flags.sort();
        Ok(Self(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_flags_keep_their_order_and_leave_compile_flags_behind() {
        let line = "rulec run --input b=2.csv a.sql --output=-x.csv --quick --input a=1.csv";
        let Command::Run { flags, .. } = Command::parse_from(line.split(' ')) else { panic!() };
        assert_eq!(flags.0, ["--input=b=2.csv", "--output=-x.csv", "--input=a=1.csv"]);
    }
}
