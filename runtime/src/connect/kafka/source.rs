//! Reading every partition of a topic, or one. The offsets are kept in the marks, and not by the cluster.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message as _, Offset};
use xxhash_rust::xxh3::xxh3_64;

use super::client::{Cluster, Listener};
use super::merge::{Fault, Merge};
use super::survey::{Offsets, Survey, Topic};
use crate::connect::pulse::Pulse;
use crate::connect::{Arrival, Inlet, Link, Message, Messages, Settings, Source};

const DEFAULTS: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("enable.auto.offset.store", "false"),
    ("auto.offset.reset", "error"),
    ("isolation.level", "read_committed"),
    ("enable.partition.eof", "true"),
    // These two are for each partition.
    ("queued.min.messages", "20000"),
    ("queued.max.messages.kbytes", "2048"),
    ("max.partition.fetch.bytes", "524288"),
    // A survey waits behind a fetch, and so does a partition whose queue was full.
    ("fetch.max.bytes", "4194304"),
    ("fetch.wait.max.ms", "100"),
    ("fetch.queue.backoff.ms", "10"),
];
/// The mark that says which topic the other marks belong to.
const TOPIC: u32 = u32::MAX;
const BATCH_BYTES: usize = 256 << 10;
/// How long the other partitions wait for one that has messages and does not bring them.
const PATIENCE: Duration = Duration::from_secs(5);
/// A source that is further behind than this is not caught up.
const MOST_LAG: Duration = Duration::from_secs(2);

pub struct KafkaSource {
    cluster: Cluster,
    /// Where to begin when there are no marks. `Offset::Offset` holds a time.
    start: Offset,
    only: Option<usize>,
}

/// Why reading has stopped.
enum Stop {
    Closed,
    Repartitioned,
    Failed(KafkaError),
    Other(String),
}

impl From<KafkaError> for Stop {
    fn from(error: KafkaError) -> Self {
        Self::Failed(error)
    }
}

impl KafkaSource {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let mut cluster = Cluster::new(settings, DEFAULTS)?;
        // librdkafka needs a name, though the group is never joined.
        let prefix = settings.get("group.id.prefix").unwrap_or("rulec");
        cluster.config.set("group.id", format!("{prefix}-{}", settings.identity));
        let time = settings.parse::<u64>("scan.startup.timestamp.millis")?;
        let start = match (time, settings.get("scan.startup.mode")) {
            (Some(time), _) => Offset::Offset(time.try_into().unwrap_or(i64::MAX)),
            (None, None | Some("earliest")) => Offset::Beginning,
            (None, Some("latest")) => Offset::End,
            (None, Some(other)) => {
                return Err(format!(
                    "`scan.startup.mode` is earliest or latest, and not `{other}`"
                ));
            }
        };
        Ok(Self { cluster, start, only: settings.partition })
    }
}

impl Source for KafkaSource {
    fn receive(&mut self, inlet: &mut Inlet) -> Result<(), String> {
        let Cluster { config, topic, timeout } = &self.cluster;
        loop {
            let mut consumer: BaseConsumer<_> = config
                .create_with_context(Listener::default())
                .map_err(|error| error.to_string())?;
            consumer.set_nonempty_callback(waker());
            let topic = Topic {
                consumer: Arc::new(consumer),
                name: topic.clone(),
                timeout: *timeout,
                only: self.only,
            };
            let Err(stop) = Reader { topic: &topic, inlet }.read(self.start);
            // Closing the consumer can take seconds, which are not silence.
            if inlet.link() == Link::Up {
                inlet.set_link(Link::Behind);
            }
            match stop {
                Stop::Closed => return Ok(()),
                Stop::Repartitioned => {}
                Stop::Failed(error) => return Err(topic.explain(&error)),
                Stop::Other(reason) => return Err(reason),
            }
        }
    }
}

/// The life of one consumer.
struct Reader<'a> {
    topic: &'a Topic,
    inlet: &'a mut Inlet,
}

