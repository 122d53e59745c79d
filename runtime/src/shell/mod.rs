//! The `main` of a generated binary: arguments, files, the event loop, results and rejects.
//!
//! Nothing here is generic, so it is compiled once for all rule files. A run checks its arguments
//! in full before it creates a file or reads an event.

mod args;
mod driver;
mod durable;
mod feed;
mod follow;
mod host;
mod links;
mod live;
mod output;
mod replay;
mod report;
mod serve;
mod service;
mod setup;
mod signals;
mod sink;
mod sources;
mod stopwatch;
mod targets;

use std::io::Write;
use std::process::ExitCode;

use args::Args;
pub use args::run_args;
pub use host::{Clock, Host};
pub use output::Outputs;
use report::Report;
use sink::Sink;

use crate::pipeline::{Manifest, Pipeline};

/// How a run ended. The number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Every row was processed, the reader of the results wanted no more, or a signal said to stop.
    Done = 0,
    /// An input could not be read, or an output written.
    Failed = 1,
    /// The arguments are wrong. Nothing ran.
    Refused = 2,
    /// The results are written, but some rows were rejected.
    Rejects = 3,
}

/// Why a run ends early, the least serious first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    /// SIGTERM or SIGINT.
    Signalled,
    /// The reader of an output has closed its pipe.
    Closed,
    Failed(String),
    Refused(String),
}

/// Runs a pipeline with this process's arguments and streams.
pub fn main(manifest: &Manifest, pipeline: &mut dyn Pipeline<Outputs>) -> ExitCode {
    ExitCode::from(run(manifest, pipeline, Host::process()) as u8)
}

/// Runs a pipeline on a host.
pub fn run(manifest: &Manifest, pipeline: &mut dyn Pipeline<Outputs>, mut host: Host) -> Status {
    let mut report = Report::new(std::mem::replace(&mut host.stderr, Box::new(std::io::sink())));
    let result = match Args::parse(manifest, &host.args) {
        Ok(args) => setup::drive(manifest, pipeline, &args, host, &mut report),
        Err(mistake) if mistake.use_stderr() => {
            report.write(&mistake.to_string());
            return Status::Refused;
        }
        Err(help) => print(help.to_string(), host.stdout),
    };
    let (status, error) = match result {
        Ok(()) if report.has_rejects() => (Status::Rejects, None),
        Ok(()) | Err(Stop::Signalled) => (Status::Done, None),
        Err(Stop::Closed) => {
            report.write("");
            return Status::Done;
        }
        Err(Stop::Failed(message)) => (Status::Failed, Some(message)),
        Err(Stop::Refused(message)) => (Status::Refused, Some(message)),
    };
    report.summarise();
    if let Some(message) = error {
        report.error(&message);
    }
    status
}

fn standard_output(writer: Box<dyn Write>) -> Sink {
    Sink::new(output::STANDARD_OUTPUT.into(), writer)
}

fn print(text: String, writer: Box<dyn Write>) -> Result<(), Stop> {
    let mut stdout = standard_output(writer);
    stdout.buffer = text.into_bytes();
    stdout.flush();
    stdout.stop().map_or(Ok(()), Err)
}
