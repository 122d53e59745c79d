//! What the command says on standard error while it works.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line. Unlike `eprintln!`, it does not panic when nobody listens.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// The progress of building the runtime. It shows nothing until the first step.
#[derive(Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn step(&mut self, step: &str) {
        self.0.get_or_insert_with(Self::start).set_message(step.to_owned());
    }

    fn start() -> ProgressBar {
        say("building the rulec runtime, which later builds will reuse");
        // indicatif draws only on a terminal.
        let mut spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}") {
            spinner = spinner.with_style(style);
        }
        spinner.enable_steady_tick(Duration::from_millis(100));
        spinner
    }
}
