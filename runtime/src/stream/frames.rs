//! A summary of each row's neighbours: `OVER` frames, and sliding windows that events trigger.
//!
//! Frames only move forwards, so each row enters the fold and leaves it at most once.

use super::{Arrival, EmitWindow, Sequence, Window, evict};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Values, unpack};
use crate::saved::encoded;
use crate::state::Queue;
use crate::time::Latest;
use crate::value::Micros;

/// Rows that need no answer are dropped so many at a time, which is quicker than one by one.
const TIDY_EVERY: u32 = 8;

/// One end of a [`Frame`], relative to the current row. It is inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// The key's first or last row.
    Unbounded,
    /// So many rows later, or earlier if negative.
    Rows(i32),
    /// So much later, or earlier if negative.
    Time(Micros),
}

/// The rows that are summarised for a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Frame {
    pub start: Bound,
    pub end: Bound,
}

/// A row's time, and its number within its key. Numbers wrap, and only their differences count.
#[derive(Clone, Copy)]
struct Place(Micros, u32);

impl Bound {
    /// Where `row` lies relative to this bound of the frame for `current`.
    #[inline(always)]
    fn locate(self, row: Place, current: Place) -> Option<std::cmp::Ordering> {
        match self {
            Self::Unbounded => None,
            Self::Rows(offset) => Some((row.1.wrapping_sub(current.1) as i32).cmp(&offset)),
            Self::Time(offset) => Some(row.0.cmp(&current.0.saturating_add(offset))),
        }
    }
}

/// The mark of a row. One whose frame would be filtered out needs none, unless other rules may restore the state.
#[inline(always)]
pub fn frame_mark(is_trigger: bool, may_pass: bool, cx: &Context) -> u8 {
    u8::from(is_trigger && (may_pass || cx.may_be_saved))
}

/// The [`Sequence`] that emits a frame for each row whose mark is not zero.
#[derive(Default)]
pub struct Frames<F> {
    fold: F,
    /// The rows in the fold, and from the offset `entered` on those still to enter it.
    inputs: Queue,
    entered: usize,
    /// The rows whose frames are not yet complete.
    unanswered: Queue,
    taken: u32,
    latest: Latest,
}

impl<F: Fold> Frames<F> {
    /// Drops the rows before the frame for `current`. Some may never have entered the fold.
    #[inline(always)]
    fn drop_earlier(&mut self, frame: &Frame, current: Place) {
        let has_left = |time, tag| {
            frame.start.locate(Place(time, tag), current).is_some_and(|side| side.is_lt())
        };
        self.entered -= evict(&mut self.fold, &mut self.inputs, self.entered, has_left);
        while let Some(row) =
            self.inputs.front().filter(|row| self.entered == 0 && has_left(row.time, row.tag))
        {
            self.inputs.drop_before(row.next);
        }
    }

    /// Makes the fold that of the frame for `current`, as far as the rows taken reach.
    #[inline(always)]
    fn slide(&mut self, frame: &Frame, current: Place) {
        self.drop_earlier(frame, current);
        while let Some(row) = self.inputs.at(self.entered) {
            if frame.end.locate(Place(row.time, row.tag), current).is_some_and(|side| side.is_gt())
            {
                break;
            }
            self.fold.add(unpack(row.row));
            self.entered = row.next;
        }
        if frame.start == Bound::Unbounded {
            self.inputs.drop_before(std::mem::take(&mut self.entered));
        }
    }

    /// Frees what rows with no frames of their own have left behind.
    #[inline(never)]
    fn tidy(&mut self, frame: &Frame, current: Place) {
        match frame.start {
            Bound::Unbounded => self.slide(frame, current),
            _ => self.drop_earlier(frame, current),
        }
    }

    /// Whether the frame for `current` has all its rows, given that those dated before `before` have come.
    #[inline(always)]
    fn is_complete(&self, frame: &Frame, current: Place, before: Micros) -> bool {
        before == Micros::MAX
            || match frame.end {
                Bound::Unbounded => false,
                Bound::Rows(offset) => self.taken.wrapping_sub(current.1) as i32 > offset,
                Bound::Time(offset) => before > current.0.saturating_add(offset),
            }
    }

    #[inline]
    fn emit(&self, frame: &Frame, time: Micros, label: &[u8], emit: &mut EmitWindow<'_, F>) {
        let start = match frame.start {
            Bound::Time(_) => time,
            _ => self.inputs.first().map_or(time, |(first, _)| first),
        };
        emit(Window { start, end: time, label, fold: &self.fold, number: 0 });
    }

    #[inline]
    fn answer(&mut self, frame: &Frame, before: Micros, emit: &mut EmitWindow<'_, F>) {
        while let Some(current) = self.unanswered.first().map(|(time, tag)| Place(time, tag)) {
            let is_complete = self.is_complete(frame, current, before);
            if !is_complete && frame.end != Bound::Unbounded {
                return;
            }
            self.slide(frame, current);
            let Some(row) =
                self.unanswered.front().filter(|_| is_complete || self.fold.is_settled())
            else {
                return;
            };
            self.emit(frame, row.time, row.row, emit);
            self.unanswered.drop_before(row.next);
        }
    }
}

impl<F: Fold> Sequence for Frames<F> {
    type Rule = Frame;
    type Emit<'e> = EmitWindow<'e, F>;

    fn horizon(frame: &Frame) -> Option<Micros> {
        if let Bound::Time(offset) = frame.start {
            Some(offset.saturating_neg().max(0))
        } else {
            None
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        frame: &Frame,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut EmitWindow<'_, F>,
    ) {
        // A row that is taken out of order counts as of the latest time.
        let current = Place(self.latest.raise(row.time), self.taken);
        self.taken = self.taken.wrapping_add(1);
        self.inputs.push(current.0, current.1, row.input);
        let is_trigger = row.mark != 0;
        if self.unanswered.is_empty() && !is_trigger {
            if self.taken.is_multiple_of(TIDY_EVERY) {
                self.tidy(frame, current);
            }
        } else if self.unanswered.is_empty() && self.is_complete(frame, current, current.0) {
            self.slide(frame, current);
            row.label.with_bytes(cx, |label| self.emit(frame, current.0, label, emit));
        } else {
            // Its own frame has just been found to be incomplete.
            let can_answer = !self.unanswered.is_empty() || frame.end == Bound::Unbounded;
            if is_trigger {
                self.unanswered.push(current.0, current.1, row.label);
            }
            if can_answer {
                self.answer(frame, current.0, emit);
            }
        }
    }

    #[inline(always)]
    fn due(&self, frame: &Frame) -> Option<Micros> {
        let (first, _) = self.unanswered.first()?;
        Some(if let Bound::Time(offset) = frame.end {
            first.saturating_add(offset + 1)
        } else {
            Micros::MAX
        })
    }

    #[inline]
    fn fire(&mut self, frame: &Frame, due: Micros, emit: &mut EmitWindow<'_, F>) {
        self.answer(frame, due, emit);
    }
}

encoded!([F: Fold] Frames<F> { fold, inputs, entered, unanswered, taken, latest });
