//! MQTT 3.1.1 and 5.
//!
//! rumqttc encodes the packets, but its event loop is not used: that cannot step over an oversized
//! message, and does not say which acknowledgements the broker has read.

mod broker;
mod connection;
mod ledger;
mod packet;
mod sink;
mod source;
mod topic;

pub use sink::MqttSink;
pub use source::MqttSource;
