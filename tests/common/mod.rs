//! Running the command on the examples.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folder of each example that the command runs.
pub fn examples() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")).unwrap();
    let folders: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.join("rules.sql").exists())
        .collect();
    assert!(!folders.is_empty());
    folders
}

/// The command, with the one cache that all tests share.
pub fn rulec(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rulec"));
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rulec-cache");
    command.current_dir(folder).env("RULEC_CACHE", cache).args(arguments.split(' '));
    command
}

/// Standard output and standard error.
#[track_caller]
pub fn succeeds(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert!(output.status.success(), "{command:?}: {stderr}");
    (stdout, stderr)
}

/// A port of loopback on which nothing listens.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
