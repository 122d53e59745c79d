//! `--group`: the same binary on many nodes, with the partitions of its Kafka topics shared among them.
//!
//! Kafka's consumer group says which partitions a node has. Each of those is an ordinary run, with
//! its own thread, rules, connections and state folder. The folder is on shared storage, and its
//! [`lease`] moves with the partition.

mod charter;
mod homes;
mod lease;
mod partition;
mod screen;
mod spelling;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use charter::{Charter, Hindrance};
use homes::Homes;
use partition::{Ending, Partition};

use super::args::Args;
use super::durable::Folder;
use super::host::Host;
use super::links::is_health;
use super::report::Report;
use super::serve::{NodeServer, Seat};
use super::signals::catch_signals;
use super::{NewPipeline, Stop};
use crate::connect::{self, GroupProbe, Membership, Settings};
use crate::pipeline::{InputKind, Manifest};
use crate::saved::fingerprint;

const POLL: Duration = Duration::from_millis(100);
/// How long a node waits to start a partition again. One that was taken from it is by then no longer assigned to it.
const RETRY: Duration = Duration::from_secs(3);
const COMMIT_EVERY: Duration = Duration::from_secs(5);

/// What a node's partitions have in common.
struct Shared {
    manifest: &'static Manifest,
    new_pipeline: NewPipeline,
    args: Args,
    /// The group's own folder.
    folder: Folder,
    /// For each stream that has a key, the homes of its keys. Joined streams share them.
    homes: BTreeMap<usize, Arc<Mutex<Homes>>>,
}

struct Node<'a> {
    shared: Arc<Shared>,
    membership: Membership,
    /// The streams' settings.
    streams: Vec<Settings>,
    report: &'a mut Report,
    running: BTreeMap<usize, Partition>,
    /// There is one once a partition has started.
    charter: Option<Charter>,
    next_start: Instant,
    next_commit: Instant,
    /// What was last said to be wrong.
    trouble: Option<String>,
    /// Why a partition last stopped or could not start.
    setback: String,
    /// There is one with `--serve`.
    server: Option<NodeServer>,
}

/// Works on the partitions that the group gives this node, until a signal or a failure.
pub(super) fn run(
    manifest: &'static Manifest,
    new_pipeline: NewPipeline,
    name: &str,
    args: &Args,
    host: &Host,
    report: &mut Report,
) -> Result<(), Stop> {
    let refused = |why| Stop::Refused(format!("`--group`: {why}"));
    charter::check(manifest, args, name).map_err(refused)?;
    let streams = check_connectors(manifest, host).map_err(Stop::Refused)?;
    let serve = |address| serve(address, manifest, name, &streams[0], host, report);
    let server = args.serve.as_deref().map(serve).transpose()?;
    let folder = Folder::at(args.state.clone().unwrap_or_default().join(name));
    folder.create().map_err(|error| {
        Stop::Failed(format!("cannot use {}: {error}", folder.path().display()))
    })?;
    let homes = homes(manifest, new_pipeline().stream_groups(), &folder);
    let must_stop = Arc::<AtomicBool>::default();
    catch_signals(&must_stop).map_err(Stop::Failed)?;
    let mut node = Node {
        shared: Arc::new(Shared { manifest, new_pipeline, args: args.clone(), folder, homes }),
        membership: Membership::join(name, &streams)
            .map_err(|why| Stop::Failed(redact(&streams, &why)))?,
        streams,
        report,
        running: BTreeMap::new(),
        charter: None,
        next_start: Instant::now(),
        next_commit: Instant::now(),
        trouble: None,
        setback: String::new(),
        server,
    };
    node.report.note(&format!("joining the group `{name}`"));
    let mut result = Ok(());
    while result.is_ok() && !must_stop.load(Ordering::Relaxed) {
        result = node.turn();
        node.show_partitions();
    }
    result.and(node.stop())
}

fn serve(
    address: &str,
    manifest: &Manifest,
    group: &str,
    stream: &Settings,
    host: &Host,
    report: &mut Report,
) -> Result<NodeServer, Stop> {
    let probe = GroupProbe::new(group, stream).map_err(|why| Stop::Failed(stream.redact(&why)))?;
    let stream = stream.clone();
    let probe = move || probe.check().map_err(|why| stream.redact(&why));
    NodeServer::start(address, manifest, group, probe, &host.environment, report)
}

/// Checks every connector's settings, and gives those of the streams.
fn check_connectors(manifest: &Manifest, host: &Host) -> Result<Vec<Settings>, String> {
    for (name, sink) in
        manifest.outputs.iter().filter_map(|output| Some((output.name, output.sink?)))
    {
        Settings::new(name, sink, &host.environment)?.checked(connect::sink)?;
    }
    let mut streams = Vec::new();
    for input in manifest.inputs.iter().filter(|input| !is_health(input)) {
        let Some(connector) = input.connector else { continue };
        let settings =
            Settings::new(input.name, connector, &host.environment)?.checked(connect::source)?;
        streams.extend((input.kind == InputKind::Stream).then_some(settings));
    }
    Ok(streams)
}

