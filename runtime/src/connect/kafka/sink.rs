//! Producing to a topic.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, channel};

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer as _, ThreadedProducer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::{Cluster, Listener, Report};
use crate::connect::receipts::{Receipt, Receipts};
use crate::connect::{Failure, Letter, Settings, Sink};
use crate::pipeline::Change;

const DEFAULTS: &[(&str, &str)] = &[
    ("request.required.acks", "all"),
    ("enable.idempotence", "true"),
    ("message.timeout.ms", "10000"),
    ("queue.buffering.max.ms", "1"),
    // Java's choice of partition. Rows with no key all go to one, and so stay in order.
    ("partitioner", "murmur2"),
    ("sticky.partitioning.linger.ms", "0"),
];
const ID_HEADER: &str = "rulec-id";
/// Well within what librdkafka queues.
const MOST_IN_FLIGHT: usize = 10_000;

pub struct KafkaSink {
    receipts: Receipts,
    writer: Writer,
}

struct Writer {
    cluster: Cluster,
    key_columns: Vec<String>,
    producer: Option<Producer>,
    /// A broker refuses a whole batch for one message's fault, so this many are now sent alone.
    suspects: usize,
}

struct Producer {
    client: ThreadedProducer<Listener>,
    reports: Receiver<Report>,
}

impl KafkaSink {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let mut cluster = Cluster::new(settings, DEFAULTS)?;
        let config = &mut cluster.config;
        if matches!(config.get("request.required.acks"), Some("0" | "1"))
            || config.get("enable.idempotence") == Some("false")
            || config.get("retries") == Some("0")
        {
            // Without idempotence, only this keeps retries in order.
            config.set("enable.idempotence", "false").set("max.in.flight", "1");
        }
        let key_columns = settings.get("primary_key").into_iter().flat_map(|key| key.split(','));
        let key_columns = key_columns.map(|column| column.trim().to_owned()).collect();
        let writer = Writer { cluster, key_columns, producer: None, suspects: 0 };
        Ok(Self { receipts: Receipts::default(), writer })
    }
}

impl Sink for KafkaSink {
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
        self.receipts.deliver(letters, || {
            self.writer
                .write(letters)
                .unwrap_or_else(|reason| vec![Err(Failure::Retry(reason, None))])
        })
    }

    fn check(&mut self) -> Result<(), String> {
        let producer = self.writer.take_producer()?;
        let Cluster { topic, timeout, .. } = &self.writer.cluster;
        let metadata = producer.client.client().fetch_metadata(Some(topic), *timeout);
        let outcome = metadata.and_then(|metadata| {
            let error = metadata.topics().iter().find_map(|topic| topic.error());
            error.map_or(Ok(()), |error| Err(KafkaError::MetadataFetch(error.into())))
        });
        outcome.map_err(|error| self.writer.explain(&producer, &error))?;
        self.writer.producer = Some(producer);
        Ok(())
    }
}

impl Writer {
    /// The producer. It is not put back after a failure, so that what it still holds is dropped.
    fn take_producer(&mut self) -> Result<Producer, String> {
        if let Some(producer) = self.producer.take() {
            return Ok(producer);
        }
        let (sender, reports) = channel();
        let client = self.cluster.config.create_with_context(Listener::reporting_to(sender));
        Ok(Producer { client: client.map_err(|error| error.to_string())?, reports })
    }

    /// Gives receipts up to the first letter that fails.
    fn write(&mut self, letters: &[Letter]) -> Result<Vec<Receipt>, String> {
        let count = letters.len().min(if self.suspects > 0 { 1 } else { MOST_IN_FLIGHT });
        let producer = self.take_producer()?;
        let mut outcomes = Vec::new();
        for (place, letter) in letters[..count].iter().enumerate() {
            match self.send(&producer, letter, place) {
                Ok(()) => outcomes.push(Ok(())),
                Err(error) if place == 0 => outcomes.push(Err(error)),
                Err(_) => break,
            }
            if outcomes[0].is_err() {
                break;
            }
        }
        let in_flight = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
        // librdkafka reports on every message, if only that it has timed out.
        for (place, outcome) in producer.reports.iter().take(in_flight) {
            outcomes[place] = outcome;
        }
        let delivered = outcomes.iter().take_while(|outcome| outcome.is_ok()).count();
        let mut receipts = vec![Ok(()); delivered];
        self.suspects = self.suspects.saturating_sub(1);
        match outcomes.get(delivered) {
            Some(Err(error)) if !is_final(error) => {
                receipts.push(Err(Failure::Retry(self.explain(&producer, error), None)));
                return Ok(receipts);
            }
            Some(Err(error)) if outcomes.len() == 1 => {
                receipts.push(Err(Failure::Refused(self.explain(&producer, error))));
            }
            Some(_) => self.suspects = outcomes.len() - delivered,
            None => {}
        }
        self.producer = Some(producer);
        if receipts.is_empty() && self.suspects > 0 { self.write(letters) } else { Ok(receipts) }
    }

    fn send(&self, producer: &Producer, letter: &Letter, place: usize) -> Result<(), KafkaError> {
        let key = key(&letter.json, &self.key_columns);
        let id = Header { key: ID_HEADER, value: Some(&letter.id) };
        let record = BaseRecord {
            key: key.as_deref(),
            payload: (letter.change != Change::Delete).then_some(&letter.json),
            headers: Some(OwnedHeaders::new_with_capacity(1).insert(id)),
            ..BaseRecord::with_opaque_to(&self.cluster.topic, place)
        };
        producer.client.send(record).map_err(|(error, _)| error)
    }

    fn explain(&self, producer: &Producer, error: &KafkaError) -> String {
        let reason = producer.client.context().explain(error);
        format!("cannot write to the topic `{}`: {reason}", self.cluster.topic)
    }
}

/// Whether the fault is in a message, so that sending it again cannot help.
fn is_final(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{InvalidRecord, MessageBatchTooLarge, MessageSizeTooLarge};
    matches!(
        error.rdkafka_error_code(),
        Some(InvalidRecord | MessageBatchTooLarge | MessageSizeTooLarge)
    )
}

/// A JSON object of these columns of `row`, if there are any.
fn key(row: &[u8], columns: &[String]) -> Option<String> {
    if columns.is_empty() {
        return None;
    }
    let row: BTreeMap<String, &RawValue> = serde_json::from_slice(row).ok()?;
    let member = |column: &String| {
        let value = row.get(column).map_or("null", |value| value.get());
        format!("{}:{value}", Value::from(column.as_str()))
    };
    Some(format!("{{{}}}", columns.iter().map(member).collect::<Vec<_>>().join(",")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_keeps_its_order_and_its_digits() {
        let row = br#"{"$id":"1","a\"":"x","b":1.10,"c":3}"#;
        let columns = ["b", "a\"", "absent"].map(String::from);
        assert_eq!(key(row, &columns).unwrap(), r#"{"b":1.10,"a\"":"x","absent":null}"#);
        assert_eq!(key(row, &[]), None);
    }
}
