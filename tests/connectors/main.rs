//! Built binaries against real servers, each of which a test starts on a free loopback port.
//!
//! A test whose server is missing says that it is skipped. With `RULEC_NO_SKIP` set, it fails.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

#[cfg(feature = "connectors")]
mod cluster;
#[cfg(feature = "connectors")]
mod fleet;
#[cfg(feature = "connectors")]
mod group;
#[cfg(feature = "connectors")]
mod group_serve;
mod harness;
mod http;
#[cfg(feature = "connectors")]
mod kafka;
mod mosquitto;
mod mqtt;
mod postgres;
mod silence;
mod state;
mod web;
mod webhook;

/// Kafka's mock cluster is a part of librdkafka, which takes minutes and a C toolchain to build.
#[cfg(not(feature = "connectors"))]
#[test]
fn kafka() {
    harness::skip("the Kafka tests need `cargo test --features connectors`");
}
