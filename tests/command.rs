//! The `rulec` command, as a user runs it.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

const RULE: &str = "SELECT a FROM s WHERE a > 1";
const EVENTS: &str = "{\"a\":1}\n{\"a\":2}\n";
const ALERTS: &str = "{\"a\":2}\n";

/// A folder that holds `hot.sql` and `events`, which is every command's standard input.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("hot.sql", RULE);
        folder.write("events", EVENTS);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(self.0.path().join(program));
        let events = Stdio::from(File::open(self.0.path().join("events")).unwrap());
        command.current_dir(&self.0).stdin(events);
        command
    }

    fn rulec(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_rulec"));
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rulec-cache");
        command.env("RULEC_CACHE", cache).args(arguments.split(' '));
        command
    }
}

/// Checks the exit status, and returns standard output and standard error.
#[track_caller]
fn exits(status: i32, command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
    (stdout, stderr)
}

#[test]
fn run_builds_whatever_the_surroundings_and_then_needs_no_cargo() {
    let folder = Folder::new();
    folder.write(".cargo/config.toml", "not TOML");
    folder.write("Cargo.toml", "not TOML");
    let run = || folder.rulec("run hot.sql --quick");
    let foreign = [("RUSTFLAGS", "--wrong"), ("CARGO_PROFILE_RELEASE_LTO", "wrong")];
    assert_eq!(exits(0, run().envs(foreign)).0, ALERTS);
    assert_eq!(exits(0, run().env("PATH", "")), (ALERTS.into(), String::new()));

    folder.write("events", &format!("nonsense\n{EVENTS}"));
    assert_eq!(exits(3, &mut run()).0, ALERTS);
}

