//! A binary that serves, and requests to it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use crate::common::{free_port, rulec, succeeds};
pub use crate::curl::curl;

pub static PLANT: LazyLock<PathBuf> = LazyLock::new(|| build("plant"));
pub static PAIRS: LazyLock<PathBuf> = LazyLock::new(|| build("pairs"));
pub static LINKED: LazyLock<PathBuf> = LazyLock::new(|| build("linked"));
pub static TABLES: LazyLock<PathBuf> = LazyLock::new(|| build("tables"));

fn build(name: &str) -> PathBuf {
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("serve-{name}"));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/serve");
    succeeds(rulec(&folder, &format!("build {name}.sql --quick -o")).arg(&binary));
    binary
}

/// Waits for something that is bound to happen. The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually(mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !has_happened() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(50));
    }
}

/// Dropping it is `kill -9`.
pub struct Running {
    pub port: u16,
    child: Child,
    results: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(binary: &Path, folder: &Path) -> Self {
        Self::start_with(binary, folder, |command| command)
    }

    pub fn start_with(
        binary: &Path,
        folder: &Path,
        adjust: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let (port, mut command) = (free_port(), Command::new(binary));
        command.current_dir(folder).args(["--serve", &port.to_string()]).env_remove("RULEC_TOKEN");
        command.stderr(fs::File::create(folder.join("stderr")).unwrap());
        let command = adjust(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut child = command.spawn().unwrap();
        eventually(|| {
            let has_ended = child.try_wait().unwrap().is_some();
            assert!(!has_ended, "{}", fs::read_to_string(folder.join("stderr")).unwrap());
            curl(port, "/health", &[]).0 != 0
        });
        Self { port, results: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Sends lines to standard input, and waits until the last has been read as an event.
    pub fn send(&mut self, lines: &str) {
        const EVENTS: &str = r#"rulec_events_total{input="readings"}"#;
        let events = lines.lines().filter(|line| line.starts_with('{')).count();
        let expected = self.metric(EVENTS).unwrap() + events as f64;
        self.pipe(lines);
        eventually(|| self.metric(EVENTS) == Some(expected));
    }

    pub fn pipe(&mut self, lines: &str) {
        self.child.stdin.as_ref().unwrap().write_all(lines.as_bytes()).unwrap();
    }

    pub fn next_result(&mut self) -> Value {
        serde_json::from_str(&self.results.next().unwrap().unwrap()).unwrap()
    }

    pub fn request(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        curl(self.port, path, &["--request", method, "--data-raw", body])
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        let (status, body) = curl(self.port, path, &[]);
        assert_eq!(status, 200, "{body}");
        body
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path)).unwrap()
    }

    /// The values of one column.
    #[track_caller]
    pub fn column(&self, path: &str, name: &str) -> Value {
        self.json(path).as_array().unwrap().iter().map(|row| row[name].clone()).collect()
    }

    pub fn metric(&self, name: &str) -> Option<f64> {
        self.get("/metrics").lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok())
    }

    pub fn close_input(mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    pub fn terminate(mut self) -> ExitStatus {
        let _input = self.child.stdin.take();
        succeeds(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]));
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// A line for `readings`, some seconds into a minute.
pub fn reading(device: &str, temperature: f64, second: f64) -> String {
    let ts = 1_700_000_040_000 + (second * 1000.0) as u64;
    format!("{}\n", serde_json::json!({"device": device, "temperature": temperature, "ts": ts}))
}
