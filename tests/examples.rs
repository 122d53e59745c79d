//! Rules built by the command and run end to end.
#![allow(clippy::unwrap_used)]

mod common;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

/// Long enough for any machine, so that only an output that never comes fails a test.
const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn every_example_passes_its_tests() {
    for example in common::examples() {
        // The report, with any differences, joins that of this test.
        let status = common::rulec(&example, "test rules.sql").status().unwrap();
        assert!(status.success(), "{}", example.display());
    }
}

#[test]
fn a_quiet_pipe_still_closes_a_window_and_raises_a_silence() {
    let rules = "
        CREATE SOURCE s (k VARCHAR, t TIMESTAMPTZ, WATERMARK FOR t AS t - INTERVAL '0.2 seconds');
        SELECT count(*) AS n INTO counted FROM TUMBLE(s, t, INTERVAL '1 second') GROUP BY window_start;
        CREATE ALERT gone AS SELECT k FROM s PARTITION BY k RAISE WHEN SILENT FOR INTERVAL '2 seconds';
        SELECT k, state, at INTO silent FROM gone";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("quiet.sql"), rules).unwrap();
    common::succeeds(&mut common::rulec(folder.path(), "build quiet.sql --quick"));

    let mut run = std::process::Command::new(folder.path().join("quiet"));
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });

    writeln!(pipe, r#"{{"k": "a", "t": "2024-01-01T00:00:00.5Z"}}"#).unwrap();
    for expected in [
        r#"{"$output":"counted","n":1}"#,
        r#"{"$output":"silent","k":"a","state":"raised","at":"2024-01-01T00:00:02.500Z"}"#,
    ] {
        assert_eq!(lines.recv_timeout(PATIENCE).unwrap(), expected);
    }
    drop(pipe);
    assert!(child.wait().unwrap().success());
    assert_eq!(lines.recv().ok(), None);
}
