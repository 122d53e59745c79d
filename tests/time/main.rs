//! Windows, frames, joins and alerts, checked against naive recomputation and on a driven clock.
//!
//! Set `RULEC_TEST_SEEDS` to a number to try that many inputs.
#![allow(clippy::unwrap_used)]

mod aggregates;
mod analytics;
mod binary;
#[allow(dead_code)]
#[path = "../common/mod.rs"]
mod common;
mod driven;
mod frames;
mod joins;
mod live;
mod resume;
mod row;
#[path = "../common/seeds.rs"]
mod seeds;
mod shards;
mod trials;
mod windows;
