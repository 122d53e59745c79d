//! What rules compute. Every case is a `rule!`, so that one build covers them all.

#[macro_use]
mod case;

mod alerts;
mod changes;
mod dialects;
mod edits;
mod embedding;
mod expressions;
mod frames;
mod hosting;
mod joins;
mod queries;
mod rejects;
mod shortcuts;
mod subqueries;
mod windows;
