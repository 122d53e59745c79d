//! The `rulec` command: it does the I/O that the compiler leaves out.
//!
//! A [`rule_file`] is compiled to a program, or to a [`report`] of what is wrong. The program becomes
//! a cargo [`project`], and [`build`] finds its binary in the [`cache`] or has [`cargo`] make it.
//! [`test`](mod@test), [`infer`] and [`init`] are the author's tools.

mod arguments;
mod build;
mod cache;
mod cargo;
mod failure;
mod infer;
mod init;
mod progress;
mod project;
mod report;
mod rule_file;
mod test;
mod toolchain;
mod transcript;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use clap::{CommandFactory, Parser};

use arguments::{Command, Rules};
use failure::{Failure, Result};
use project::Project;
use toolchain::Platform;

fn main() -> ExitCode {
    execute(Command::parse()).unwrap_or_else(Failure::report)
}

fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Check(rules) => drop(rules.compile()?),
        Command::Build { rules, output, platform } => build(&rules, output, &platform)?,
        Command::Run { rules, flags } => return run(&rules, &flags.0),
        Command::Explain(rules) => print(rules.compile()?.explain().as_bytes())?,
        Command::Emit { rules, folder: None } => print(rules.compile()?.main_rs().as_bytes())?,
        Command::Emit { rules, folder: Some(folder) } => project(&rules)?.emit(&folder)?,
        Command::Test(test) => return test.run(),
        Command::Infer(infer) => return infer.run(),
        Command::Init(init) => init.run()?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "rulec", &mut script);
            print(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn project(rules: &Rules) -> Result<Project> {
    let program = rules.compile()?;
    Ok(Project::new(program.main_rs(), &program.runtime_features(), rules.quick))
}

fn build(rules: &Rules, output: Option<PathBuf>, platform: &Platform) -> Result<()> {
    let project = project(rules)?;
    let output = output.unwrap_or_else(|| platform.executable(rules.stem()));
    let destination = build::Destination::new(&output, &rules.file)?;
    destination.install(&build::binary(&project, platform)?)?;
    progress::say(format_args!("built {}", output.display()));
    Ok(())
}

fn run(rules: &Rules, flags: &[OsString]) -> Result<ExitCode> {
    let binary = build::binary(&project(rules)?, &Platform::default())?;
    let mut command = process::Command::new(binary.path());
    hand_over(command.args(flags), rules.stem())
        .map_err(|error| Failure::build(format!("cannot run {}: {error}", binary.path().display())))
}

/// Becomes the binary, so that signals, standard input and the exit status are its own.
#[cfg(unix)]
fn hand_over(command: &mut process::Command, name: &Path) -> io::Result<ExitCode> {
    use std::os::unix::process::CommandExt;
    Err(command.arg0(name).exec())
}

#[cfg(not(unix))]
fn hand_over(command: &mut process::Command, _name: &Path) -> io::Result<ExitCode> {
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

/// Writes to standard output. A reader that leaves early, as `head` does, is no failure.
fn print(text: &[u8]) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::build(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
