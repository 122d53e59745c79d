//! From bytes to events.
//!
//! A [`Format`] validates a block of input and notes in a [`Batch`] where the wanted fields are.
//! Numbers that every event is asked for are converted at once, and other fields only when needed.

mod batch;
mod column;
mod convert;
#[cfg(feature = "shell")]
mod csv;
mod json;
#[cfg(feature = "shell")]
mod messages;
mod nested;
mod number;
mod scanner;
mod shape;
mod stretch;
mod token;
mod window;

pub use batch::{Batch, Event, Field, Format, Kind, Malformed, More, Record, Sightings, Slot};
pub use column::{Column, Epoch};
pub use convert::{Conversion, Converted};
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

/// How many bytes after the input let every event take the quick paths, which read whole vectors.
pub const PADDING: usize = 256;

/// The deepest nesting of arrays and objects in an event.
pub const MAX_DEPTH: usize = 128;