/// The claims to keys are kept under the names of their fields, so rules with another key start new ones.
fn homes(
    manifest: &Manifest,
    groups: &[&[usize]],
    folder: &Folder,
) -> BTreeMap<usize, Arc<Mutex<Homes>>> {
    let mut by_stream = BTreeMap::new();
    for group in groups {
        let keyed =
            group.iter().copied().filter(|&input| !manifest.inputs[input].key_fields.is_empty());
        let names = keyed.clone().map(|input| &manifest.inputs[input]).flat_map(|input| {
            input
                .key_fields
                .iter()
                .map(|&field| format!("{}.{} ", input.name, input.fields[field].path.join(".")))
        });
        let name = format!(
            "keys-{:016x}",
            fingerprint(names.collect::<String>().to_lowercase().as_bytes())
        );
        let homes = Arc::new(Mutex::new(Homes::new(Folder::at(folder.path().join(name)))));
        by_stream.extend(keyed.map(|input| (input, homes.clone())));
    }
    by_stream
}

fn redact(streams: &[Settings], message: &str) -> String {
    streams.iter().fold(message.to_owned(), |message, settings| settings.redact(&message))
}

impl Node<'_> {
    /// Hears from the group, and starts and stops partitions to match.
    fn turn(&mut self) -> Result<(), Stop> {
        if let Err(why) = self.membership.poll(POLL) {
            self.complain(&why);
        }
        let lost =
            self.running.iter().filter(|(number, _)| !self.membership.assigned().contains(number));
        lost.for_each(|(_, partition)| partition.ask_to_stop());
        let ended: Vec<_> =
            self.running.extract_if(.., |_, partition| partition.has_ended()).collect();
        ended.into_iter().try_for_each(|(number, partition)| self.conclude(number, partition))?;
        let assigned = self.membership.assigned().iter().copied();
        let new: Vec<_> = assigned.filter(|number| !self.running.contains_key(number)).collect();
        if !new.is_empty() && Instant::now() >= self.next_start {
            self.start(&new)?;
        }
        if Instant::now() >= self.next_commit {
            self.commit();
        }
        Ok(())
    }

    fn start(&mut self, numbers: &[usize]) -> Result<(), Stop> {
        let is_keyed = !self.shared.homes.is_empty();
        let charter = match Charter::verify(&self.shared.folder, &self.membership, is_keyed) {
            Ok(charter) => self.charter.insert(charter),
            Err(Hindrance::ForGood(why)) => return Err(Stop::Failed(redact(&self.streams, &why))),
            Err(Hindrance::ForNow(why)) => {
                self.next_start = Instant::now() + RETRY;
                self.setback = redact(&self.streams, &why);
                self.complain(&why);
                return Ok(());
            }
        };
        for &number in numbers {
            let partition = Partition::start(&self.shared, number, charter.partitions);
            self.running
                .insert(number, partition.map_err(|error| Stop::Failed(error.to_string()))?);
        }
        (self.trouble, self.next_commit) = (None, Instant::now() + 5 * POLL);
        Ok(())
    }

    /// Tells the server of those that run, and those that should.
    fn show_partitions(&self) {
        let Some(server) = &self.server else { return };
        let mut numbers = self.membership.assigned().clone();
        numbers.extend(self.running.keys());
        let seat = |partition| {
            let own = self.running.get(&partition);
            let stopped = || format!("partition {partition} waits to start: {}", self.setback);
            Seat {
                partition,
                desk: own.map(|own| own.desk.clone()).ok_or_else(stopped),
                lag: own.and_then(Partition::standing).unwrap_or_default().lag,
            }
        };
        server.show(numbers.into_iter().map(seat).collect());
    }

    fn commit(&mut self) {
        self.next_commit = Instant::now() + COMMIT_EVERY;
        let offsets = self
            .running
            .iter()
            .filter_map(|(number, own)| Some((*number, own.standing()?.offset?)));
        if let Some(charter) = &self.charter {
            self.membership.commit(&offsets.collect::<Vec<_>>(), &charter.identity);
        }
    }

    /// Waits for a partition to end, and passes on a failure that starting it again would not mend.
    fn conclude(&mut self, number: usize, partition: Partition) -> Result<(), Stop> {
        match partition.wait() {
            Ending::Released => self.report.note(&format!("partition {number} has been given up")),
            Ending::Interrupted(why) => {
                self.next_start = Instant::now() + RETRY;
                self.report.warn(&format!("partition {number} has stopped: {why}"));
                self.setback = why;
            }
            Ending::Failed(stop) => return Err(stop),
        }
        Ok(())
    }

    /// Stops every partition, and only then leaves the group, so that the next owners find checkpoints.
    fn stop(mut self) -> Result<(), Stop> {
        self.running.values().for_each(Partition::ask_to_stop);
        self.commit();
        let running = std::mem::take(&mut self.running).into_iter();
        let results: Vec<_> =
            running.map(|(number, partition)| self.conclude(number, partition)).collect();
        results.into_iter().collect()
    }

    fn complain(&mut self, why: &str) {
        let why = redact(&self.streams, why);
        if self.trouble.as_ref() != Some(&why) {
            self.report.warn(&format!("{why}; the node will keep trying"));
        }
        self.trouble = Some(why);
    }
}
