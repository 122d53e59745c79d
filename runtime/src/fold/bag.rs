//! Sorted rows, for the folds that must find one again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::Context;
use crate::row::{Bytes, Pack, Unpack, unpack};
use crate::saved::{Encode, encoded};
use crate::value::Value;

/// The bytes that `write` appends to an empty buffer.
pub(super) fn bytes(write: impl FnOnce(&mut Vec<u8>)) -> Bytes {
    thread_local!(static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let mut buffer = SCRATCH.take();
    buffer.clear();
    write(&mut buffer);
    let bytes = Bytes::from(buffer.as_slice());
    SCRATCH.set(buffer);
    bytes
}

/// Values behind a sort key. Equal values that are spelled differently, as 1.0 and 1.00, stay apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Keyed {
    pub(super) key: Bytes,
    pub(super) row: Bytes,
}

impl Keyed {
    pub(super) fn new(key: &[u8], values: impl Pack) -> Self {
        Self { key: Bytes::from(key), row: bytes(|row| values.pack(row)) }
    }

    /// A value that is its own sort key.
    pub(super) fn of<'a>(value: impl Value<'a>) -> Self {
        Self::new(&bytes(|key| value.write_key(key)), Some(value))
    }

    pub(super) fn load<'a, T: Unpack<'a>>(&self, cx: &'a Context) -> T {
        unpack(cx.keep(&self.row))
    }
}

/// A sorted multiset.
pub(super) struct Bag<T> {
    counts: BTreeMap<T, u64>,
    len: u64,
}

impl<T> Default for Bag<T> {
    fn default() -> Self {
        Self { counts: BTreeMap::new(), len: 0 }
    }
}

impl<T: Ord + Clone> Bag<T> {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn insert(&mut self, item: T) {
        *self.counts.entry(item).or_default() += 1;
        self.len += 1;
    }

    pub fn remove(&mut self, item: T) {
        if let Entry::Occupied(mut entry) = self.counts.entry(item) {
            self.len -= 1;
            *entry.get_mut() -= 1;
            if *entry.get() == 0 {
                entry.remove();
            }
        }
    }

    /// The greatest item, or else the least.
    pub fn end(&self, greatest: bool) -> Option<&T> {
        let end =
            if greatest { self.counts.last_key_value() } else { self.counts.first_key_value() };
        end.map(|(item, _)| item)
    }

    /// Moves the item at one end to another bag.
    pub fn pass_end(&mut self, greatest: bool, to: &mut Self) {
        if let Some(item) = self.end(greatest).cloned() {
            self.remove(item.clone());
            to.insert(item);
        }
    }
}

encoded!(Keyed { key, row });
encoded!([T: Encode + Ord] Bag<T> { counts, len });
