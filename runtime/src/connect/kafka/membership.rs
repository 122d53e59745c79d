//! A place in a consumer group, which says what partitions a node is to work on. It reads no messages.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::Offset;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use super::client::{Cluster, Listener};
use super::survey::Topic;
use crate::connect::Settings;

const DEFAULTS: &[(&str, &str)] = &[
    ("enable.auto.commit", "false"),
    ("auto.offset.reset", "latest"),
    ("queued.min.messages", "1"),
    // Only the partitions that move are interrupted.
    ("partition.assignment.strategy", "cooperative-sticky"),
    ("session.timeout.ms", "10000"),
    ("heartbeat.interval.ms", "500"),
    ("topic.metadata.refresh.interval.ms", "10000"),
];

/// A node's membership.
pub struct Membership {
    /// The topic of each stream. The group subscribes to the first.
    topics: Vec<Topic>,
    assigned: BTreeSet<usize>,
}

impl Membership {
    /// Starts to join the group with a name, for the streams that have these settings.
    pub fn join(name: &str, streams: &[Settings]) -> Result<Self, String> {
        let open = |settings| {
            let Cluster { mut config, topic, timeout } = Cluster::new(settings, DEFAULTS)?;
            let consumer = config.set("group.id", name).create_with_context(Listener::default());
            let consumer = Arc::new(consumer.map_err(|error| error.to_string())?);
            Ok(Topic { consumer, name: topic, timeout, only: None })
        };
        let topics: Vec<_> = streams.iter().map(open).collect::<Result<_, String>>()?;
        topics[0].consumer.subscribe(&[&topics[0].name]).map_err(|error| error.to_string())?;
        Ok(Self { topics, assigned: BTreeSet::new() })
    }

    /// Waits a moment for the group to change. An error mends itself if it can.
    pub fn poll(&mut self, patience: Duration) -> Result<(), String> {
        let first = &self.topics[0];
        self.topics[1..].iter().for_each(|other| drop(other.consumer.poll(Duration::ZERO)));
        let error = first.consumer.poll(patience).and_then(Result::err);
        let list = first.consumer.assignment().map_err(|error| first.explain(&error))?;
        self.assigned = list.elements().iter().map(|own| own.partition() as usize).collect();
        first.consumer.pause(&list).map_err(|error| first.explain(&error))?;
        let is_noise = |error: &KafkaError| {
            error.rdkafka_error_code() == Some(RDKafkaErrorCode::AllBrokersDown)
        };
        error.filter(|error| !is_noise(error)).map_or(Ok(()), |error| Err(first.explain(&error)))
    }

    /// The partitions that are this node's, as of the last poll.
    pub fn assigned(&self) -> &BTreeSet<usize> {
        &self.assigned
    }

    /// Each topic's name, and how many partitions it has.
    pub fn sizes(&self) -> Result<Vec<(&str, usize)>, String> {
        let size = |topic: &Topic| topic.survey().map_err(|error| topic.explain(&error));
        self.topics.iter().map(|topic| Ok((&*topic.name, size(topic)?.partitions.len()))).collect()
    }

    /// The notes that the group's members have left with the offsets of its first `count` partitions.
    pub fn notes(&self, count: usize) -> Result<BTreeSet<String>, String> {
        let first = &self.topics[0];
        let list = first.list((0..count).map(|partition| (partition, Offset::Invalid)));
        let list = list.and_then(|list| first.consumer.committed_offsets(list, first.timeout));
        let list = list.map_err(|error| first.explain(&error))?;
        let elements = list.elements();
        Ok(elements
            .iter()
            .map(|own| own.metadata().to_owned())
            .filter(|note| !note.is_empty())
            .collect())
    }

    /// Tells the group how far some partitions have come, for tools that watch its lag, and leaves a note.
    pub fn commit(&self, offsets: &[(usize, u64)], note: &str) {
        let first = &self.topics[0];
        let offsets =
            offsets.iter().map(|&(partition, next)| (partition, Offset::Offset(next as i64)));
        if let Some(list) = first.list(offsets).ok().filter(|list| list.count() > 0) {
            list.elements().iter_mut().for_each(|own| own.set_metadata(note));
            // The offsets that count are in the checkpoints, so a failure loses nothing.
            first.consumer.commit(&list, CommitMode::Async).ok();
        }
    }
}