impl Reader<'_> {
    fn read(&mut self, start: Offset) -> Result<Infallible, Stop> {
        let (ask, answers) = self.topic.surveyor(self.inlet.clone());
        let _ = ask.send(());
        let mut survey = loop {
            self.check_client()?;
            match answers.try_recv() {
                Ok(answer) => break answer?,
                Err(_) => thread::park(),
            }
        };
        let is_first = self.inlet.marks().get(&TOPIC) != Some(&self.topic_hash());
        if is_first {
            self.pin(start, &survey)?;
        }
        let starts = self.positions();
        let queues = self.assign(&survey.partitions, &starts)?;
        let mut merge = Merge::new(&queues, &starts);
        merge.set_ends(&survey.ends, false);
        let mut pulse = Pulse::new(Instant::now(), is_first);
        let mut chase =
            Chase { goal: survey.ends.clone(), since: Instant::now(), was_quick: false };
        let mut waiting_since = None;
        loop {
            self.check_client()?;
            let now = Instant::now();
            if let Ok(answer) = answers.try_recv() {
                survey = answer?;
                if survey.partitions.len() != queues.len() {
                    return Err(Stop::Repartitioned);
                }
                let was_slow = pulse.is_slow(now);
                pulse.answer(now);
                merge.set_ends(&survey.ends, was_slow);
            }
            if pulse.ask(now) {
                let _ = ask.send(());
            }
            merge.refill().map_err(|fault| self.recover(fault))?;
            let is_caught_up = chase.is_close(&merge, &survey.ends, now);
            self.inlet.set_lag(merge.lag());
            self.inlet.set_link(match survey.partitions.len() - survey.ends.len() {
                0 => pulse.link(now, is_caught_up),
                count => Link::Down(format!("{count} of the topic's partitions have no leader")),
            });

            let is_waiting = pulse.is_slow(now) || merge.is_waiting();
            waiting_since = is_waiting.then(|| waiting_since.unwrap_or(now));
            let is_held = waiting_since.is_some_and(|since| now - since < PATIENCE);
            if is_held || !self.hand_over(&mut merge)? {
                thread::park_timeout(pulse.rest(now));
            }
        }
    }

    /// librdkafka mends most faults itself. A survey finds those that last.
    fn check_client(&self) -> Result<(), Stop> {
        if self.inlet.is_closed() {
            return Err(Stop::Closed);
        }
        while let Some(event) = self.topic.consumer.poll(Duration::ZERO) {
            match event {
                Err(
                    error @ (KafkaError::MessageConsumption(RDKafkaErrorCode::AllBrokersDown)
                    | KafkaError::MessageConsumptionFatal(_)),
                ) => return Err(error.into()),
                Err(_) => {}
                Ok(_) => return Err(Stop::Other("a message came outside its partition".into())),
            }
        }
        Ok(())
    }

    fn topic_hash(&self) -> u64 {
        xxh3_64(self.topic.name.as_bytes())
    }

    fn positions(&self) -> Offsets {
        let marks = self.inlet.marks().range(..TOPIC);
        marks.map(|(partition, next)| (*partition as usize, *next as i64)).collect()
    }

    /// Fixes where the first start begins, so that no later one skips what came meanwhile.
    fn pin(&mut self, start: Offset, survey: &Survey) -> Result<(), Stop> {
        let mut starts = Offsets::new();
        if start != Offset::Beginning {
            starts.clone_from(&survey.ends);
            starts.extend(self.topic.offsets(survey.partitions.iter().copied(), start)?);
        }
        // These marks can wait long for the tables to load.
        let mut firsts = self.topic.offsets(survey.ends.keys().copied(), Offset::Beginning)?;
        firsts.extend(&starts);
        self.inlet.set_lag(survey.advance(&mut firsts));
        let old = self.inlet.marks().keys().map(|key| (*key, None));
        let marks = old.chain(as_marks(starts)).chain([(TOPIC, Some(self.topic_hash()))]).collect();
        self.send(self.inlet.messages(), marks)
    }

    /// A partition with no mark is new, or has had no message, and is read from its beginning.
    fn assign(
        &self,
        partitions: &BTreeSet<usize>,
        starts: &Offsets,
    ) -> Result<Vec<(usize, PartitionQueue<Listener>)>, Stop> {
        let Topic { consumer, name, .. } = self.topic;
        let queue = |&partition| {
            let mut queue = consumer.split_partition_queue(name, partition as i32)?;
            queue.set_nonempty_callback(waker());
            Some((partition, queue))
        };
        let queues = partitions.iter().map(queue).collect::<Option<_>>();
        let start = |partition| {
            starts.get(&partition).map_or(Offset::Beginning, |next| Offset::Offset(*next))
        };
        consumer.assign(
            &self.topic.list(partitions.iter().map(|&partition| (partition, start(partition))))?,
        )?;
        queues.ok_or_else(|| Stop::Other(format!("cannot open the partitions of `{name}`")))
    }

    /// Says whether there was anything to hand over.
    fn hand_over(&mut self, merge: &mut Merge<'_>) -> Result<bool, Stop> {
        let mut messages = self.inlet.messages();
        let (topic, wants_headers) = (&self.topic.name, messages.wants_headers());
        let moved = merge.drain(|message| {
            push(&mut messages, message, topic, wants_headers);
            messages.size() < BATCH_BYTES
        });
        let moved = moved.map_err(|fault| self.recover(fault))?;
        if moved.is_empty() {
            return Ok(false);
        }
        self.send(messages, as_marks(moved).collect()).map(|()| true)
    }

    fn send(&mut self, messages: Messages, marks: Vec<(u32, Option<u64>)>) -> Result<(), Stop> {
        let arrival = Arrival { messages, marks, when_stored: Box::new(|| {}) };
        self.inlet.send(arrival).ok_or(Stop::Closed)
    }

    fn recover(&mut self, (partition, error): Fault) -> Stop {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AutoOffsetReset) {
            return error.into();
        }
        self.skip_lost(partition).map_or_else(|stop| stop, Stop::Other)
    }

    /// Moves to their beginnings the `faulty` partition, and any other whose next message is gone.
    fn skip_lost(&mut self, faulty: usize) -> Result<String, Stop> {
        let positions = self.positions();
        let partitions = self.topic.survey()?.ends.into_keys();
        let mut firsts = self.topic.offsets(partitions, Offset::Beginning)?;
        firsts.retain(|partition, first| {
            *partition == faulty || positions.get(partition).is_some_and(|next| next < first)
        });
        let describe = |(partition, first): (&usize, &i64)| {
            let next = positions.get(partition).unwrap_or(&0);
            format!("partition {partition} has no offset {next} and resumes at {first}")
        };
        let gaps: Vec<_> = firsts.iter().map(describe).collect();
        let (topic, gaps) = (&self.topic.name, gaps.join(", "));
        let loss = format!("messages of `{topic}` were deleted before they were read: {gaps}");
        // The link stays down until the pipeline has looked, so that the report cannot be missed.
        self.inlet.set_link(Link::Down(loss.clone()));
        let (stored, is_stored) = mpsc::channel();
        let (messages, marks) = (self.inlet.messages(), as_marks(firsts).collect());
        let when_stored = Box::new(move || _ = stored.send(()));
        let is_open = self.inlet.send(Arrival { messages, marks, when_stored });
        if is_open && is_stored.recv().is_ok() { Ok(loss) } else { Err(Stop::Closed) }
    }
}

