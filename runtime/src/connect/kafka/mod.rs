//! Kafka, through librdkafka.

mod client;
mod headers;
mod membership;
mod merge;
mod probe;
mod sink;
mod source;
mod survey;

pub use membership::Membership;
pub use probe::GroupProbe;
pub use sink::KafkaSink;
pub use source::KafkaSource;
