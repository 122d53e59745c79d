//! Asking the cluster about a topic's partitions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::{Offset, TopicPartitionList};

use super::client::Listener;
use crate::connect::Inlet;

/// A reader that has asked for no survey in this time is waiting for its pipeline.
const UNASKED: Duration = Duration::from_secs(2);

/// An offset for each of some partitions.
pub type Offsets = BTreeMap<usize, i64>;

pub struct Survey {
    /// Those that are read.
    pub partitions: BTreeSet<usize>,
    /// The offset after the last committed message, of each partition that has a leader.
    pub ends: Offsets,
}

impl Survey {
    /// Moves earlier ends up to these, and says by how many messages in all.
    pub fn advance(&self, ends: &mut Offsets) -> u64 {
        let step = |(&partition, &end): (&usize, &i64)| {
            u64::try_from(end - ends.insert(partition, end)?).ok()
        };
        self.ends.iter().filter_map(step).sum()
    }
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
        let partitions = topic.map_or_default(|topic| topic.partitions());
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
    /// While no request comes, it adds the new messages to the lag of `inlet`.
    pub fn surveyor(&self, inlet: Inlet) -> (Sender<()>, Receiver<KafkaResult<Survey>>) {
        let ((ask, requests), (answer, answers)) = (channel(), channel());
        let (topic, caller) = (self.clone(), thread::current());
        thread::spawn(move || {
            let mut ends = Offsets::new();
            loop {
                let is_asked = match requests.recv_timeout(UNASKED) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    request => request.is_ok(),
                };
                let survey = topic.survey();
                let growth = survey.as_ref().map_or(0, |survey| survey.advance(&mut ends));
                if !is_asked {
                    inlet.set_lag(inlet.lag() + growth);
                } else if answer.send(survey).is_ok() {
                    caller.unpark();
                }
            }
        });
        (ask, answers)
    }
}