/// A busy topic always has more, so being caught up means soon reaching where it ended a moment ago.
struct Chase {
    goal: Offsets,
    since: Instant,
    was_quick: bool,
}

impl Chase {
    fn is_close(&mut self, merge: &Merge<'_>, ends: &Offsets, now: Instant) -> bool {
        if merge.has_reached(&self.goal) {
            self.was_quick = now - self.since < MOST_LAG || merge.has_reached(ends);
            self.goal.clone_from(ends);
            self.since = now;
        }
        self.was_quick && now - self.since < MOST_LAG
    }
}

#[inline]
fn push(messages: &mut Messages, message: &BorrowedMessage<'_>, topic: &str, wants_headers: bool) {
    let headers = if wants_headers { super::headers::headers(message) } else { Vec::new() };
    messages.push(&Message {
        payload: message.payload().unwrap_or_default(),
        topic: Some(topic),
        key: message.key(),
        partition: Some(message.partition().into()),
        offset: Some(message.offset()),
        timestamp: message.timestamp().to_millis().and_then(|millis| millis.checked_mul(1000)),
        headers: &headers,
    });
}

fn as_marks(
    offsets: impl IntoIterator<Item = (usize, i64)>,
) -> impl Iterator<Item = (u32, Option<u64>)> {
    offsets.into_iter().map(|(partition, next)| (partition as u32, Some(next as u64)))
}

fn waker() -> impl Fn() + Send + Sync {
    let reader = thread::current();
    move || reader.unpark()
}
