//! Building rule files, running programs, and waiting for what they write.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

pub use common::{free_port, rulec, succeeds};

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "other test crates use the rest")]
mod common;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

/// Says that a test is skipped, past the test runner's capture of its output.
pub fn skip(reason: &str) {
    assert!(env::var_os("RULEC_NO_SKIP").is_none(), "{reason}");
    let _ = writeln!(io::stderr(), "skipped: {reason}");
}

/// Waits for `condition`, and says whether it came true.
#[must_use]
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(Duration::from_millis(25));
    }
    true
}

/// The binary of `tests/connectors/rules/NAME.sql`, built once. It is a debug build of the emitted
/// crate, since optimising the runtime for each set of connectors would take minutes.
pub fn fixture(name: &str) -> PathBuf {
    static BUILT: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("connectors");
    let (project, binary) = (scratch.join("project"), scratch.join(name));
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !built.contains(name) {
        let emit = format!("emit tests/connectors/rules/{name}.sql --crate");
        succeeds(rulec(env!("CARGO_MANIFEST_DIR").as_ref(), &emit).arg(&project));
        succeeds(Command::new(env!("CARGO")).arg("build").current_dir(&project).envs([
            ("CARGO_TARGET_DIR", "target"),
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_PROFILE_DEV_DEBUG", "false"),
            ("CARGO_PROFILE_DEV_PANIC", "abort"),
        ]));
        // A copy that this process wrote could still be open in a child that is starting.
        succeeds(Command::new("cp").arg(project.join("target/debug/rules")).arg(&binary));
        built.insert(name.into());
    }
    binary
}

/// A binary with its environment and its state folder, to be started any number of times.
pub struct Deployment {
    pub folder: tempfile::TempDir,
    binary: PathBuf,
    environment: BTreeMap<String, String>,
}

impl Deployment {
    /// For `tests/connectors/rules/NAME.sql`.
    pub fn new(name: &str) -> Self {
        Self::of(fixture(name))
    }

    pub fn of(binary: PathBuf) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), binary, environment: BTreeMap::new() }
    }

    pub fn with(mut self, variable: &str, value: impl ToString) -> Self {
        self.environment.insert(variable.into(), value.to_string());
        self
    }

    /// The command with no arguments.
    pub fn binary(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.current_dir(&self.folder).envs(&self.environment);
        command
    }

    /// The command, with its state folder.
    pub fn command(&self) -> Command {
        let mut command = self.binary();
        command.args(["--state", "state"]);
        command
    }

    pub fn start(&self) -> Process {
        Process::start(&mut self.command())
    }

    /// Starts one more node of the group `fleet`.
    #[cfg(feature = "connectors")]
    pub fn start_node(&self) -> Process {
        Process::start(self.command().args(["--group", "fleet"]))
    }
}

/// A running program, which is killed with SIGKILL when dropped.
pub struct Process {
    pub child: Child,
    stdout: Arc<Mutex<Vec<String>>>,
    stderr: Arc<Mutex<Vec<String>>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        Self { child, stdout: collect_lines(stdout), stderr: collect_lines(stderr) }
    }

    /// Its lines of standard output so far.
    pub fn lines(&self) -> Vec<String> {
        self.stdout.lock().unwrap().clone()
    }

    #[allow(dead_code, reason = "the benchmarks use it")]
    pub fn line_count(&self) -> usize {
        self.stdout.lock().unwrap().len()
    }

    /// Its lines as JSON.
    pub fn rows(&self) -> Vec<Value> {
        self.lines().iter().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        self.stderr.lock().unwrap().join("\n")
    }

    /// Waits for a line of standard output that has `text`.
    #[track_caller]
    pub fn prints(&self, text: &str) {
        let mut read = 0;
        self.expect(text, || {
            let lines = self.stdout.lock().unwrap();
            lines[std::mem::replace(&mut read, lines.len())..]
                .iter()
                .any(|line| line.contains(text))
        });
    }

    /// Waits for `text` on standard error.
    #[track_caller]
    pub fn logs(&self, text: &str) {
        self.expect(text, || self.log().contains(text));
    }

    /// Waits for `condition`, or fails with what the program has written.
    #[track_caller]
    pub fn expect(&self, what: &str, condition: impl FnMut() -> bool) {
        if !eventually(condition) {
            let lines = self.lines();
            let last = lines[lines.len().saturating_sub(30)..].join("\n");
            panic!("waited in vain for {what}\n{last}\n{}", self.log());
        }
    }

    /// The partitions that a node has started and has not stopped.
    #[cfg(feature = "connectors")]
    pub fn partitions(&self) -> Vec<usize> {
        let mut running = Vec::new();
        for line in self.log().lines() {
            let Some((_, rest)) = line.split_once("partition ") else { continue };
            let Ok(number) = rest.split([':', ' ']).next().unwrap().parse::<usize>() else {
                continue;
            };
            if rest.contains("state is kept in") {
                running.push(number);
            } else if rest.contains("has been given up") || rest.contains("has stopped") {
                running.retain(|own| *own != number);
            }
        }
        running
    }

    /// Sends a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        succeeds(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]));
    }

    /// Asks it to stop, and waits.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        assert!(eventually(|| self.child.try_wait().unwrap().is_some()), "{}", self.log());
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn collect_lines(pipe: impl Read + Send + 'static) -> Arc<Mutex<Vec<String>>> {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let shared = lines.clone();
    thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            shared.lock().unwrap().push(String::from_utf8_lossy_owned(line));
        }
    });
    lines
}

/// Whether each of `count` partitions runs on just one of the nodes, and each node has some.
#[cfg(feature = "connectors")]
pub fn share(nodes: &[&Process], count: usize) -> bool {
    let shares: Vec<_> = nodes.iter().map(|node| node.partitions()).collect();
    let mut all: Vec<_> = shares.iter().flatten().copied().collect();
    all.sort_unstable();
    all.into_iter().eq(0..count) && shares.iter().all(|own| !own.is_empty())
}

/// What a receiver keeps of rows that are delivered at least once. A repeat must be the same row.
pub fn without_repeats(rows: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let (mut places, mut kept) = (BTreeMap::new(), Vec::new());
    for mut row in rows {
        let id = row.as_object_mut().unwrap().remove("$id").unwrap().to_string();
        match kept.get(*places.entry(id).or_insert(kept.len())) {
            Some(first) => assert_eq!(*first, row, "two rows have one id"),
            None => kept.push(row),
        }
    }
    kept
}
