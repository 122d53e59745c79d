//! The state folder: crashes, edits, damage, dead sinks and a full disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use crate::harness::{Deployment, Process, fixture, free_port, skip, succeeds, without_repeats};
use crate::web::{post, send};

struct Plant {
    deployment: Deployment,
    port: u16,
}

impl Plant {
    /// With both its sinks working.
    fn new() -> Self {
        let plant = Self::without_archive();
        plant.mend_archive();
        plant
    }

    fn without_archive() -> Self {
        let port = free_port();
        Self { deployment: Deployment::new("plant").with("LISTEN", port), port }
    }

    fn mend_archive(&self) {
        fs::create_dir(self.path("archive")).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.deployment.folder.path().join(name)
    }

    /// A program in the plant's folder and environment.
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.deployment.folder).env("LISTEN", self.port.to_string());
        command
    }

    fn edited(&self) -> Command {
        let mut command = self.command(fixture("plant_edited"));
        command.args(["--state", "state"]);
        command
    }

    fn report(&self, device: &str, celsius: i32, day: u32) {
        post(self.port, "readings", &reading(device, celsius, day));
    }

    /// The devices in a sink's file, without repeats.
    fn delivered(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        let rows = without_repeats(text.lines().filter_map(|line| serde_json::from_str(line).ok()));
        rows.iter().map(|row| row["device"].as_str().unwrap().to_owned()).collect()
    }

    fn state_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path("state")).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    /// What a run that must not start says.
    fn refusal(&self) -> String {
        let output = self.deployment.command().output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }
}

