//! What a run takes from its process, gathered so that tests can supply their own.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use same_file::Handle;

use super::NewPipeline;
use crate::value::Micros;

/// The source of time.
pub trait Clock {
    /// The host's clock, since 1970.
    fn wall(&self) -> Micros;

    /// The time since some start, which never jumps.
    fn monotonic(&self) -> Duration;
}

/// The host's clocks, and when the run began.
struct SystemClock(Instant);

impl Clock for SystemClock {
    fn wall(&self) -> Micros {
        jiff::Timestamp::now().as_microsecond()
    }

    fn monotonic(&self) -> Duration {
        self.0.elapsed()
    }
}

/// Reads a variable of the environment.
pub type Environment = Box<dyn Fn(&str) -> Option<String>>;

/// The arguments, standard streams and clock of a run.
pub struct Host {
    /// The program's name and its arguments.
    pub args: Vec<OsString>,
    /// Its environment.
    pub environment: Environment,
    /// Standard input.
    pub stdin: Box<dyn Read + Send>,
    /// The regular file behind standard input. With none it is live.
    pub stdin_file: Option<Handle>,
    /// Standard output.
    pub stdout: Box<dyn Write>,
    /// The regular file behind standard output, if any.
    pub stdout_file: Option<Handle>,
    /// Standard error.
    pub stderr: Box<dyn Write>,
    /// Whether a person watches standard error.
    pub is_terminal: bool,
    /// The time.
    pub clock: Box<dyn Clock>,
    /// Makes more copies of the pipeline, for other threads.
    pub new_pipeline: Option<NewPipeline>,
}

impl Host {
    /// This process.
    pub fn process() -> Self {
        let regular = |handle: io::Result<Handle>| {
            handle
                .ok()
                .filter(|handle| handle.as_file().metadata().is_ok_and(|about| about.is_file()))
        };
        Self {
            args: std::env::args_os().collect(),
            environment: Box::new(|name| std::env::var(name).ok()),
            stdin: Box::new(io::stdin()),
            stdin_file: regular(Handle::stdin()),
            stdout: Box::new(io::stdout()),
            stdout_file: regular(Handle::stdout()),
            stderr: Box::new(io::stderr()),
            is_terminal: io::stderr().is_terminal(),
            clock: Box::new(SystemClock(Instant::now())),
            new_pipeline: None,
        }
    }
}
