//! Operators on append-only rows.
//!
//! Each takes rows through `push`. One that waits for time to pass also has `advance`, which the
//! pipeline calls after every event with the [`Progress`](crate::time::Progress) of its input.

mod alert;
pub mod analytic;
mod asof;
mod fixed;
mod frames;
mod interval;
mod ordered;
mod rows;
mod segments;
mod sliding;
mod unnest;

pub use alert::{Alert, AlertRule, Transition};
pub use asof::{AsofBackward, AsofForward, AsofRule, asof_mark};
pub use fixed::{FixedWindows, Hops};
pub use frames::{Bound, Frame, Frames, frame_mark};
pub use interval::{IntervalJoin, IntervalRule};
pub use ordered::{Arrival, Late, Ordered, Passing, Sequence};
pub use rows::{Rows, WindowRows};
pub use segments::{SegmentRule, Segments, SessionRule, Sessions, segment_mark};
pub use sliding::EnterAndLeave;
pub use unnest::{elements, members};

use crate::fold::Fold;
use crate::row::unpack;
use crate::state::Queue;
use crate::value::Micros;

/// A window's result.
pub struct Window<'a, F> {
    /// Its start.
    pub start: Micros,
    /// Its end.
    pub end: Micros,
    /// The label that came with its rows: the group's keys, or the row that it is a frame for.
    pub label: &'a [u8],
    /// The summary of its rows.
    pub fold: &'a F,
    /// For a fixed window, the number that it had among those open. For others, 0.
    pub number: usize,
}

/// Takes the windows that an operator closes.
pub type EmitWindow<'e, F> = dyn FnMut(Window<'_, F>) + 'e;

/// Takes the left and right rows that a join proposes, and says whether they met the rest of the
/// condition. A side that an outer join pads is `None`.
pub type EmitPair<'e> = dyn FnMut(Option<&[u8]>, Option<&[u8]>) -> bool + 'e;

/// A side of a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// A key that only this side's rows with a null key have. No real key starts with its first byte.
    #[inline]
    pub fn unmatched(self) -> &'static [u8] {
        if self == Self::Left { b"\xFC<" } else { b"\xFC>" }
    }

    #[inline]
    pub(crate) fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// A value of this side and one of the other, as left and right.
    pub(crate) fn arrange<T>(self, own: T, other: T) -> (T, T) {
        if self == Self::Left { (own, other) } else { (other, own) }
    }
}

/// Takes rows out of a fold and the queue of its inputs, oldest first, while `has_left` says so
/// and up to the offset `end`. Returns the number of bytes dropped.
#[inline(always)]
fn evict<F: Fold>(
    fold: &mut F,
    inputs: &mut Queue,
    end: usize,
    has_left: impl Fn(Micros, u32) -> bool,
) -> usize {
    let mut offset = 0;
    while let Some(oldest) =
        inputs.at(offset).filter(|oldest| offset < end && has_left(oldest.time, oldest.tag))
    {
        fold.remove(unpack(oldest.row));
        offset = oldest.next;
    }
    if offset > 0 {
        inputs.drop_before(offset);
    }
    offset
}

/// The state of the lane in a slot. It is made if the slot is new.
#[inline]
pub(crate) fn lane_state<S: Default>(states: &mut Vec<S>, slot: usize) -> &mut S {
    #[cold]
    fn add<S: Default>(states: &mut Vec<S>, slot: usize) -> &mut S {
        states.resize_with(slot + 1, S::default);
        &mut states[slot]
    }
    if slot < states.len() { &mut states[slot] } else { add(states, slot) }
}
