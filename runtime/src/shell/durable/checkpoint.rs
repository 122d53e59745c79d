//! Writes checkpoints on a thread of their own, and removes the log that each makes needless.

use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fs, io};

use super::{Folder, log};
use crate::saved::Snapshot;

/// The log may grow to this or to twice the last checkpoint, so that checkpoints stay a small part of the work.
const LOG_BYTES: u64 = 64 << 20;
const LONGEST_INTERVAL: Duration = Duration::from_secs(600);
const AFTER_FAILURE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Checkpointer {
    writing: Option<JoinHandle<io::Result<()>>>,
    size: u64,
    started: Duration,
    /// Why the last one failed, if it did.
    pub failure: Option<String>,
}

impl Checkpointer {
    pub fn is_due(&mut self, log_size: u64, now: Duration) -> bool {
        if self.writing.as_ref().is_some_and(JoinHandle::is_finished) {
            self.wait();
        }
        let interval = if self.failure.is_some() { AFTER_FAILURE } else { LONGEST_INTERVAL };
        self.writing.is_none()
            && (log_size > LOG_BYTES.max(2 * self.size) || now >= self.started + interval)
    }

    /// Starts to write the state from which the log with the number `next_log` goes on.
    pub fn start(&mut self, folder: &Folder, snapshot: Snapshot, next_log: u64, now: Duration) {
        self.wait();
        self.size = snapshot.0.values().map(|entry| entry.bytes.len() as u64).sum();
        self.started = now;
        let folder = folder.clone();
        let write = move || {
            folder.write_checkpoint(&snapshot.to_bytes())?;
            let mut covered = folder.numbers(log::KIND)?.into_iter().filter(|log| *log < next_log);
            covered.try_for_each(|number| fs::remove_file(folder.numbered(log::KIND, number)))
        };
        match thread::Builder::new().spawn(write) {
            Ok(thread) => self.writing = Some(thread),
            Err(error) => self.failure = Some(error.to_string()),
        }
    }

    /// Waits for the one being written.
    pub fn wait(&mut self) {
        if let Some(thread) = self.writing.take() {
            let result = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            self.failure = result.err().map(|error| error.to_string());
        }
    }
}
