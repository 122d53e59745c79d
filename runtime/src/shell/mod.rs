//! The `main` of a generated binary: arguments, files, the event loop, results and rejects.
//!
//! Nothing here is generic, so it is compiled once for all rule files. A run checks its arguments
//! in full before it creates a file or reads an event.

mod args;
mod driver;
mod durable;
mod feed;
mod follow;
#[cfg(feature = "kafka")]
mod group;
mod host;
mod links;
mod live;
mod member;
mod output;
mod replay;
mod report;
mod serve;
mod service;
mod setup;
mod shards;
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

/// That of a process's first thread, so that rules which run there run on any other.
const STACK_BYTES: usize = 8 << 20;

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

/// Makes a pipeline that has not started.
pub type NewPipeline = fn() -> Box<dyn Pipeline<Outputs>>;

/// Runs a pipeline with this process's arguments and streams.
pub fn main(manifest: &'static Manifest, new_pipeline: NewPipeline) -> ExitCode {
    let host = Host { new_pipeline: Some(new_pipeline), ..Host::process() };
    let status = with_args(manifest, host, &mut |args, host, report| {
        #[cfg(feature = "kafka")]
        if let Some(name) = &args.group {
            return group::run(manifest, new_pipeline, name, args, &host, report);
        }
        run_alone(manifest, &mut *new_pipeline(), args, host, report)
    });
    ExitCode::from(status as u8)
}

/// Runs a pipeline on a host.
pub fn run(manifest: &Manifest, pipeline: &mut dyn Pipeline<Outputs>, host: Host) -> Status {
    with_args(manifest, host, &mut |args, host, report| {
        run_alone(manifest, pipeline, args, host, report)
    })
}

fn run_alone(
    manifest: &Manifest,
    pipeline: &mut dyn Pipeline<Outputs>,
    args: &Args,
    host: Host,
    report: &mut Report,
) -> Result<(), Stop> {
    if args.group.is_some() {
        let why = "`--group`: the streams must come from Kafka; forward them there with a second pipeline";
        return Err(Stop::Refused(why.into()));
    }
    setup::drive(manifest, pipeline, args, host, report, None)
}

/// What a run does with its arguments.
type Work<'a> = dyn FnMut(&Args, Host, &mut Report) -> Result<(), Stop> + 'a;

/// Reads the arguments, does the work, and reports how it ended.
fn with_args(manifest: &Manifest, mut host: Host, work: &mut Work<'_>) -> Status {
    let mut report = Report::new(std::mem::replace(&mut host.stderr, Box::new(std::io::sink())));
    let result = match Args::parse(manifest, &host.args) {
        Ok(args) => work(&args, host, &mut report),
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
