//! The compiler.

pub mod diagnostic;
pub mod functions;
pub mod parse;
pub mod project;
pub mod types;
