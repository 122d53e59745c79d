//! The state folder: a checkpoint, the log of what has happened since, and undelivered output.
//!
//! `docs/state.md` describes the files.

mod checkpoint;
mod folder;
mod log;
mod outbox;
mod record;
mod rejects;

pub use checkpoint::Checkpointer;
pub use folder::Folder;
#[cfg(feature = "kafka")]
pub use folder::{read_snapshot, unless_gone};
pub use log::Log;
pub use outbox::{Numbered, Outbox};
pub use record::Record;
pub use rejects::RotatingFile;