#[test]
fn build_writes_a_binary_but_never_over_the_rules() {
    let folder = Folder::new();
    exits(0, &mut folder.rulec("build hot.sql --quick"));
    assert_eq!(exits(0, &mut folder.command("hot")).0, ALERTS);
    let version =
        format!("hot.sql sha256:6560c5c5d4957983 (rulec {})\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(exits(0, folder.command("hot").arg("--version")).0, version);

    folder.write("bare", RULE);
    for arguments in ["build bare", "build bare -o ./bare", "build bare -o ."] {
        assert!(exits(2, &mut folder.rulec(arguments)).1.contains("choose another path"));
    }
    assert_eq!(folder.read("bare"), RULE);
}

#[test]
fn a_missing_toolchain_part_is_explained() {
    let folder = Folder::new();
    let no_rust =
        exits(1, folder.rulec("build hot.sql --static").env("PATH", "").env_remove("RUSTC"));
    assert!(no_rust.1.contains("https://rustup.rs"));
    let no_library = exits(1, &mut folder.rulec("build hot.sql --target m68k-unknown-linux-gnu"));
    assert!(no_library.1.contains("rustup target add m68k-unknown-linux-gnu"));
    assert!(exits(2, &mut folder.rulec("build hot.sql --target pi")).1.contains("target-list"));

    let host = exits(0, Command::new("rustc").arg("--print=host-tuple")).0;
    let variable = format!("CARGO_TARGET_{}_LINKER", host.trim().to_uppercase().replace('-', "_"));
    let no_linker = exits(1, folder.rulec("build hot.sql --static").env(variable, "absent-ld")).1;
    // It says so before it compiles the runtime.
    assert!(no_linker.starts_with("error: linker `absent-ld` not found"), "{no_linker}");
    assert!(no_linker.contains("build-essential"));
}

#[test]
fn a_wrong_rule_file_is_named_as_it_was_given() {
    let folder = Folder::new();
    assert_eq!(exits(0, &mut folder.rulec("check hot.sql")), Default::default());
    assert!(exits(2, &mut folder.rulec("check absent.sql")).1.contains("absent.sql"));
    folder.write("site/bad.sql", "\u{feff}\nSELEC a FROM s");
    let (stdout, stderr) = exits(2, &mut folder.rulec("run site/bad.sql"));
    assert!(stdout.is_empty() && stderr.contains("site/bad.sql:2:1"), "{stderr}");
}

#[test]
fn emit_overwrites_only_its_own_project() {
    let folder = Folder::new();
    for _ in 0..2 {
        exits(0, &mut folder.rulec("emit hot.sql --crate project"));
    }
    assert_eq!(folder.read("project/src/main.rs"), exits(0, &mut folder.rulec("emit hot.sql")).0);

    folder.write("mine/Cargo.toml", "mine");
    exits(2, &mut folder.rulec("emit hot.sql --crate mine"));
    assert_eq!(folder.read("mine/Cargo.toml"), "mine");
}

#[test]
fn the_starter_passes_its_test_and_overwrites_nothing() {
    let folder = Folder::new();
    exits(0, &mut folder.rulec("init plant"));
    let (report, warnings) = exits(0, &mut folder.rulec("test"));
    assert_eq!(report, "ok      plant/rules.tests/hot_then_silent\n\n1 passed, 0 failed\n");
    assert_eq!(warnings.lines().filter(|line| !line.contains("build")).count(), 0, "{warnings}");
    assert!(folder.read("plant/plant-rules.service").contains("\nStateDirectory=plant-rules\n"));

    folder.write("sample.jsonl", "mine");
    assert!(exits(2, &mut folder.rulec("init")).1.contains("sample.jsonl exists"));
    assert_eq!(folder.read("sample.jsonl"), "mine");
    assert!(!folder.0.path().join("rules.sql").exists());
}

#[test]
fn a_test_is_recorded_and_then_fails_on_any_change() {
    let folder = Folder::new();
    let test = |status, arguments| exits(status, &mut folder.rulec(arguments)).0;
    assert!(exits(2, &mut folder.rulec("test")).1.contains("there are no tests"));
    folder.write("hot.tests/quiet/s.csv", "a\n0\n");
    folder.write("hot.tests/loud/s.jsonl", EVENTS);
    assert!(test(1, "test hot.sql").ends_with("0 passed, 2 failed\n"));
    assert!(test(0, "test --update").ends_with("0 passed, 2 updated, 0 failed\n"));
    assert_eq!(folder.read("hot.tests/loud/expected.txt"), ALERTS);

    folder.write("hot.tests/loud/expected.txt", "\u{feff}{\"a\":2}\r\n\r\n");
    assert!(test(0, "test hot.tests/loud").ends_with("1 passed, 0 failed\n"));
    folder.write("hot.tests/loud/s.jsonl", "{\"a\":3}\nnonsense\n");
    folder.write("hot.tests/quiet/s.csv", "b\n0\n");
    folder.write("hot.tests/stray/ss.csv", "a\n2\n");
    folder.write("hot.tests/unfed/expected.txt", "");
    insta::assert_snapshot!(test(1, "test"));
}

#[test]
fn a_test_has_tables_several_streams_and_views() {
    let folder = Folder::new();
    folder.write(
        "plant.sql",
        "CREATE TABLE limits (id INT PRIMARY KEY, most INT);
         CREATE SOURCE levels (id INT, level INT);
         CREATE SOURCE doors (id INT);
         CREATE MATERIALIZED VIEW fleet AS SELECT id FROM limits;
         SELECT id, level INTO high FROM levels JOIN limits USING (id) WHERE level > most;
         SELECT id INTO opened FROM doors",
    );
    for (name, text) in [
        ("README.md", "No door opens."),
        ("Limits.csv", "id,most\n1,10\n"),
        ("levels.1.jsonl", "{\"id\":1,\"level\":11}\n"),
        ("levels.2.csv", "id,level\n1,9\n1,12\n"),
        ("expected.txt", ""),
        ("expected.high.csv", "id,level\n1,11\n1,12\n"),
        ("expected.fleet.jsonl", "{\"$op\":\"insert\",\"id\":1}\n"),
    ] {
        folder.write(&format!("plant.tests/two_days/{name}"), text);
    }
    assert!(exits(0, &mut folder.rulec("test")).0.ends_with("1 passed, 0 failed\n"));
}

#[test]
fn a_test_delivers_nothing_and_keeps_no_state() {
    let folder = Folder::new();
    folder.write(
        "log.sql",
        "CREATE TABLE t (a INT PRIMARY KEY);
         CREATE SINK log AS SELECT a FROM t WITH (connector = 'file', path = 'delivered.jsonl');
         INSERT INTO t VALUES (1)",
    );
    folder.write("log.tests/one/expected.txt", "{\"$op\":\"insert\",\"a\":1}\n");
    exits(0, &mut folder.rulec("test"));
    assert_eq!(fs::read_dir(folder.0.path().join("log.tests/one")).unwrap().count(), 1);
}

#[test]
fn what_infer_declares_reads_its_sample() {
    let folder = Folder::new();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin/rulec/infer/samples");
    let mut rules = String::new();
    for (name, file) in [("boiler", "boiler.csv"), ("fleet", "fleet.jsonl")] {
        fs::copy(samples.join(file), folder.0.path().join(file)).unwrap();
        let sql = exits(0, &mut folder.rulec(&format!("infer {file}"))).0;
        let (declaration, time) = sql.split_once("SET event_time = '").unwrap();
        let time = time.split('\'').next().unwrap();
        rules += &format!(
            "{declaration} SELECT *, System.Timestamp() AS happened INTO {name}_rows
             FROM {name} TIMESTAMP BY {time};"
        );
    }
    folder.write("both.sql", &rules);
    let run = "run both.sql --quick --input boiler=boiler.csv --input fleet=fleet.jsonl";
    let (rows, warnings) = exits(0, &mut folder.rulec(run));
    assert!(!warnings.contains("warning"), "{warnings}");
    insta::assert_snapshot!(rows);

    assert!(exits(0, &mut folder.rulec("infer - --name s")).0.contains("SOURCE s (\n  a BIGINT"));
    assert!(exits(2, &mut folder.rulec("infer absent.csv")).1.contains("absent.csv"));
}

#[test]
fn completions_know_the_run_flags() {
    assert!(exits(0, &mut Folder::new().rulec("completions bash")).0.contains("--rejects"));
}
