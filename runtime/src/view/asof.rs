//! The ASOF join whose matches are revised when either side changes.
//!
//! A left row matches the right row with the greatest index below its own. For `<` and `<=` the
//! indexes are sorted descending, so one direction serves all four inequalities.

use super::join::Rows;
use super::{EmitParts, Sign};
use crate::saved::saved;
use crate::state::{Bag, Item};
use crate::stream::{AsofRule, Side};
use crate::value::Micros;

/// Takes a left row, its number of copies and its match.
type Visit<'v> = dyn FnMut(&[u8], u32, Option<&[u8]>) + 'v;

/// An ASOF join with a table or view on the right.
pub struct AsofJoin {
    rule: AsofRule,
    /// Whether left rows are kept and matched again. If not, this is a lookup.
    revises: bool,
    left: Rows,
    right: Rows,
}

impl AsofJoin {
    /// A join with no rows yet.
    pub fn new(rule: AsofRule, revises: bool) -> Self {
        Self { rule, revises, left: Rows::default(), right: Rows::default() }
    }

    /// Forgets a side's rows after this long, but for each key's last right row.
    pub fn retain_for(mut self, side: Side, retention: Micros) -> Self {
        side.arrange(&mut self.left, &mut self.right).0.retain_for(retention);
        self
    }

    fn best(&self, key: &[u8], index: &[u8]) -> Option<&[u8]> {
        Some(self.right.by_key.get(key)?.last_before(index, self.rule.inclusive)?.row)
    }

    fn emit(&self, left: &[u8], right: Option<&[u8]>, sign: Sign, emit: &mut EmitParts<'_>) {
        if right.is_some() || self.rule.pads {
            emit(Some(left), right, sign);
        }
    }

    /// Adds or removes a left row. With no `key`, it has a null and matches nothing.
    pub fn push_left(
        &mut self,
        key: Option<&[u8]>,
        index: &[u8],
        row: &[u8],
        sign: Sign,
        now: Micros,
        emit: &mut EmitParts<'_>,
    ) {
        let item = Item { key: index, tie: &[], row };
        if key.filter(|_| self.revises).is_some_and(|key| !self.left.apply(key, item, sign, now)) {
            return;
        }
        self.emit(row, key.and_then(|key| self.best(key, index)), sign, emit);
    }

    /// Adds or removes a right row. Of those with one index, that with the greatest `tie` counts.
    pub fn push_right(
        &mut self,
        key: Option<&[u8]>,
        [index, tie]: [&[u8]; 2],
        row: &[u8],
        sign: Sign,
        now: Micros,
        emit: &mut EmitParts<'_>,
    ) {
        let Some(key) = key else { return };
        let later = self
            .right
            .by_key
            .get(key)
            .and_then(|rows| rows.starting_at(index).find(|(item, _)| item.key > index));
        let end: Option<Box<[u8]>> = later.map(|(item, _)| item.key.into());
        let affected = |join: &Self, each: &mut Visit<'_>| {
            let lefts =
                join.left.by_key.get(key).into_iter().flat_map(|rows| rows.starting_at(index));
            for (left, tally) in
                lefts.take_while(|(left, _)| end.as_deref().is_none_or(|end| left.key <= end))
            {
                each(left.row, tally.count, join.best(key, left.key));
            }
        };
        let mut before: Vec<Option<Box<[u8]>>> = Vec::new();
        affected(self, &mut |_, _, best| before.push(best.map(Box::from)));
        let item = Item { key: index, tie, row };
        self.right.apply(key, item, sign, now);
        let mut before = before.iter();
        affected(self, &mut |left, count, best| {
            let old = before.next().and_then(Option::as_deref);
            for _ in (0..count).filter(|_| old != best) {
                self.emit(left, old, Sign::Delete, emit);
                self.emit(left, best, Sign::Insert, emit);
            }
        });
    }

    /// Drops what has outlived the retention.
    #[inline]
    pub fn expire(&mut self, now: Micros) {
        let last_old = |rows: &Bag, cutoff| {
            rows.starting_at(&[])
                .filter(|(_, tally)| tally.added < cutoff)
                .last()
                .map(|(item, _)| item.to_bytes())
        };
        self.left.expire(now, |_, _| None);
        self.right.expire(now, last_old);
    }
}

saved!(AsofJoin { left, right } but { rule, revises });
