//! Runs rules as a binary, on files or a real pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

use crate::common::{rulec, succeeds};
use crate::row::{Event, Row};

/// A folder with a built rule file, `rules`.
pub struct Binary(TempDir);

impl Binary {
    pub fn build(name: &str, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = format!("{}/tests/time/rules/{name}.sql", env!("CARGO_MANIFEST_DIR"));
        succeeds(rulec(folder.path(), "build --quick -o rules").arg(file).args(flags));
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.0.path().join("rules"));
        command.current_dir(&self.0);
        command
    }

    /// The results of a file for each input. A reject fails the test.
    pub fn replay(&self, inputs: &[&str], events: &[Event]) -> Vec<Row> {
        let mut command = self.command();
        for (input, is_command) in inputs.iter().zip([false, true]) {
            let (file, own) = (format!("{input}.jsonl"), |e: &&Event| e.is_command == is_command);
            let lines: String = events.iter().filter(own).map(Event::line).collect();
            fs::write(self.0.path().join(&file), lines).unwrap();
            command.args(["--input", &format!("{input}={file}")]);
        }
        succeeds(&mut command).0.lines().map(Row::from_json).collect()
    }
}

#[test]
fn a_pipe_that_goes_quiet_closes_its_window_and_raises_the_silence() {
    /// Only turns a hang into a failure.
    const PATIENCE: Duration = Duration::from_secs(120);
    let binary = Binary::build("pipe", &[]);
    let mut child = binary.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    let events = [100, 200].map(|time| Event::reading("a", time, 1.0).line()).concat();
    input.write_all(events.as_bytes()).unwrap();
    let expected = [
        r#"{"$output":"offline","k":"a","alert":"offline","state":"raised","at":"2023-11-14T22:00:01.200Z","since":"2023-11-14T22:00:00.200Z"}"#,
        r#"{"$output":"seconds","k":"a","window_end":"2023-11-14T22:00:01Z","n":2}"#,
    ];
    for expected in expected {
        let line = lines.recv_timeout(PATIENCE).unwrap();
        assert_eq!(Row::from_json(&line), Row::from_json(expected));
    }
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(lines.recv().ok(), None);
}

#[cfg(unix)]
#[test]
fn a_saved_row_gets_its_frame_under_any_limit() {
    let binary = Binary::build("two_limits", &[]);
    let start = || {
        let mut command = binary.command();
        command
            .args(["--state", "state"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut first = start();
    first
        .stdin
        .as_mut()
        .unwrap()
        .write_all(Event::reading("a", 0, 60.0).line().as_bytes())
        .unwrap();
    let mut output = BufReader::new(first.stdout.take().unwrap()).lines();
    assert!(output.next().unwrap().unwrap().contains("seen"));
    succeeds(Command::new("sh").args(["-c", &format!("kill -TERM {}", first.id())]));
    assert!(output.next().is_none() && first.wait().unwrap().success());

    let rest = String::from_utf8(start().wait_with_output().unwrap().stdout).unwrap();
    assert!(
        rest.lines().count() == 1 && rest.contains(r#""$output":"warning","low":60"#),
        "{rest}"
    );
}
