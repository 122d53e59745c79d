//! Tables and views, compared with SQLite after every one of many random changes.
//!
//! Set `RULEC_TEST_SEEDS` to a number to try that many series of changes.
#![allow(clippy::unwrap_used)]

mod changes;
#[allow(dead_code)]
#[path = "../common/mod.rs"]
mod common;
mod compare;
mod joins;
mod retention;
mod script;
#[path = "../common/seeds.rs"]
mod seeds;
mod tables;
mod views;
