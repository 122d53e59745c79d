//! Why the command stopped, and the exit status that says so.

use std::io;
use std::process::ExitCode;

use crate::progress;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    pub message: String,
}

impl Failure {
    /// The rules may be right, but they could not be built or started.
    pub fn build(message: impl ToString) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// The rule file or the arguments are wrong.
    pub fn usage(message: impl ToString) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    /// Adds what to do about it.
    pub fn help(self, help: impl AsRef<str>) -> Self {
        Self { message: format!("{}\nhelp: {}", self.message.trim_end(), help.as_ref()), ..self }
    }

    pub fn report(self) -> ExitCode {
        let heading = console::style("error:").red().bold().for_stderr();
        progress::say(format_args!("{heading} {}", self.message.trim_end()));
        ExitCode::from(self.status)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::build(error)
    }
}
