//! A throwaway Postgres server on a free loopback port.
#![allow(dead_code, reason = "each test crate uses a part of it")]

use std::fs;
use std::io::{Seek, Write};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

/// The superuser, who needs no password, and the database.
pub const USER: &str = "postgres";
pub const DATABASE: &str = "postgres";

/// A running server. Dropping it stops the server and removes its files.
pub struct Postgres {
    pub port: u16,
    programs: PathBuf,
    folder: tempfile::TempDir,
    /// Postgres refuses to run as root, so then it runs as this user.
    owner: Option<u32>,
}

impl Postgres {
    /// Starts a server, or says that the test is skipped if Postgres is not installed.
    /// With `RULEC_NO_SKIP` set, that fails the test.
    pub fn start() -> Option<Self> {
        let Some(programs) = newest_installation() else {
            assert!(std::env::var_os("RULEC_NO_SKIP").is_none(), "Postgres is not installed");
            // The test runner would hide what `eprintln!` writes.
            writeln!(std::io::stderr(), "skipped: there is no Postgres in /usr/lib/postgresql")
                .ok()?;
            return None;
        };
        let folder = tempfile::tempdir().expect("a folder can be made");
        let is_root = fs::metadata(&folder).expect("the folder exists").uid() == 0;
        let owner = is_root.then(|| {
            let id = succeeds(Command::new("id").args(["-u", "postgres"]));
            id.trim().parse().expect("a user id is a number")
        });
        chown(&folder, owner, None).expect("the folder can be handed over");
        let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
        let server = Self { port: free.expect("a port is free").port(), programs, folder, owner };
        let options = ["--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];
        succeeds(server.program("initdb").args(options).args(["--username", USER]));
        server.resume();
        Some(server)
    }

    /// The address, as client libraries take it.
    pub fn url(&self) -> String {
        format!("postgres://{USER}@127.0.0.1:{}/{DATABASE}", self.port)
    }

    /// Runs statements, and gives their rows: one a line, with `|` between values and `NULL` for null.
    #[track_caller]
    pub fn run(&self, sql: &str) -> String {
        let mut script = tempfile::tempfile().expect("a file can be made");
        script.write_all(sql.as_bytes()).and_then(|()| script.rewind()).expect("it can be written");
        let options = ["-XqAt", "--pset=null=NULL", "--set=ON_ERROR_STOP=1"];
        succeeds(self.program("psql").args(options).arg(self.url()).stdin(script))
    }

    /// Stops the server at once, as a crash would.
    pub fn stop(&self) {
        // It may be stopped already.
        let _ = self.program("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }

    /// Starts a stopped server again, with the same port and data.
    pub fn resume(&self) {
        let settings = format!(
            "-h 127.0.0.1 -p {} -c unix_socket_directories= -c fsync=off -c timezone=UTC -c jit=off",
            self.port
        );
        succeeds(self.program("pg_ctl").args(["start", "--wait", "--log=log", "-o", &settings]));
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command.current_dir(&self.folder).env_clear();
        command.env("PGDATA", self.folder.path().join("data")).env("PGCLIENTENCODING", "UTF8");
        if let Some(owner) = self.owner {
            command.uid(owner);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn newest_installation() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
    let servers = versions.filter(|version| version.path().join("bin/initdb").exists());
    let newest = servers.max_by_key(|version| version.file_name().to_str()?.parse::<u32>().ok());
    Some(newest?.path().join("bin"))
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let output = command.output().expect("the program can be started");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("the output is UTF-8")
}
