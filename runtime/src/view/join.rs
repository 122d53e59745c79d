//! The join whose result is revised when either side changes.

use super::{Aging, EmitParts, Sign};
use crate::saved::{Saved, saved};
use crate::state::{Bag, Item, KeyMap};
use crate::stream::Side;
use crate::value::Micros;

/// How a row is stored, and which rows of the other side it could match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Probe<'a> {
    /// The values that must be equal, or `None` if one is null and so nothing matches.
    pub key: Option<&'a [u8]>,
    /// The row's place in its own side's range index.
    pub index: &'a [u8],
    /// The lowest place of a match in the other side's index, or nothing.
    pub low: &'a [u8],
    /// The highest, or nothing.
    pub high: &'a [u8],
}

impl Probe<'_> {
    #[inline]
    pub(super) fn reaches(&self, item: Item<'_>) -> bool {
        self.high.is_empty() || item.key <= self.high
    }
}

/// Says whether a left and a right row meet the rest of the join condition.
pub(super) type Test<'t> = dyn FnMut(&[u8], &[u8]) -> bool + 't;

/// One side's rows: hashed by the equalities, and then sorted by the range index.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) by_key: KeyMap<Bag>,
    aging: Aging,
}

impl Rows {
    pub(super) fn retain_for(&mut self, retention: Micros) {
        self.aging = Aging::new(retention);
    }

    /// Adds or removes a row, and says whether that changed anything.
    pub(super) fn apply(&mut self, key: &[u8], item: Item<'_>, sign: Sign, now: Micros) -> bool {
        if sign == Sign::Delete {
            return self.remove(key, item);
        }
        self.by_key.entry(key).insert(item, now);
        true
    }

    /// Removes a row, and says whether it was there.
    pub(super) fn remove(&mut self, key: &[u8], item: Item<'_>) -> bool {
        let Some(slot) = self.by_key.find(key) else { return false };
        let was_there = self.by_key[slot].remove(item);
        if self.by_key[slot].is_empty() {
            self.by_key.remove(slot);
        }
        was_there
    }

    /// Drops the rows that have outlived the retention, except those that `spare` picks from a key's.
    pub(super) fn expire(&mut self, now: Micros, spare: fn(&Bag, Micros) -> Option<Box<[u8]>>) {
        let Some(cutoff) = self.aging.cutoff(now) else { return };
        for slot in self.by_key.slots() {
            let spared = spare(&self.by_key[slot], cutoff);
            self.by_key[slot]
                .retain(|item, tally| tally.added >= cutoff || spared == Some(item.to_bytes()));
            if self.by_key[slot].is_empty() {
                self.by_key.remove(slot);
            }
        }
    }
}

/// An inner or outer join.
#[derive(Default)]
pub struct Join {
    sides: [Rows; 2],
    pads: [bool; 2],
}

impl Join {
    /// A join that emits the unmatched rows of the left side, and of the right, if `pads` says so.
    pub fn new(pads: [bool; 2]) -> Self {
        Self { pads, ..Self::default() }
    }

    /// Forgets a side's rows after this long. What they have produced stands.
    pub fn retain_for(mut self, side: Side, retention: Micros) -> Self {
        self.sides[side as usize].retain_for(retention);
        self
    }

    /// Adds a row to a side, or takes it out, and emits the change in the result.
    #[allow(clippy::too_many_arguments)]
    pub fn push(
        &mut self,
        side: Side,
        probe: Probe<'_>,
        row: &[u8],
        sign: Sign,
        now: Micros,
        test: &mut Test<'_>,
        emit: &mut EmitParts<'_>,
    ) {
        let [left, right] = &mut self.sides;
        let (own, others) = side.arrange(left, right);
        let mut emit = |own: Option<&[u8]>, other: Option<&[u8]>, sign| {
            let (left, right) = side.arrange(own, other);
            emit(left, right, sign);
        };
        let item = Item { key: probe.index, tie: &[], row };
        if sign == Sign::Delete && probe.key.is_some_and(|key| !own.remove(key, item)) {
            return;
        }
        // Side by side, the two searches wait for memory together.
        let other_slot = probe.key.and_then(|key| others.by_key.find(key));
        let bag = probe.key.filter(|_| sign == Sign::Insert).map(|key| own.by_key.entry(key));
        let mut matches = 0;
        if let Some(slot) = other_slot {
            for (other, tally) in others.by_key[slot]
                .starting_at_mut(probe.low)
                .take_while(|(other, _)| probe.reaches(*other))
            {
                let (left, right) = side.arrange(row, other.row);
                if !test(left, right) {
                    continue;
                }
                let before = tally.matches;
                tally.matches = before.saturating_add_signed(sign.count() as i32);
                let repads =
                    self.pads[side.other() as usize] && (before == 0) != (tally.matches == 0);
                for _ in 0..tally.count {
                    if repads {
                        emit(None, Some(other.row), sign.opposite());
                    }
                    emit(Some(row), Some(other.row), sign);
                }
                matches += tally.count;
            }
        }
        if matches == 0 && self.pads[side as usize] {
            emit(Some(row), None, sign);
        }
        if let Some(bag) = bag {
            bag.insert(item, now).matches = matches;
        }
    }

    /// Drops what has outlived the retention.
    #[inline]
    pub fn expire(&mut self, now: Micros) {
        self.sides.iter_mut().for_each(|side| side.expire(now, |_, _| None));
    }

    /// Forgets every row, for input that comes whole between flushes.
    pub fn clear(&mut self) {
        self.sides
            .iter_mut()
            .filter(|side| side.by_key.len() > 0)
            .for_each(|side| side.by_key.clear());
    }
}

saved!(Rows { by_key } but { aging });

impl Saved for Join {
    fn save(&self, out: &mut Vec<u8>) {
        self.sides.iter().for_each(|side| side.save(out));
    }

    fn restore(&mut self, input: &mut &[u8]) {
        self.sides.iter_mut().for_each(|side| side.restore(input));
    }
}
