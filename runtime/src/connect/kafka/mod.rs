//! Kafka, through librdkafka.

mod client;
mod membership;
mod merge;
mod sink;
mod source;
mod survey;

pub use membership::Membership;
pub use sink::KafkaSink;
pub use source::KafkaSource;
