//! Kafka, through librdkafka.

mod client;
mod merge;
mod sink;
mod source;
mod survey;

pub use sink::KafkaSink;
pub use source::KafkaSource;
