//! Publishing.

use bytes::Bytes;
use mqttbytes_core::QoS;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::broker::{Broker, runtime};
use super::connection::Connection;
use super::packet::{Incoming, Outgoing, Publish};
use super::topic;
use crate::connect::receipts::{Receipt, Receipts};
use crate::connect::{Failure, Letter, Settings, Sink};

/// The most that the protocol can express.
const LARGEST_PACKET: u32 = (1 << 28) - 1;

pub struct MqttSink {
    runtime: Runtime,
    receipts: Receipts,
    publisher: Publisher,
}

struct Publisher {
    broker: Broker,
    connection: Option<Connection>,
    topic: Option<String>,
    topic_field: Option<String>,
    retain: bool,
    largest_packet: u32,
}

impl MqttSink {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let topic_field = settings.get("topic.field").map(str::to_owned);
        if topic_field.is_none() {
            settings.require("topic")?;
        }
        settings.get("topic").map(topic::check).transpose()?;
        let publisher = Publisher {
            // The shell keeps what is undelivered, so the broker need keep nothing.
            broker: Broker::new(settings, false)?,
            connection: None,
            topic: settings.get("topic").map(str::to_owned),
            topic_field,
            retain: settings.parse("retain")?.unwrap_or(false),
            largest_packet: settings.parse("max_packet_size")?.unwrap_or(u32::MAX),
        };
        Ok(Self { runtime: runtime()?, receipts: Receipts::default(), publisher })
    }
}

impl Sink for MqttSink {
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
        let letters = &letters[..letters.len().min(u16::MAX.into())];
        self.receipts.deliver(letters, || {
            let mut receipts = vec![None; letters.len()];
            let outcome = self.runtime.block_on(self.publisher.publish(letters, &mut receipts));
            let lost = outcome.err().map(|reason| Err(Failure::Retry(reason, None)));
            receipts.into_iter().map_while(|receipt| receipt).chain(lost).collect()
        })
    }

    fn check(&mut self) -> Result<(), String> {
        self.runtime.block_on(async {
            let mut connection = self.publisher.take_connection().await?;
            ping(&mut connection).await?;
            self.publisher.connection = Some(connection);
            Ok(())
        })
    }
}

impl Publisher {
    /// The connection, which is put back only if all goes well.
    async fn take_connection(&mut self) -> Result<Connection, String> {
        match self.connection.take() {
            Some(connection) => Ok(connection),
            None => self.broker.connect().await,
        }
    }

    /// Fills in `receipts`. A letter's packet id is its place, counted from 1.
    async fn publish(
        &mut self,
        letters: &[Letter],
        receipts: &mut [Option<Receipt>],
    ) -> Result<(), String> {
        let mut connection = self.take_connection().await?;
        let limits = connection.welcome;
        let window =
            self.broker.login.most_in_flight.min(limits.most_in_flight.unwrap_or(u16::MAX));
        let largest = self.largest_packet.min(limits.largest_packet.unwrap_or(LARGEST_PACKET));
        let mut waiting = letters.iter().zip(1..=u16::MAX);
        let mut in_flight = 0;
        loop {
            if in_flight < window
                && let Some((letter, id)) = waiting.next()
            {
                match self.message(letter, id, largest) {
                    Ok(message) => {
                        connection.queue(Outgoing::Publish(message))?;
                        in_flight += u16::from(self.broker.qos != QoS::AtMostOnce);
                    }
                    Err(reason) => {
                        receipts[usize::from(id - 1)] = Some(Err(Failure::Refused(reason)))
                    }
                }
            } else if in_flight == 0 {
                break;
            } else if let Incoming::Ack(id, reason) = connection.answer().await?
                && let Some(receipt @ None) = receipts.get_mut(usize::from(id.wrapping_sub(1)))
            {
                *receipt = Some(self.receipt(reason));
                in_flight -= 1;
            }
        }
        if self.broker.qos == QoS::AtMostOnce {
            // There are no acknowledgements, but the broker answers in order.
            ping(&mut connection).await?;
            receipts.iter_mut().for_each(|receipt| _ = receipt.get_or_insert(Ok(())));
        }
        self.connection = Some(connection);
        Ok(())
    }

    fn message(&self, letter: &Letter, pkid: u16, largest: u32) -> Result<Publish, String> {
        let payload = Bytes::copy_from_slice(&letter.json);
        let message = Publish::from_bytes(self.topic(letter)?, self.broker.qos, payload);
        let message = Publish { pkid, retain: self.retain, ..message };
        // Version 5 adds a byte, which can add another to the length.
        let size = message.size() + 2;
        if size > largest as usize {
            return Err(format!("the message has {size} bytes, and the broker takes {largest}"));
        }
        Ok(message)
    }

    fn topic(&self, letter: &Letter) -> Result<String, String> {
        let Some(field) = &self.topic_field else {
            return Ok(self.topic.clone().unwrap_or_default());
        };
        let row: Value = serde_json::from_slice(&letter.json).map_err(|error| error.to_string())?;
        let nested = || field.split('.').try_fold(&row, |value, name| value.get(name));
        match row.get(field).or_else(nested) {
            Some(Value::String(text)) => topic::escape(text),
            Some(Value::Null) | None => {
                self.topic.clone().ok_or_else(|| format!("`{field}`, the topic, is null"))
            }
            Some(other) => topic::escape(&other.to_string()),
        }
    }

    fn receipt(&self, reason: u8) -> Receipt {
        let refused = |why: &str| Err(Failure::Refused(format!("the broker says {why}")));
        let retry = |why: &str| Err(Failure::Retry(format!("the broker says {why}"), None));
        match reason {
            0..0x80 => Ok(()),
            // One row's topic must not hold up the others. A fixed topic is a fault to be mended.
            0x87 if self.topic_field.is_some() => refused("that this topic is not allowed"),
            0x87 => retry("that the topic is not allowed"),
            0x90 => refused("that the topic is not valid"),
            0x95 => refused("that the message is too large"),
            0x99 => refused("that the payload is not valid"),
            0x97 => retry("that a quota is used up"),
            code => retry(&format!("that it failed, with reason code {code}")),
        }
    }
}

async fn ping(connection: &mut Connection) -> Result<(), String> {
    connection.queue(Outgoing::Ping)?;
    while !matches!(connection.answer().await?, Incoming::Pong) {}
    Ok(())
}