fn reading(device: &str, celsius: i32, day: u32) -> String {
    format!(r#"{{"device":"{device}","celsius":{celsius},"ts":"2026-03-{day:02}T12:00:00Z"}}"#)
}

/// Each alert row as `alert device state`, without repeats.
fn transitions(rows: Vec<serde_json::Value>) -> Vec<String> {
    let rows = without_repeats(rows).into_iter().filter(|row| row["device"].is_string());
    let words = |row: serde_json::Value| {
        Some(
            [&row["alert"], &row["device"], &row["state"]]
                .map(|word| word.as_str())
                .into_iter()
                .collect::<Option<Vec<_>>>()?
                .join(" "),
        )
    };
    rows.filter_map(words).collect()
}

/// Raises both alerts, stops as told, and goes on under the edited rules.
fn edit_after(stop: impl FnOnce(&mut Process)) {
    let plant = Plant::new();
    let mut old = plant.deployment.start();
    plant.report("kiln", 105, 1);
    plant.report("freezer", -5, 1);
    old.prints(r#""alert":"cold""#);
    stop(&mut old);
    let rows = old.rows();
    drop(old);
    check_edited(&plant, rows);
}

fn check_edited(plant: &Plant, mut rows: Vec<serde_json::Value>) {
    let before = plant.state_files();
    let (plan, _) = succeeds(plant.edited().arg("--check-state"));
    for line in [
        "keep       the alert `hot`",
        "keep       the windows of `daily`",
        "set aside  the alert `cold`",
    ] {
        assert!(plan.contains(line), "{plan}");
    }
    assert_eq!(plant.state_files(), before);

    let new = Process::start(&mut plant.edited());
    new.logs("cannot use the alert `cold`");
    plant.report("kiln", 120, 1);
    plant.report("kiln", 20, 2);
    new.prints(r#""readings":3"#);
    new.prints(r#""celsius":20,"device":"kiln","alert":"hot","state":"cleared""#);
    rows.extend(new.rows());
    assert_eq!(
        transitions(rows),
        ["hot kiln raised", "cold freezer raised", "cold freezer cleared", "hot kiln cleared"]
    );
    new.expect("the journal", || {
        plant.delivered("journal.jsonl") == ["kiln", "freezer", "kiln", "kiln"]
    });
}

#[test]
fn an_edit_after_a_clean_stop_keeps_what_is_valid() {
    edit_after(|old| {
        assert!(old.terminate().success());
        assert!(!old.lines().concat().contains("daily"), "half a window came out");
    });
}

/// The new rules would not have raised `hot` for the events in the log.
#[test]
fn an_edit_after_a_crash_neither_repeats_nor_strands_an_alert() {
    edit_after(|old| old.child.kill().unwrap());
}

/// The folder is that of `edit_after`, killed, as format version 1 stored it.
#[test]
fn a_folder_of_format_version_1_opens() {
    let plant = Plant::new();
    fs::create_dir(plant.path("state")).unwrap();
    for entry in fs::read_dir("tests/connectors/state-version-1").unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let place = if name.ends_with(".jsonl") { name } else { format!("state/{name}") };
        fs::copy(entry.path(), plant.path(&place)).unwrap();
    }
    let printed = fs::read_to_string(plant.path("printed.jsonl")).unwrap();
    check_edited(&plant, printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect());
}

#[test]
fn a_folder_in_use_damaged_or_too_new_is_refused_and_left_alone() {
    let plant = Plant::new();
    let mut process = plant.deployment.start();
    plant.report("kiln", 105, 1);
    assert!(plant.refusal().contains("another process is using the state folder"));
    process.terminate();
    let checkpoint = fs::read(plant.path("state/checkpoint")).unwrap();
    for (at, expected) in [(12, "in format version 3"), (checkpoint.len() / 2, "is damaged")] {
        let mut changed = checkpoint.clone();
        changed[at] ^= 2;
        fs::write(plant.path("state/checkpoint"), changed).unwrap();
        let before = plant.state_files();
        assert!(plant.refusal().contains(expected), "{}", plant.refusal());
        assert_eq!(plant.state_files(), before);
    }
}

#[test]
fn a_replay_reaches_no_sink_and_no_state_unless_told_to() {
    let plant = Plant::new();
    fs::write(plant.path("day.jsonl"), reading("kiln", 105, 1)).unwrap();
    let (printed, _) = succeeds(plant.deployment.command().args(["--input", "day.jsonl"]));
    assert!(printed.contains(r#"{"$output":"journal","device":"kiln"}"#), "{printed}");
    assert!(!plant.path("state").exists() && !plant.path("journal.jsonl").exists());

    succeeds(plant.deployment.command().args(["--input", "day.jsonl", "--deliver"]));
    assert_eq!(plant.delivered("journal.jsonl"), ["kiln"]);
}

#[test]
fn a_dead_sink_stalls_the_input_only_at_its_limit_and_then_loses_nothing() {
    let plant = Plant::without_archive();
    let start = || Process::start(plant.deployment.command().args(["--backlog-limit", "5"]));
    let devices: Vec<_> = (0..60).map(|number| format!("{number:05}").repeat(20_000)).collect();
    let process = start();
    devices[..30].iter().for_each(|device| plant.report(device, 20, 1));
    process.expect("the other sink", || plant.delivered("journal.jsonl") == devices[..30]);
    process.prints(r#""component":"archive","alert":"unhealthy","state":"raised""#);
    drop(process);

    let process = start();
    thread::scope(|scope| {
        scope.spawn(|| devices[30..].iter().for_each(|device| plant.report(device, 20, 1)));
        process.logs("input is stalled");
        assert!(plant.delivered("journal.jsonl").len() < devices.len());
        plant.mend_archive();
    });
    process.expect("the backlog", || plant.delivered("archive/rows.jsonl") == devices);
    process.prints(r#""component":"archive","alert":"unhealthy","state":"cleared""#);
}

/// A limit on the size of files stands in for the disk's.
#[test]
fn a_full_disk_acknowledges_nothing_says_so_and_recovers() {
    if Command::new("prlimit").arg("--version").output().is_err() {
        return skip("a full disk needs prlimit");
    }
    let plant = Plant::new();
    let binary = plant.deployment.binary().get_program().to_owned();
    let script = r#"trap '' XFSZ; ulimit -S -f 100; exec "$0" --state state"#;
    let process = Process::start(plant.command("sh").args(["-c", script]).arg(binary));
    plant.report("kiln", 20, 1);
    let large =
        reading("oven", 20, 1).replace('}', &format!(r#","note":"{}"}}"#, "x".repeat(200_000)));
    thread::scope(|scope| {
        let answer = scope.spawn(|| send(plant.port, "POST /webhook/readings", "", &large));
        process.logs("input is stalled");
        process.prints(r#""component":"disk","alert":"unhealthy","state":"raised""#);
        assert!(!answer.is_finished());
        succeeds(
            Command::new("prlimit")
                .arg(format!("--pid={}", process.child.id()))
                .arg("--fsize=unlimited"),
        );
        assert_eq!(answer.join().unwrap(), Some(200));
    });
    process.logs("can be written again");
    drop(process);

    let process = plant.deployment.start();
    plant.report("kiln", 20, 2);
    process.prints(r#""readings":2"#);
}
