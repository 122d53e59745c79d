//! The `main` of a generated binary: arguments, files, the event loop, results and rejects.
//!
//! Nothing here is generic, so it is compiled once for all rule files. A run checks its arguments
//! in full before it creates a file or reads an event.

mod args;
mod driver;
mod feed;
mod host;
mod live;
mod output;
mod report;
mod sink;
mod sources;
mod stopwatch;
mod targets;

use std::io::Write;
use std::process::ExitCode;

use args::Args;
pub use args::run_args;
use driver::Driver;
pub use host::{Clock, Host};
use jiff::tz::TimeZone;
pub use output::Outputs;
use report::Report;
use sink::Sink;
use stopwatch::Stopwatch;

use crate::Context;
use crate::pipeline::{Manifest, Pipeline};
use crate::value::zone_named;

/// How a run ended. The number is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Every row was processed, or the reader of the results wanted no more.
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
        Ok(args) => drive(manifest, pipeline, &args, host, &mut report),
        Err(mistake) if mistake.use_stderr() => {
            report.write(&mistake.to_string());
            return Status::Refused;
        }
        Err(help) => {
            let mut stdout = standard_output(host.stdout);
            stdout.buffer = help.to_string().into_bytes();
            stdout.flush();
            stdout.stop().map_or(Ok(()), Err)
        }
    };
    let (status, error) = match result {
        Ok(()) if report.has_rejects() => (Status::Rejects, None),
        Ok(()) => (Status::Done, None),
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
    Sink::new("standard output".into(), writer)
}

fn drive(
    manifest: &Manifest,
    pipeline: &mut dyn Pipeline<Outputs>,
    args: &Args,
    host: Host,
    report: &mut Report,
) -> Result<(), Stop> {
    let zone = manifest.zone.map_or(Ok(TimeZone::UTC), |name| {
        zone_named(name).ok_or_else(|| Stop::Refused(format!("there is no time zone `{name}`")))
    })?;
    let (stdin_file, rejects) = (host.stdin_file.as_ref(), args.rejects.as_deref());
    let sources = sources::assign(manifest, args, stdin_file).map_err(Stop::Refused)?;
    let targets = targets::assign(manifest, args).map_err(Stop::Refused)?;
    targets::check_overlap(&targets, rejects, &sources, stdin_file, host.stdout_file)
        .map_err(Stop::Refused)?;

    let paths: Vec<_> =
        targets.iter().filter_map(|target| target.path.as_deref()).chain(rejects).collect();
    let mut sinks = targets::create(&paths).map_err(Stop::Refused)?;
    report.rejects_file = sinks.pop_if(|_| rejects.is_some());
    sinks.insert(0, standard_output(host.stdout));
    if let Some(view) = manifest.outputs.last()
        && targets.iter().all(|target| target.outputs.is_empty() && target.tables.is_empty())
    {
        report.warn(&format!(
            "nothing will be written, because these rules have only views; name one with `--output {}=-`",
            view.name
        ));
    }
    let driver = Driver {
        pipeline,
        cx: Context::new(zone.clone()).with_date_order(manifest.date_order),
        out: Outputs::new(manifest, &targets, sinks, zone),
        report,
        stopwatch: Stopwatch::new(host.clock),
        stdin: Some(host.stdin),
        is_terminal: host.is_terminal,
    };
    driver.run(manifest, sources)
}
