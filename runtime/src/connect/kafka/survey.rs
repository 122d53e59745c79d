//! Asking the cluster about a topic's partitions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::{Offset, TopicPartitionList};

use super::client::Listener;

/// An offset for each of some partitions.
pub type Offsets = BTreeMap<usize, i64>;

pub struct Survey {
    /// Those that are read.
    pub partitions: BTreeSet<usize>,
    /// The offset after the last committed message, of each partition that has a leader.
    pub ends: Offsets,
}

#[derive(Clone)]
pub struct Topic {
    pub consumer: Arc<BaseConsumer<Listener>>,
    pub name: String,
    pub timeout: Duration,
    /// The only partition that is read, unless all are.
    pub only: Option<usize>,
}

impl Topic {
    pub fn survey(&self) -> KafkaResult<Survey> {
        let metadata = self.consumer.fetch_metadata(Some(&self.name), self.timeout)?;
        let topic = metadata.topics().first();
        if let Some(error) = topic.and_then(|topic| topic.error()) {
            return Err(KafkaError::MetadataFetch(error.into()));
        }
        let partitions = topic.map(|topic| topic.partitions()).unwrap_or_default();
        let read =
            partitions.iter().filter(|own| self.only.is_none_or(|only| only == own.id() as usize));
        let led = read.clone().filter(|partition| partition.leader() >= 0);
        let ends = self.offsets(led.map(|partition| partition.id() as usize), Offset::End)?;
        let partitions: BTreeSet<_> = read.map(|partition| partition.id() as usize).collect();
        Ok(Survey { partitions, ends })
    }

    /// An error as a message.
    pub fn explain(&self, error: &KafkaError) -> String {
        format!("cannot read the topic `{}`: {}", self.name, self.consumer.context().explain(error))
    }

    /// Where these partitions begin, end or reach a time. One that has not reached it is left out.
    pub fn offsets(
        &self,
        partitions: impl Iterator<Item = usize>,
        at: Offset,
    ) -> KafkaResult<Offsets> {
        let question = self.list(partitions.map(|partition| (partition, at)))?;
        let mut offsets = Offsets::new();
        if question.count() > 0 {
            for answer in self.consumer.offsets_for_times(question, self.timeout)?.elements() {
                answer.error()?;
                if let Offset::Offset(offset) = answer.offset() {
                    offsets.insert(answer.partition() as usize, offset);
                }
            }
        }
        Ok(offsets)
    }

    pub fn list(
        &self,
        offsets: impl Iterator<Item = (usize, Offset)>,
    ) -> KafkaResult<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        for (partition, offset) in offsets {
            list.add_partition_offset(&self.name, partition as i32, offset)?;
        }
        Ok(list)
    }

    /// Starts a thread that answers each request with a survey, and wakes the calling thread.
    pub fn surveyor(&self) -> (Sender<()>, Receiver<KafkaResult<Survey>>) {
        let ((ask, requests), (answer, answers)) = (channel(), channel());
        let (topic, caller) = (self.clone(), thread::current());
        thread::spawn(move || {
            while requests.recv().is_ok() && answer.send(topic.survey()).is_ok() {
                caller.unpark();
            }
        });
        (ask, answers)
    }
}
