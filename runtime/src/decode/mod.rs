//! From bytes to events.
//!
//! A [`Format`] validates a block of input and notes in a [`Batch`] where the wanted fields are.
//! Generated code converts a field only when it needs the value.

mod batch;
mod column;
#[cfg(feature = "shell")]
mod csv;
mod json;
#[cfg(feature = "shell")]
mod messages;
mod nested;
mod number;
mod scanner;
mod shape;
mod token;

pub use batch::{Batch, Event, Field, Format, Kind, Malformed, More, Record, Sightings, Slot};
pub use column::{Column, Epoch};
#[cfg(feature = "shell")]
pub use csv::CsvFormat;
pub use json::JsonFormat;
#[cfg(feature = "shell")]
pub use messages::MessageFormat;
pub use nested::{Elements, Members, is_json, parse};
pub(crate) use number::number;
pub use token::is_number;

/// The longest event, in bytes.
pub const MAX_EVENT_BYTES: usize = 16 << 20;

/// The deepest nesting of arrays and objects in an event.
pub const MAX_DEPTH: usize = 128;
