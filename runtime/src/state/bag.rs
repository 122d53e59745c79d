//! A sorted multiset of rows.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::saved::encoded;
use crate::value::Micros;

/// A row with the keys that sort it. Sort keys are prefix-free, so the three can be compared end to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item<'a> {
    pub(crate) key: &'a [u8],
    /// Orders rows with equal keys.
    pub(crate) tie: &'a [u8],
    pub(crate) row: &'a [u8],
}

impl<'a> Item<'a> {
    pub(crate) fn to_bytes(self) -> Box<[u8]> {
        [self.key, self.tie, self.row].concat().into()
    }

    #[inline]
    fn from_bytes(bytes: &'a [u8], tally: &Tally) -> Self {
        let (keys, row) = bytes.split_at(tally.row_start as usize);
        let (key, tie) = keys.split_at(tally.key_len as usize);
        Self { key, tie, row }
    }
}

/// What a [`Bag`] knows of a row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    key_len: u32,
    row_start: u32,
    /// How many copies there are.
    pub(crate) count: u32,
    /// In a join, how many rows of the other side match each copy.
    pub(crate) matches: u32,
    /// When the last copy came, for retention.
    pub(crate) added: Micros,
}

#[derive(Default)]
pub(crate) struct Bag(BTreeMap<Box<[u8]>, Tally>);

impl Bag {
    pub(crate) fn insert(&mut self, item: Item<'_>) -> &mut Tally {
        let (key_len, row_start) =
            (item.key.len() as u32, (item.key.len() + item.tie.len()) as u32);
        let tally = self.0.entry(item.to_bytes()).or_insert(Tally {
            key_len,
            row_start,
            ..Tally::default()
        });
        tally.count += 1;
        tally
    }

    /// Removes one copy, and says whether there was one.
    pub(crate) fn remove(&mut self, item: Item<'_>) -> bool {
        let std::collections::btree_map::Entry::Occupied(mut entry) = self.0.entry(item.to_bytes())
        else {
            return false;
        };
        entry.get_mut().count -= 1;
        if entry.get().count == 0 {
            entry.remove();
        }
        true
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Item<'_>, &Tally) -> bool) {
        self.0.retain(|bytes, tally| keep(Item::from_bytes(bytes, tally), tally));
    }

    /// The rows with keys from `low` on, in order.
    #[inline]
    pub(crate) fn starting_at(
        &self,
        low: &[u8],
    ) -> impl Iterator<Item = (Item<'_>, &Tally)> + use<'_> {
        let rows = self.0.range::<[u8], _>((lower_bound(low), Bound::Unbounded));
        rows.map(|(bytes, tally)| (Item::from_bytes(bytes, tally), tally))
    }

    pub(crate) fn starting_at_mut(
        &mut self,
        low: &[u8],
    ) -> impl Iterator<Item = (Item<'_>, &mut Tally)> + use<'_> {
        let rows = self.0.range_mut::<[u8], _>((lower_bound(low), Bound::Unbounded));
        rows.map(|(bytes, tally)| (Item::from_bytes(bytes, tally), tally))
    }

    /// The last row with a key below `high`, or equal to it if `inclusive`.
    pub(crate) fn last_before(&self, high: &[u8], inclusive: bool) -> Option<Item<'_>> {
        // Neither a key nor a row starts with the highest byte.
        let end = [high, if inclusive { &[u8::MAX] } else { &[] }].concat();
        let last = self.0.range::<[u8], _>((Bound::Unbounded, Bound::Excluded(&*end))).next_back();
        last.map(|(bytes, tally)| Item::from_bytes(bytes, tally))
    }

    /// Drops the first row with all its copies.
    pub(crate) fn pop_first(&mut self) {
        self.0.pop_first();
    }

    /// Drops the rows after `last`.
    pub(crate) fn truncate_after(&mut self, last: &[u8]) {
        while self.0.last_key_value().is_some_and(|(bytes, _)| **bytes > *last) {
            self.0.pop_last();
        }
    }
}

#[inline]
fn lower_bound(low: &[u8]) -> Bound<&[u8]> {
    if low.is_empty() { Bound::Unbounded } else { Bound::Included(low) }
}

encoded!(Tally { key_len, row_start, count, matches, added });
encoded!(Bag { 0 });
