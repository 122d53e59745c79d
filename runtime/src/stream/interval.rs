//! The join of two streams whose rows match only if they are near in time.

use super::{Arrival, EmitPair, Sequence, Side};
use crate::Context;
use crate::saved::encoded;
use crate::state::Queue;
use crate::value::Micros;

/// Which rows of an [`IntervalJoin`] can match, and what becomes of those that do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntervalRule {
    /// The least that a right row's time may be after a left row's.
    pub earliest: Micros,
    /// The most.
    pub latest: Micros,
    /// Whether an unmatched row of the left side, and of the right, is emitted.
    pub pads: [bool; 2],
}

impl IntervalRule {
    /// The first and last time at which a row of the other side can match a row of `side`.
    #[inline]
    fn reach(&self, side: Side, time: Micros) -> (Micros, Micros) {
        match side {
            Side::Left => (time.saturating_add(self.earliest), time.saturating_add(self.latest)),
            Side::Right => (time.saturating_sub(self.latest), time.saturating_sub(self.earliest)),
        }
    }
}

/// The [`Sequence`] that joins rows marked with their [`Side`]. Each side keeps the rows that can
/// still match, tagged with whether they have.
#[derive(Default)]
pub struct IntervalJoin([Queue; 2]);

#[inline]
fn pair(side: Side, own: &[u8], other: Option<&[u8]>, emit: &mut EmitPair<'_>) -> bool {
    let (left, right) = side.arrange(Some(own), other);
    emit(left, right)
}

impl IntervalJoin {
    /// Drops the rows that nothing dated `now` or later can match.
    #[inline]
    fn expire(&mut self, rule: &IntervalRule, now: Micros, emit: &mut EmitPair<'_>) {
        for side in [Side::Left, Side::Right] {
            let rows = &mut self.0[side as usize];
            while let Some(row) =
                rows.front().filter(|row| now == Micros::MAX || rule.reach(side, row.time).1 < now)
            {
                if rule.pads[side as usize] && row.tag == 0 {
                    pair(side, row.row, None, emit);
                }
                rows.drop_before(row.next);
            }
        }
    }
}

impl Sequence for IntervalJoin {
    type Rule = IntervalRule;
    type Emit<'e> = EmitPair<'e>;

    fn horizon(rule: &IntervalRule) -> Option<Micros> {
        Some(rule.latest.max(rule.earliest.saturating_neg()).max(0))
    }

    #[inline]
    fn take(
        &mut self,
        rule: &IntervalRule,
        row: Arrival<'_>,
        _: &Context,
        emit: &mut EmitPair<'_>,
    ) {
        self.expire(rule, row.time, emit);
        let side = if row.mark == Side::Left as u8 { Side::Left } else { Side::Right };
        let (_, last) = rule.reach(side, row.time);
        let (others, mut offset, mut has_matched) = (&mut self.0[side.other() as usize], 0, false);
        while let Some(other) = others.at(offset).filter(|other| other.time <= last) {
            let next = other.next;
            if pair(side, row.label, Some(other.row), emit) {
                has_matched = true;
                others.set_tag(offset, 1);
            }
            offset = next;
        }
        if last >= row.time {
            self.0[side as usize].push(row.time, u32::from(has_matched), row.label);
        } else if rule.pads[side as usize] && !has_matched {
            pair(side, row.label, None, emit);
        }
    }

    #[inline]
    fn due(&self, rule: &IntervalRule) -> Option<Micros> {
        let padded = [Side::Left, Side::Right].into_iter().filter(|&side| rule.pads[side as usize]);
        padded
            .filter_map(|side| {
                Some(rule.reach(side, self.0[side as usize].front()?.time).1.saturating_add(1))
            })
            .min()
    }

    fn fire(&mut self, rule: &IntervalRule, due: Micros, emit: &mut EmitPair<'_>) {
        self.expire(rule, due, emit);
    }
}

encoded!(IntervalJoin { 0 });
