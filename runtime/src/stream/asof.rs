//! The join of each row of one stream with the nearest in time of another.
//!
//! Rows are marked with their [`Side`]. Of right rows with one time, the first to arrive counts.

use std::collections::VecDeque;

use super::{Arrival, EmitPair, Sequence, Side};
use crate::Context;
use crate::row::{Bytes, Values};
use crate::saved::encoded;
use crate::state::Queue;
use crate::time::{Latest, Progress, report_late};
use crate::value::Micros;

/// How many of a key's right rows are kept, so that a late left row can still find its own.
const RECENT_ROWS: usize = 8;

/// The mark of a left row that need not wait, because the right side's watermark had passed it when it came.
const OVERTAKEN: u8 = 2;

/// The mark of a left row, given how far the right side has come.
#[inline(always)]
pub fn asof_mark(time: Micros, right: Progress) -> u8 {
    if time < right.watermark { OVERTAKEN } else { Side::Left as u8 }
}

/// What an ASOF join does with equal times, and with a left row that matches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AsofRule {
    /// Whether a right row with the left row's own time matches.
    pub inclusive: bool,
    /// Whether an unmatched left row is emitted.
    pub pads: bool,
}

impl AsofRule {
    #[inline]
    fn emit(&self, left: &[u8], right: Option<&[u8]>, emit: &mut EmitPair<'_>) {
        if right.is_some() || self.pads {
            emit(Some(left), right);
        }
    }
}

/// A key's latest right rows, in order.
#[derive(Default)]
struct Recent {
    rows: VecDeque<(Micros, Bytes)>,
    has_dropped: bool,
}

impl Recent {
    fn insert(&mut self, time: Micros, row: &[u8]) {
        if let Err(index) = self.rows.binary_search_by_key(&time, |(time, _)| *time) {
            if self.rows.len() == RECENT_ROWS {
                self.has_dropped = true;
                if index > 0 {
                    self.rows.pop_front();
                    self.rows.insert(index - 1, (time, Bytes::from(row)));
                }
            } else {
                self.rows.insert(index, (time, Bytes::from(row)));
            }
        }
    }

    #[inline(always)]
    fn last_before(&self, end: Micros) -> Option<&[u8]> {
        let newest = self.rows.back().filter(|(time, _)| *time < end);
        newest.or_else(|| self.rows.iter().rfind(|(time, _)| *time < end)).map(|(_, row)| &**row)
    }

    /// Whether a row that would match at `time` may have been dropped.
    #[inline]
    fn has_forgotten(&self, time: Micros) -> bool {
        self.has_dropped && self.rows.front().is_some_and(|(first, _)| time < *first)
    }
}

/// The [`Sequence`] that matches a left row with the last right row before it.
#[derive(Default)]
pub struct AsofBackward {
    right: Recent,
    /// Left rows that a right row with the same time could yet match.
    unanswered: Queue,
    /// The latest time that a right row could have had to match an emitted row.
    answered: Latest,
}

impl Sequence for AsofBackward {
    type Rule = AsofRule;
    type Emit<'e> = EmitPair<'e>;

    fn horizon(_: &AsofRule) -> Option<Micros> {
        None
    }

    #[inline(always)]
    fn take(
        &mut self,
        rule: &AsofRule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut EmitPair<'_>,
    ) {
        if row.mark == Side::Right as u8 {
            if row.time <= self.answered.0 {
                cx.report(
                    crate::Reason::Late,
                    &"the event is late: it matches from now on, and missed earlier rows",
                );
            }
            self.right.insert(row.time, row.label.bytes(cx));
        } else if self.right.has_forgotten(row.time - Micros::from(!rule.inclusive)) {
            report_late(cx);
        } else if row.mark == OVERTAKEN && self.unanswered.is_empty() {
            let due = row.time + Micros::from(rule.inclusive);
            row.label.with_bytes(
                cx,
                #[inline(always)]
                |left| rule.emit(left, self.right.last_before(due), emit),
            );
            self.answered.raise(due - 1);
        } else {
            self.unanswered.push(row.time, 0, row.label);
        }
    }

    #[inline(always)]
    fn due(&self, rule: &AsofRule) -> Option<Micros> {
        Some(self.unanswered.first()?.0 + Micros::from(rule.inclusive))
    }

    #[inline]
    fn fire(&mut self, rule: &AsofRule, due: Micros, emit: &mut EmitPair<'_>) {
        if let Some(left) = self.unanswered.front() {
            rule.emit(left.row, self.right.last_before(due), emit);
            self.answered.raise(due - 1);
            self.unanswered.drop_before(left.next);
        }
    }
}

/// The [`Sequence`] that matches a left row with the first right row after it.
#[derive(Default)]
pub struct AsofForward {
    right: Recent,
    /// Left rows that no right row has followed yet.
    unanswered: Queue,
}

impl Sequence for AsofForward {
    type Rule = AsofRule;
    type Emit<'e> = EmitPair<'e>;

    fn horizon(_: &AsofRule) -> Option<Micros> {
        Some(0)
    }

    fn take(
        &mut self,
        rule: &AsofRule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut EmitPair<'_>,
    ) {
        let follows = |right: Micros, left: Micros| right + Micros::from(rule.inclusive) > left;
        if row.mark == Side::Right as u8 {
            let right = row.label.bytes(cx);
            self.right.insert(row.time, right);
            while let Some(left) =
                self.unanswered.front().filter(|left| follows(row.time, left.time))
            {
                rule.emit(left.row, Some(right), emit);
                self.unanswered.drop_before(left.next);
            }
        } else if self.right.has_forgotten(row.time) {
            report_late(cx);
        } else if let Some((_, right)) =
            self.right.rows.iter().find(|(time, _)| follows(*time, row.time))
        {
            rule.emit(row.label.bytes(cx), Some(right), emit);
        } else {
            self.unanswered.push(row.time, 0, row.label);
        }
    }

    fn due(&self, _: &AsofRule) -> Option<Micros> {
        self.unanswered.front().map(|_| Micros::MAX)
    }

    fn fire(&mut self, rule: &AsofRule, _: Micros, emit: &mut EmitPair<'_>) {
        if let Some(left) = self.unanswered.front() {
            rule.emit(left.row, None, emit);
            self.unanswered.drop_before(left.next);
        }
    }
}

encoded!(Recent { rows, has_dropped });
encoded!(AsofBackward { right, unanswered, answered });
encoded!(AsofForward { right, unanswered });
