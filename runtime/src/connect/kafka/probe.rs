//! Finds out whether a consumer group can be reached. A member only hears of faults, never of their end.

use std::sync::Arc;
use std::time::Duration;

use rdkafka::Offset;
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, KafkaResult};

use super::client::{Cluster, Listener};
use super::survey::Topic;
use crate::connect::Settings;

const DEFAULTS: &[(&str, &str)] =
    &[("enable.auto.commit", "false"), ("reconnect.backoff.max.ms", "1000")];

/// A client that asks about a group without joining it.
pub struct GroupProbe(Topic);

impl GroupProbe {
    /// For the group with a name, which reads the stream that has these settings.
    pub fn new(name: &str, stream: &Settings) -> Result<Self, String> {
        let Cluster { mut config, topic, timeout } = Cluster::new(stream, DEFAULTS)?;
        let consumer = config.set("group.id", name).create_with_context(Listener::default());
        let consumer = Arc::new(consumer.map_err(|error| error.to_string())?);
        Ok(Self(Topic { consumer, name: topic, timeout, only: None }))
    }

    /// Waits for the cluster to know the topic, and for the group's coordinator to answer.
    pub fn check(&self) -> Result<(), String> {
        let result = self.ask();
        while self.0.consumer.poll(Duration::ZERO).is_some() {}
        result.map_err(|error| self.0.explain(&error))
    }

    fn ask(&self) -> KafkaResult<()> {
        let Topic { consumer, name, timeout, .. } = &self.0;
        let metadata = consumer.fetch_metadata(Some(name), *timeout)?;
        if let Some(error) = metadata.topics().iter().find_map(|topic| topic.error()) {
            return Err(KafkaError::MetadataFetch(error.into()));
        }
        let first = self.0.list([(0, Offset::Invalid)].into_iter())?;
        consumer.committed_offsets(first, *timeout).map(drop)
    }
}
