//! `--serve`, on real binaries.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the examples are not used here")]
#[path = "../common/mod.rs"]
mod common;
mod curl;
mod monitoring;
mod page;
mod reading;
mod running;
mod writing;
