//! A sorted multiset of rows.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound;

use crate::saved::{Encode, encoded};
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

/// A bag often has only ever one row, as under a primary key, and that needs no tree.
#[derive(Default)]
pub(crate) struct Bag {
    /// There is none while `several` has any.
    only: Option<(Box<[u8]>, Tally)>,
    several: BTreeMap<Box<[u8]>, Tally>,
}

impl Bag {
    pub(crate) fn insert(&mut self, item: Item<'_>, now: Micros) -> &mut Tally {
        let (key_len, row_start) =
            (item.key.len() as u32, (item.key.len() + item.tie.len()) as u32);
        let tally = self.entry(item.to_bytes(), Tally { key_len, row_start, ..Tally::default() });
        (tally.count, tally.added) = (tally.count + 1, now);
        tally
    }

    fn entry(&mut self, bytes: Box<[u8]>, new: Tally) -> &mut Tally {
        if let Some((other, tally)) = self.only.take_if(|(only, _)| *only != bytes) {
            self.several.insert(other, tally);
        }
        if self.several.is_empty() {
            &mut self.only.get_or_insert((bytes, new)).1
        } else {
            self.several.entry(bytes).or_insert(new)
        }
    }

    /// Removes one copy, and says whether there was one.
    pub(crate) fn remove(&mut self, item: Item<'_>) -> bool {
        match (&mut self.only, self.several.entry(item.to_bytes())) {
            (Some((only, tally)), entry) if only == entry.key() => {
                tally.count -= 1;
                self.only.take_if(|(_, tally)| tally.count == 0);
            }
            (_, Entry::Occupied(entry)) if entry.get().count == 1 => _ = entry.remove(),
            (_, Entry::Occupied(mut entry)) => entry.get_mut().count -= 1,
            (_, Entry::Vacant(_)) => return false,
        }
        true
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.only.is_none() && self.several.is_empty()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Item<'_>, &Tally) -> bool) {
        self.only.take_if(|(bytes, tally)| !keep(Item::from_bytes(bytes, tally), tally));
        self.several.retain(|bytes, tally| keep(Item::from_bytes(bytes, tally), tally));
    }

    /// The rows with keys from `low` on, in order.
    #[inline(always)]
    pub(crate) fn starting_at(
        &self,
        low: &[u8],
    ) -> impl Iterator<Item = (Item<'_>, &Tally)> + use<'_> {
        let mut only = self.only.as_ref().filter(|(bytes, _)| low.is_empty() || **bytes >= *low);
        let mut several = self.only.is_none().then(|| self.several.range::<[u8], _>(from(low)));
        std::iter::from_fn(move || {
            let only = only.take().map(|(bytes, tally)| (bytes, tally));
            let (bytes, tally) = only.or_else(|| several.as_mut()?.next())?;
            Some((Item::from_bytes(bytes, tally), tally))
        })
    }

    pub(crate) fn starting_at_mut(
        &mut self,
        low: &[u8],
    ) -> impl Iterator<Item = (Item<'_>, &mut Tally)> + use<'_> {
        let only = self.only.as_mut().filter(|(bytes, _)| **bytes >= *low);
        let only = only.map(|(bytes, tally)| (&*bytes, tally));
        let rows = only.into_iter().chain(self.several.range_mut::<[u8], _>(from(low)));
        rows.map(|(bytes, tally)| (Item::from_bytes(bytes, tally), tally))
    }

    /// The last row with a key below `high`, or equal to it if `inclusive`.
    pub(crate) fn last_before(&self, high: &[u8], inclusive: bool) -> Option<Item<'_>> {
        // Neither a key nor a row starts with the highest byte.
        let end = [high, if inclusive { &[u8::MAX] } else { &[] }].concat();
        let only = self.only.as_ref().filter(|(bytes, _)| **bytes < *end);
        let mut before = self.several.range::<[u8], _>((Bound::Unbounded, Bound::Excluded(&*end)));
        let last = only.map(|(bytes, tally)| (bytes, tally)).or(before.next_back());
        last.map(|(bytes, tally)| Item::from_bytes(bytes, tally))
    }

    /// Drops the first row with all its copies.
    pub(crate) fn pop_first(&mut self) {
        self.only = None;
        self.several.pop_first();
    }

    /// Drops the rows after `last`.
    pub(crate) fn truncate_after(&mut self, last: &[u8]) {
        self.only.take_if(|(bytes, _)| **bytes > *last);
        while self.several.last_key_value().is_some_and(|(bytes, _)| **bytes > *last) {
            self.several.pop_last();
        }
    }
}

#[inline]
fn from(low: &[u8]) -> (Bound<&[u8]>, Bound<&[u8]>) {
    (if low.is_empty() { Bound::Unbounded } else { Bound::Included(low) }, Bound::Unbounded)
}

encoded!(Tally { key_len, row_start, count, matches, added });

/// A bag is written as a map of its rows.
impl Encode for Bag {
    fn encode(&self, out: &mut Vec<u8>) {
        match &self.only {
            Some(only) => {
                1_usize.encode(out);
                only.encode(out);
            }
            None => self.several.encode(out),
        }
    }

    fn decode(input: &mut &[u8]) -> Self {
        let mut bag = Self::default();
        for _ in 0..usize::decode(input) {
            let (bytes, tally) = Encode::decode(input);
            bag.entry(bytes, tally);
        }
        bag
    }
}
