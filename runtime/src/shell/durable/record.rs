//! What the log records: all that a pipeline was given, and all that it must deliver.
//!
//! Results are logged and not computed again, so they stay the same even if the rules change.

use crate::pipeline::Now;
use crate::saved::{Encode, decode_bytes, encode_bytes};
use crate::value::Micros;

/// Inputs go by the id of their part, and outboxes by the fingerprint of their name.
pub enum Record<'a> {
    /// The time of the records that follow.
    Time(Now),
    /// How long in all the group of streams that starts with this one has been stalled.
    Stall { input: u64, total: Micros },
    /// The lines of some messages.
    Messages { input: u64, lines: &'a [u8] },
    /// Changes to a source's marks.
    Marks { input: u64, changes: Vec<(u32, Option<u64>)> },
    /// The pipeline was told the time.
    Tick,
    /// An encoded [`Numbered`](super::Numbered) was posted.
    Posted { outbox: &'a [u8], letter: &'a [u8] },
    /// An outbox's letters up to this number need not be sent again.
    Delivered { outbox: u64, number: u64 },
    /// An encoded change to the alerts that are raised.
    Raised(&'a [u8]),
}

impl<'a> Record<'a> {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Time(now) => (0_u8, now.wall, now.live).encode(out),
            Self::Stall { input, total } => (1_u8, *input, *total).encode(out),
            Self::Messages { input, lines } => {
                (2_u8, *input).encode(out);
                encode_bytes(lines, out);
            }
            Self::Marks { input, changes } => {
                (3_u8, *input).encode(out);
                changes.encode(out);
            }
            Self::Tick => out.push(4),
            Self::Posted { outbox, letter } => {
                out.push(5);
                encode_bytes(outbox, out);
                encode_bytes(letter, out);
            }
            Self::Delivered { outbox, number } => (6_u8, *outbox, *number).encode(out),
            Self::Raised(change) => {
                out.push(7);
                encode_bytes(change, out);
            }
        }
    }

    pub fn read(bytes: &mut &'a [u8]) -> Self {
        match u8::decode(bytes) {
            0 => Self::Time(Now { wall: Encode::decode(bytes), live: Encode::decode(bytes) }),
            1 => Self::Stall { input: Encode::decode(bytes), total: Encode::decode(bytes) },
            2 => Self::Messages { input: Encode::decode(bytes), lines: decode_bytes(bytes) },
            3 => Self::Marks { input: Encode::decode(bytes), changes: Encode::decode(bytes) },
            4 => Self::Tick,
            5 => Self::Posted { outbox: decode_bytes(bytes), letter: decode_bytes(bytes) },
            6 => Self::Delivered { outbox: Encode::decode(bytes), number: Encode::decode(bytes) },
            _ => Self::Raised(decode_bytes(bytes)),
        }
    }
}
