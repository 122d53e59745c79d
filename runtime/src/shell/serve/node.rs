//! `--serve` under `--group`: a request asks the desk of each partition, and merges the answers.

use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::desk::{Desk, PATIENCE, Question, Silence, Ticket};
use super::figures::Figures;
use super::metrics::Exposition;
use super::runs::Runs;
use super::status::{array, health, number, status, text};
use super::{Listeners, listen};
use crate::connect::listener::Answer;
use crate::lock::locked;
use crate::pipeline::{Input, Manifest};
use crate::shell::Stop;
use crate::shell::host::Environment;
use crate::shell::output::write_cells;
use crate::shell::report::Report;
use crate::shell::service::Condition;
use crate::value::Datum;

/// How long `/metrics` and `/status` wait before they leave a partition's figures out.
const GLANCE: Duration = Duration::from_secs(1);
const PROBE_EVERY: Duration = Duration::from_secs(1);

/// One of a node's partitions.
#[derive(Clone)]
pub(in crate::shell) struct Seat {
    pub partition: usize,
    /// That of its run, or why it has none.
    pub desk: Result<Arc<Desk>, String>,
    /// How many messages it has yet to read.
    pub lag: u64,
}

/// The server as the node's own thread sees it.
pub(in crate::shell) struct NodeServer {
    node: Arc<Node>,
    _listeners: Listeners,
}

struct Node {
    group: String,
    seats: Mutex<Vec<Seat>>,
    /// Why the group cannot be reached, while it cannot.
    trouble: Mutex<Option<String>>,
}

impl NodeServer {
    /// Listens, and keeps asking `probe` whether the group can be reached.
    pub fn start(
        address: &str,
        manifest: &Manifest,
        group: &str,
        probe: impl Fn() -> Result<(), String> + Send + 'static,
        environment: &Environment,
        report: &mut Report,
    ) -> Result<Self, Stop> {
        let trouble = Mutex::new(Some("Kafka has yet to answer".into()));
        let node = Arc::new(Node { group: group.into(), seats: Mutex::default(), trouble });
        let _listeners = listen(address, manifest, node.clone(), environment, report)?;
        let weak = Arc::downgrade(&node);
        let thread = thread::Builder::new().name("probe".into());
        let spawned = thread.spawn(move || keep_probing(&weak, probe));
        spawned.map_err(|error| Stop::Failed(error.to_string()))?;
        Ok(Self { node, _listeners })
    }

    /// Says which partitions the node has.
    pub fn show(&self, seats: Vec<Seat>) {
        *locked(&self.node.seats) = seats;
    }
}

fn keep_probing(node: &Weak<Node>, probe: impl Fn() -> Result<(), String>) {
    while let (trouble, Some(node)) = (probe().err(), node.upgrade()) {
        *locked(&node.trouble) = trouble;
        thread::sleep(PROBE_EVERY);
    }
}

impl Seat {
    /// Whether its run has recovered its state.
    fn has_started(&self) -> bool {
        self.desk.as_ref().is_ok_and(|desk| desk.bell.get().is_some())
    }

    /// A run that does not answer does not update its lag either.
    fn known_lag(&self, runs: &[Figures]) -> Option<u64> {
        self.is_among(runs).then_some(self.lag)
    }

    fn is_among(&self, runs: &[Figures]) -> bool {
        runs.iter().any(|run| run.partition == Some(self.partition))
    }

    fn busy(&self) -> String {
        let why = if self.has_started() { "busy, or its output is blocked" } else { "recovering" };
        format!("partition {} is {why}", self.partition)
    }
}

/// The answers of the partitions that run, and those that gave none in time. All work at once.
fn ask_all<'a, A>(
    seats: impl IntoIterator<Item = &'a Seat>,
    patience: Duration,
    ask: impl Fn(&Desk) -> Arc<Ticket<A>>,
) -> (Vec<A>, Vec<&'a Seat>) {
    let (deadline, mut answers, mut busy) = (Instant::now() + patience, Vec::new(), Vec::new());
    let tickets = seats.into_iter().filter_map(|seat| Some((seat, ask(seat.desk.as_ref().ok()?))));
    for (seat, ticket) in tickets.collect::<Vec<_>>() {
        match ticket.wait(deadline.saturating_duration_since(Instant::now())) {
            Ok(answer) => answers.push(answer),
            Err(Silence::Busy) => busy.push(seat),
            Err(Silence::Ended) => {}
        }
    }
    (answers, busy)
}

