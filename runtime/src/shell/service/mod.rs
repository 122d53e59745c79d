//! What makes a run last: its state folder, its connectors, and the order in which they are served.
//!
//! Events are processed, then logged with their results, and only once the log is on disk are the
//! events acknowledged and the results released. One `fsync` serves all that came since the last.

mod check;
mod commit;
mod health;
mod intake;
mod outlet;
mod recover;

use std::borrow::Cow;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(super) use check::check_state;
pub(super) use health::Condition;
pub(super) use intake::Intake;
pub(super) use outlet::Outlet;

use super::durable::{Checkpointer, Folder, Log, Numbered, Record};
use super::member::Member;
use super::output::Notices;
use crate::Context;
use crate::connect::{Arrival, Link, Marks};
use crate::pipeline::Now;
use crate::saved::{ById, encoded};
use crate::value::Micros;

/// A longer step of time is this process being suspended.
const LONGEST_STEP: Micros = 2_000_000;

/// The id of the part in which the shell keeps its own state, a [`Shell`].
const BOOKS: u64 = 0;

/// What the shell must remember beside the pipeline's state.
#[derive(Clone, Default)]
struct Books {
    identity: String,
    /// The number of the first log file that follows the checkpoint.
    next_log: u64,
    wall: Micros,
    live: Micros,
    /// By the id of an input's part.
    stalls: ById<Micros>,
    marks: ById<Marks>,
}

encoded!(Books { identity, next_log, wall, live, stalls, marks });

/// The shell's part of a checkpoint.
#[derive(Default)]
struct Shell<'a> {
    books: Cow<'a, Books>,
    /// The number of the last letter.
    last_letter: u64,
    /// The raised alerts.
    notices: Cow<'a, Notices>,
    /// By name: the last number delivered, and the letters in memory.
    outboxes: Vec<(String, (u64, Vec<Numbered>))>,
}

encoded!(['a] Shell<'a> { books, last_letter, notices, outboxes });

pub(super) struct Service {
    folder: Folder,
    _lock: File,
    log: Log,
    checkpointer: Checkpointer,
    books: Books,
    /// The id of each input's part.
    input_ids: Vec<u64>,
    stream_groups: &'static [&'static [usize]],
    pub intakes: Vec<Intake>,
    pub outlets: Vec<Outlet>,
    /// How many bytes may wait for one sink before the input stalls.
    backlog_limit: usize,
    /// The acknowledgements that wait for the log.
    acknowledgements: Vec<Box<dyn FnOnce() + Send>>,
    /// Why the folder cannot be written, while it cannot.
    disk_failure: Option<String>,
    /// When the log was last written or tried.
    wrote_at: Duration,
    health: health::Pulse,
    /// Set once the tables have loaded, and streams may flow.
    tables_loaded: Arc<AtomicBool>,
    must_stop: Arc<AtomicBool>,
    /// There is one under `--group`.
    member: Option<Arc<Member>>,
    /// Whether its partition has a later owner, so that it must release nothing more.
    is_fenced: bool,
}

impl Service {
    /// Whether a signal or its group has asked the run to end.
    pub fn must_stop(&self) -> bool {
        self.must_stop.load(Ordering::Relaxed) || self.is_fenced
    }

    /// How many rows the sinks have yet to take.
    pub fn undelivered(&self) -> usize {
        let taken =
            self.outlets.iter().filter(|outlet| matches!(outlet.taker, outlet::Taker::Sink(_)));
        taken.map(|outlet| outlet.letters).sum()
    }

    /// Whether input must wait, because it or its results could not be stored.
    pub fn is_stalled(&self) -> bool {
        self.disk_failure.is_some() || self.outlets.iter().any(|outlet| outlet.is_full)
    }

    /// Logs the time, and stops the clocks of the streams whose sources are not caught up.
    pub fn begin(&mut self, now: Now, cx: &mut Context) {
        let passed = now.live - self.books.live;
        let all_stalled = self.is_stalled()
            || passed > LONGEST_STEP
            || !self.tables_loaded.load(Ordering::Relaxed);
        for group in self.stream_groups {
            let mut intakes = self.intakes.iter().filter(|intake| group.contains(&intake.input));
            let is_away = intakes.any(|intake| intake.link != Link::Up);
            let is_own = matches!(**group, [input] if Some(input) == self.health.input);
            if is_away || all_stalled && !is_own {
                self.stall(self.input_ids[group[0]], passed);
            }
        }
        self.log.append(&Record::Time(now));
        self.set_time(now, cx);
    }

    fn stall(&mut self, input: u64, time: Micros) {
        let total = self.books.stalls.entry(input).or_default();
        *total += time;
        self.log.append(&Record::Stall { input, total: *total });
    }

    fn set_time(&mut self, now: Now, cx: &mut Context) {
        (self.books.wall, self.books.live) = (now.wall, now.live);
        let stall = |group: &&[usize]| {
            self.books.stalls.get(&self.input_ids[group[0]]).copied().unwrap_or(0)
        };
        cx.begin(now);
        cx.set_stalls(&self.stream_groups.iter().map(stall).collect::<Vec<_>>());
    }

    /// Logs events of an input that nobody waits to hear of.
    pub fn log_lines(&mut self, input: usize, lines: &[u8]) {
        if !lines.is_empty() {
            self.log.append(&Record::Messages { input: self.input_ids[input], lines });
        }
    }

    /// Logs what a source has brought. It is acknowledged by a later [`Service::commit`].
    pub fn log_arrival(&mut self, input: usize, arrival: Arrival) {
        self.log_lines(input, arrival.messages.lines());
        let (input, changes) = (self.input_ids[input], arrival.marks);
        if !changes.is_empty() {
            crate::connect::apply(&changes, self.books.marks.entry(input).or_default());
            self.log.append(&Record::Marks { input, changes });
        }
        self.acknowledgements.push(arrival.when_stored);
    }

    pub fn log_tick(&mut self) {
        self.log.append(&Record::Tick);
    }

    /// Whether enough has gathered to commit, though more is at hand.
    pub fn has_full_group(&self) -> bool {
        self.log.unsynced_size() > 4 << 20 || self.acknowledgements.len() > 1000
    }
}
