//! Links to other systems. Each source and sink runs on a thread of its own.
//!
//! A connector knows only its protocol. Logging, retrying, ordering and keeping undelivered rows
//! are the shell's: a [`Source`] hands messages to an [`Inlet`], and a [`Sink`] is handed [`Letter`]s.

mod backoff;
#[cfg(any(feature = "http", feature = "postgres"))]
mod cells;
mod file;
#[cfg(feature = "http")]
mod http;
mod inlet;
#[cfg(feature = "kafka")]
mod kafka;
pub mod listener;
mod message;
#[cfg(feature = "mqtt")]
mod mqtt;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "kafka", feature = "mqtt"))]
mod pulse;
#[cfg(any(feature = "kafka", feature = "mqtt"))]
mod receipts;
mod settings;
#[cfg(any(feature = "http", feature = "mqtt", feature = "postgres"))]
mod tls;
#[cfg(feature = "webhook")]
mod webhook;

use std::time::Duration;

pub use backoff::Backoff;
pub(crate) use inlet::apply;
pub use inlet::{Arrival, Inlet, Link, Marks};
#[cfg(feature = "kafka")]
pub(crate) use kafka::{GroupProbe, Membership};
pub use message::{Message, Messages};
pub use settings::Settings;

use crate::pipeline::Change;

/// A connector that brings messages.
pub trait Source: Send {
    /// Connects, and hands messages to `inlet` until the link fails or the inlet closes. The shell
    /// reports an error, waits, and calls again.
    fn receive(&mut self, inlet: &mut Inlet) -> Result<(), String>;
}

/// A connector that takes rows.
pub trait Sink: Send {
    /// Delivers some of the first `letters`, in order, and gives how many the other side has
    /// acknowledged: at least one. It connects if it must, and does not wait for ever.
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure>;

    /// Connects, or checks the connection. It is called at the start and then every few seconds
    /// while there is nothing to deliver, so that a dead link is known before an alert needs it.
    fn check(&mut self) -> Result<(), String> {
        Ok(())
    }
}

/// A row on its way to a [`Sink`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Letter {
    /// Tells this row from all others, and is the same if it is delivered again.
    pub id: String,
    /// What the row does to the result.
    pub change: Change,
    /// A JSON object on one line: `$id`, `$op` if rows can be revised, and the columns.
    pub json: Vec<u8>,
}

/// Why the first of some letters was not delivered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It may be later: after the wait that the other side asks for, if it does.
    Retry(String, Option<Duration>),
    /// It never will be. It becomes a reject, and the next one is tried.
    Refused(String),
}

/// The source that `settings` describe. This checks them, and does not connect.
pub fn source(settings: &Settings) -> Result<Box<dyn Source>, String> {
    match settings.kind {
        #[cfg(feature = "kafka")]
        "kafka" => Ok(Box::new(kafka::KafkaSource::new(settings)?)),
        #[cfg(feature = "mqtt")]
        "mqtt" => Ok(Box::new(mqtt::MqttSource::new(settings)?)),
        #[cfg(feature = "webhook")]
        "webhook" => Ok(Box::new(webhook::WebhookSource::new(settings)?)),
        kind => Err(format!("this binary was built without the `{kind}` source")),
    }
}

/// The sink that `settings` describe. This checks them, and does not connect.
pub fn sink(settings: &Settings) -> Result<Box<dyn Sink>, String> {
    match settings.kind {
        #[cfg(feature = "kafka")]
        "kafka" => Ok(Box::new(kafka::KafkaSink::new(settings)?)),
        #[cfg(feature = "mqtt")]
        "mqtt" => Ok(Box::new(mqtt::MqttSink::new(settings)?)),
        #[cfg(feature = "http")]
        "http" => Ok(Box::new(http::HttpSink::new(settings)?)),
        #[cfg(feature = "postgres")]
        "postgres" => Ok(Box::new(postgres::PostgresSink::new(settings)?)),
        "file" => Ok(Box::new(file::FileSink::new(settings)?)),
        kind => Err(format!("this binary was built without the `{kind}` sink")),
    }
}
