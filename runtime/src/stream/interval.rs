//! The join of two streams whose rows match only if they are near in time.

use super::{Arrival, EmitPair, Sequence, Side};
use crate::Context;
use crate::row::Values;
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
    /// Whether a side's times lie so far apart that a row of the other can match at only one of them.
    pub is_spaced: [bool; 2],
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
pub struct IntervalJoin {
    rows: [Queue; 2],
    /// The last time at which each side's oldest row can match. That row is seldom in the processor's cache.
    expiry: [Micros; 2],
    /// The offset before which a side's rows have met the only time that they can match at, its `expiry`.
    spent: [usize; 2],
}

impl Default for IntervalJoin {
    fn default() -> Self {
        Self { rows: Default::default(), expiry: [Micros::MAX; 2], spent: [0; 2] }
    }
}

#[inline]
fn pair(side: Side, own: &[u8], other: Option<&[u8]>, emit: &mut EmitPair<'_>) -> bool {
    let (left, right) = side.arrange(Some(own), other);
    emit(left, right)
}

impl IntervalJoin {
    /// Drops the rows of a side that nothing dated `now` or later can match.
    fn expire(&mut self, side: Side, rule: &IntervalRule, now: Micros, emit: &mut EmitPair<'_>) {
        let (rows, spent) =
            (&mut self.rows[side as usize], std::mem::take(&mut self.spent[side as usize]));
        let mut offset = if self.expiry[side as usize] < now { spent } else { 0 };
        self.expiry[side as usize] = Micros::MAX;
        while let Some(row) = rows.at(offset) {
            let (_, last) = rule.reach(side, row.time);
            if last >= now && now != Micros::MAX {
                self.expiry[side as usize] = last;
                break;
            }
            if rule.pads[side as usize] && row.tag == 0 {
                pair(side, row.row, None, emit);
            }
            offset = row.next;
        }
        rows.drop_before(offset);
    }

    /// Pairs a row with those of the other side, and says whether any matched.
    fn probe(
        &mut self,
        side: Side,
        rule: &IntervalRule,
        time: Micros,
        row: &[u8],
        emit: &mut EmitPair<'_>,
    ) -> bool {
        let (other, (_, last)) = (side.other() as usize, rule.reach(side, time));
        let (others, mut offset, mut has_matched) = (&mut self.rows[other], 0, false);
        while let Some(candidate) = others.at(offset).filter(|candidate| candidate.time <= last) {
            let next = candidate.next;
            if pair(side, row, Some(candidate.row), emit) {
                has_matched = true;
                if rule.pads[other] {
                    others.set_tag(offset, 1);
                }
            }
            offset = next;
        }
        if rule.is_spaced[side as usize] && !rule.pads[other] && offset > self.spent[other] {
            (self.expiry[other], self.spent[other]) = (time, offset);
        }
        has_matched
    }
}

impl Sequence for IntervalJoin {
    type Rule = IntervalRule;
    type Emit<'e> = EmitPair<'e>;

    fn horizon(rule: &IntervalRule) -> Option<Micros> {
        Some(rule.latest.max(rule.earliest.saturating_neg()).max(0))
    }

    #[inline(always)]
    fn take(
        &mut self,
        rule: &IntervalRule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut EmitPair<'_>,
    ) {
        let side = if row.mark == Side::Left as u8 { Side::Left } else { Side::Right };
        let (own, other) = (side as usize, side.other() as usize);
        if self.expiry[other] < row.time {
            self.expire(side.other(), rule, row.time, emit);
        }
        // Nothing looks at this side now, so its rows can go several at a time.
        let slack = || {
            let is_urgent = rule.pads[own] || self.spent[own] > 0;
            if is_urgent { 0 } else { rule.latest.saturating_sub(rule.earliest).max(0) / 8 }
        };
        if self.expiry[own] < row.time && self.expiry[own].saturating_add(slack()) < row.time {
            self.expire(side, rule, row.time, emit);
        }
        let (_, last) = rule.reach(side, row.time);
        let has_matched = !self.rows[other].is_empty()
            && self.probe(side, rule, row.time, row.label.bytes(cx), emit);
        if last >= row.time {
            self.rows[own].push(row.time, u32::from(has_matched), row.label);
            self.expiry[own] = self.expiry[own].min(last);
        } else if rule.pads[side as usize] && !has_matched {
            pair(side, row.label.bytes(cx), None, emit);
        }
    }

    #[inline(always)]
    fn due(&self, rule: &IntervalRule) -> Option<Micros> {
        if rule.pads == [false; 2] {
            return None;
        }
        let padded = [Side::Left, Side::Right].into_iter().filter(|&side| rule.pads[side as usize]);
        padded
            .filter_map(|side| {
                Some(rule.reach(side, self.rows[side as usize].front()?.time).1.saturating_add(1))
            })
            .min()
    }

    fn fire(&mut self, rule: &IntervalRule, due: Micros, emit: &mut EmitPair<'_>) {
        self.expire(Side::Left, rule, due, emit);
        self.expire(Side::Right, rule, due, emit);
    }
}

encoded!(IntervalJoin { rows, expiry, spent });
