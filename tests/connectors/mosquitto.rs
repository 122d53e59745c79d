//! A throwaway mosquitto, and its own clients.

use std::fs;
use std::io::{Seek, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::harness::{Process, free_port, skip, succeeds};

const PROGRAMS: [&str; 3] =
    ["/usr/sbin/mosquitto", "/usr/local/sbin/mosquitto", "/opt/homebrew/sbin/mosquitto"];

pub struct Mosquitto {
    pub port: u16,
    pub process: Process,
    folder: tempfile::TempDir,
}

impl Mosquitto {
    /// Starts a broker that keeps its sessions when it is stopped, or skips the test.
    pub fn start() -> Option<Self> {
        Self::start_with(|_| String::new())
    }

    /// The same, with the further settings that `configure` gives. It can put files in the folder.
    pub fn start_with(configure: impl FnOnce(&Path) -> String) -> Option<Self> {
        if program().is_none() || Command::new("mosquitto_pub").arg("--help").output().is_err() {
            skip("mosquitto and its clients are not installed");
            return None;
        }
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        // `user` only stops root from becoming a user who cannot read the folder.
        let settings = format!(
            "user root\npersistence true\nmax_queued_messages 0\nset_tcp_nodelay true\n\
             log_type error\nlog_type notice\nlog_type subscribe\nlog_type unsubscribe\n\
             allow_anonymous true\nlistener {port} 127.0.0.1\n{}\n",
            configure(folder.path())
        );
        fs::write(folder.path().join("mosquitto.conf"), settings).unwrap();
        Some(Self { port, process: launch(folder.path(), port), folder })
    }

    pub fn url(&self) -> String {
        format!("mqtt://127.0.0.1:{}", self.port)
    }

    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub fn stop(&mut self) {
        self.process.terminate();
    }

    pub fn resume(&mut self) {
        self.process = launch(self.folder.path(), self.port);
    }

    /// How often `filter` has been subscribed to since the broker last started.
    pub fn subscriptions(&self, filter: &str) -> usize {
        let ending = format!(" 1 {filter}");
        self.process.log().lines().filter(|line| line.ends_with(&ending)).count()
    }

    #[track_caller]
    pub fn await_subscription(&self, filter: &str, times: usize) {
        self.process.expect(filter, || self.subscriptions(filter) >= times);
    }

    /// Publishes with QoS 1, and with any further flags of `mosquitto_pub`.
    pub fn publish(&self, topic: &str, payload: &str, flags: &[&str]) {
        let how = if payload.is_empty() { "--null-message" } else { "--stdin-file" };
        succeeds(self.publisher(topic, payload).arg(how).args(flags));
    }

    /// Publishes each line as a message.
    pub fn publish_lines(&self, topic: &str, lines: &str) {
        succeeds(self.publisher(topic, lines).arg("--stdin-line"));
    }

    /// A subscriber that misses nothing when the broker restarts. It prints as `format` says.
    pub fn subscribe(&self, filter: &str, format: &str) -> Process {
        let mut command = self.client("mosquitto_sub", filter);
        let subscriber = Process::start(command.args(["-c", "-i", filter, "-F", format]));
        self.await_subscription(filter, 1);
        subscriber
    }

    fn publisher(&self, topic: &str, input: &str) -> Command {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        let mut command = self.client("mosquitto_pub", topic);
        command.stdin(file);
        command
    }

    fn client(&self, program: &str, topic: &str) -> Command {
        let mut command = Command::new(program);
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string(), "-q", "1", "-t", topic]);
        command
    }
}

fn program() -> Option<PathBuf> {
    PROGRAMS.into_iter().map(PathBuf::from).find(|path| path.exists())
}

fn launch(folder: &Path, port: u16) -> Process {
    let mut command = Command::new(program().unwrap());
    let process = Process::start(command.current_dir(folder).args(["-c", "mosquitto.conf"]));
    process.expect("mosquitto to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    process
}

/// Makes `NAME.pem` and `NAME.key` for 127.0.0.1. The certificate vouches for itself.
pub fn certify(folder: &Path, name: &str) {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
         -out {name}.pem -keyout {name}.key"
    );
    succeeds(Command::new("openssl").current_dir(folder).args(arguments.split_whitespace()));
}