/// A line of each in turn, so that the first lines of all are near the start.
fn interleave(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut parts: Vec<_> =
        parts.iter().map(|part| part.split_inclusive(|byte| *byte == b'\n')).collect();
    let mut all = Vec::new();
    while !parts.is_empty() {
        parts.retain_mut(|lines| lines.next().map(|line| all.extend_from_slice(line)).is_some());
    }
    all
}

impl Node {
    fn seats(&self) -> Vec<Seat> {
        locked(&self.seats).clone()
    }

    /// The partitions, and the figures of those that are quick to give them.
    fn glance(&self) -> (Vec<Seat>, Vec<Figures>) {
        let seats = self.seats();
        let runs = ask_all(seats.iter().filter(|seat| seat.has_started()), GLANCE, Desk::survey).0;
        (seats, runs)
    }
}

impl Runs for Node {
    fn rows(&self, question: Question, is_split: bool) -> Result<Vec<u8>, Answer> {
        let mut seats = self.seats();
        if !is_split {
            seats.sort_by_key(|seat| (!seat.has_started(), seat.desk.is_err()));
            seats.truncate(1);
        }
        let (parts, busy) = ask_all(&seats, PATIENCE, |desk| desk.ask(question.clone()));
        match busy.first() {
            // A list with rows left out would pass for a whole one.
            Some(seat) => Err(Answer::busy(&seat.busy())),
            None if is_split || !parts.is_empty() => Ok(interleave(&parts)),
            None => Err(Answer::busy("no partition runs on this node, so it holds no tables")),
        }
    }

    fn metrics(&self, manifest: &Manifest) -> Result<Exposition, Answer> {
        let (seats, runs) = self.glance();
        let mut out = Exposition::of(manifest, &runs);
        out.metric("group_ok", "group", "1 while the node can reach it.");
        out.value(&self.group, &u8::from(locked(&self.trouble).is_none()));
        out.metric("partitions", "", "How many partitions the node has.");
        out.value("", &seats.len());
        out.metric("partition_up", "partition", "1 unless it is recovering, busy or stopped.");
        for seat in &seats {
            out.value(&seat.partition.to_string(), &u8::from(seat.is_among(&runs)));
        }
        out.metric("partition_lag_messages", "partition", "Its streams' unread messages.");
        for seat in &seats {
            seat.known_lag(&runs).inspect(|lag| out.value(&seat.partition.to_string(), lag));
        }
        Ok(out)
    }

    fn health(&self) -> Result<Answer, Answer> {
        let seats = self.seats();
        let (runs, busy) = ask_all(&seats, PATIENCE, Desk::survey);
        let condition = |component: &str, kind, detail| Condition {
            component: component.into(),
            kind,
            detail,
            figure: None,
        };
        let stopped = seats.iter().filter_map(|seat| Some((seat, seat.desk.clone().err()?)));
        let failing = stopped.chain(busy.into_iter().map(|seat| (seat, seat.busy())));
        let failing =
            failing.map(|(seat, why)| (Some(seat.partition), condition("run", "run", Some(why))));
        let group = (None, condition(&self.group, "group", locked(&self.trouble).clone()));
        Ok(health(&runs, &[group].into_iter().chain(failing).collect::<Vec<_>>()))
    }

    fn status(&self, manifest: &Manifest) -> Result<Vec<u8>, Answer> {
        let ((seats, runs), mut table) = (self.glance(), Vec::new());
        for seat in &seats {
            let state = match &seat.desk {
                Err(_) => "stopped",
                Ok(_) if seat.is_among(&runs) => "running",
                Ok(_) if seat.has_started() => "busy",
                Ok(_) => "recovering",
            };
            let (state, lag) = (text(state), Datum::from(seat.known_lag(&runs).map(number)));
            write_cells(&[number(seat.partition as u64), state, lag], &mut table);
        }
        Ok(status(manifest, &runs, array(&mut table)))
    }

    fn keeper(&self, table: &Input) -> Result<&Desk, Answer> {
        let advice = match table.connector {
            Some(_) => "write to the table's topic",
            None => "give the table a Kafka topic, and write to that",
        };
        let why = format!("each partition of a group has its own copy of `{}`", table.name);
        Err(Answer::text(409, &format!("{why}; {advice}")))
    }
}
