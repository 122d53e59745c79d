//! Runs a rule file through the `rulec` command.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

/// What `rulec` made of a script.
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, read as JSON Lines.
    pub fn lines(&self) -> impl Iterator<Item = Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap())
    }
}

/// Runs `rulec` on a script, beside a file `events.jsonl`, and checks the exit status.
#[track_caller]
pub fn rulec(status: i32, arguments: &str, script: &str, events: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rules.sql"), script).unwrap();
    fs::write(folder.path().join("events.jsonl"), events).unwrap();
    let output = crate::common::rulec(folder.path(), arguments.trim_end())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert_eq!(output.status.code(), Some(status), "{script}\n{stderr}");
    Outcome { stdout, stderr }
}

/// Builds a script and runs it with these flags.
#[track_caller]
pub fn run(status: i32, flags: &str, script: &str, events: &str) -> Outcome {
    rulec(status, &format!("run rules.sql --quick {flags}"), script, events)
}
