//! The compiler of rule files. Text goes in and text comes out: it does no I/O.
//!
//! 1. [`parse`] reads the union of all dialects' syntax into trees with exact spans.
//! 2. `bind` resolves names, checks types and lowers the `dialect` into a `plan` of operators.
//! 3. `optimise` rewrites the plan.
//! 4. `analyse` finds what is used, and what bounds each operator's state.
//! 5. `generate` writes Rust that calls `rulec_runtime`, and `explain` a description for people.

mod bind;
pub mod diagnostic;
mod dialect;
pub mod functions;
pub mod parse;
mod plan;
pub mod project;
pub mod types;
