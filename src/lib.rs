//! Streaming SQL rules, compiled to Rust.

pub use rulec_runtime as runtime;
