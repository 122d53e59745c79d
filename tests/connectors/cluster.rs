//! librdkafka's mock cluster, which speaks Kafka's protocol on loopback ports, and clients of it.

use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::OwnedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::Value;

use crate::harness::eventually;

pub struct Cluster {
    producer: BaseProducer,
    pub mock: MockCluster<'static, DefaultProducerContext>,
    partitions: i32,
}

impl Cluster {
    pub fn start(brokers: i32, topics: &[&str], partitions: i32) -> Self {
        let mock = MockCluster::new(brokers).unwrap();
        topics.iter().for_each(|topic| mock.create_topic(topic, partitions, 1).unwrap());
        Self { producer: producer(&mock.bootstrap_servers()), mock, partitions }
    }

    /// Ends an outage. The producer is replaced, as it would be slow to notice.
    pub fn resume(&mut self) {
        self.mock.broker_up(-1).unwrap();
        self.producer = producer(&self.address());
    }

    pub fn address(&self) -> String {
        self.mock.bootstrap_servers()
    }

    pub fn send(&self, record: BaseRecord<'_, str, str>) {
        self.producer.send(record).map_err(|(error, _)| error).unwrap();
    }

    /// Sends messages with one key, and waits.
    pub fn publish(&self, topic: &str, key: &str, payloads: impl IntoIterator<Item = String>) {
        for payload in payloads {
            self.send(BaseRecord::to(topic).key(key).payload(&payload));
        }
        self.flush();
    }

    /// Waits until the cluster has all that was sent.
    pub fn flush(&self) {
        assert!(eventually(|| {
            self.producer.poll(Duration::from_millis(1));
            self.producer.in_flight_count() == 0
        }));
    }

    /// Reads a topic from its beginning.
    pub fn reader(&self, topic: &str) -> Reader {
        let consumer: BaseConsumer =
            config(&self.address()).set("group.id", "test").create().unwrap();
        consumer.assign(&self.beginnings(topic)).unwrap();
        Reader { consumer, messages: Vec::new() }
    }

    /// The offsets that a group has committed in a topic.
    pub fn committed(&self, group: &str, topic: &str) -> Vec<i64> {
        let consumer: BaseConsumer =
            config(&self.address()).set("group.id", group).create().unwrap();
        let offsets = consumer.committed_offsets(self.beginnings(topic), None).unwrap();
        offsets.elements().iter().filter_map(|own| own.offset().to_raw()).collect()
    }

    fn beginnings(&self, topic: &str) -> TopicPartitionList {
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, self.partitions - 1);
        partitions.set_all_offsets(Offset::Beginning).unwrap();
        partitions
    }
}

fn producer(address: &str) -> BaseProducer {
    let mut config = config(address);
    config.set("enable.idempotence", "true").set("queue.buffering.max.messages", "0");
    config.set("compression.codec", "lz4").create().unwrap()
}

fn config(address: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", address).set("reconnect.backoff.max.ms", "200");
    config
        .set("fetch.queue.backoff.ms", "10")
        .set("fetch.wait.max.ms", "50")
        .set("enable.auto.commit", "false");
    config
}

pub struct Reader {
    pub consumer: BaseConsumer,
    messages: Vec<OwnedMessage>,
}

impl Reader {
    /// All that have come so far.
    pub fn messages(&mut self) -> &[OwnedMessage] {
        while let Some(event) = self.consumer.poll(Duration::ZERO) {
            self.messages.extend(event.map(|message| message.detach()));
        }
        &self.messages
    }

    pub fn rows(&mut self) -> Vec<Value> {
        let payloads = self.messages().iter().filter_map(Message::payload);
        payloads.map(|payload| serde_json::from_slice(payload).unwrap()).collect()
    }
}
