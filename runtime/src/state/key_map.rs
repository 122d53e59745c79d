//! A map from keys to state.

use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::row::Bytes;
use crate::saved::{Encode, encoded};

/// Gives each key a small number, its *slot*, that stays the same until the key is removed.
#[derive(Default)]
struct Slots {
    table: HashTable<u32>,
    keys: Vec<Bytes>,
    is_taken: Vec<bool>,
    vacant: Vec<u32>,
    hasher: RandomState,
}

#[inline(always)]
fn hash(hasher: &RandomState, key: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(key);
    hasher.finish()
}

/// Compares keys of the usual lengths without a call to `memcmp`.
#[inline(always)]
fn same(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        let last = left.len() - N;
        left[..N] == right[..N] && left[last..][..N] == right[last..][..N]
    }
    match left.len() {
        len if len != right.len() => false,
        8..=16 => same_ends::<8>(left, right),
        4..8 => same_ends::<4>(left, right),
        _ => left == right,
    }
}

impl Slots {
    #[inline(always)]
    fn find(&self, key: &[u8]) -> Option<usize> {
        // The first candidate is nearly always the one, and only so small a test is inlined.
        let hash = hash(&self.hasher, key);
        let slot = *self.table.find(hash, |_| true)? as usize;
        if same(&self.keys[slot], key) { Some(slot) } else { self.search(hash, key) }
    }

    #[inline(never)]
    fn search(&self, hash: u64, key: &[u8]) -> Option<usize> {
        self.table
            .find(hash, |&slot| same(&self.keys[slot as usize], key))
            .map(|&slot| slot as usize)
    }

    fn insert(&mut self, key: &[u8]) -> usize {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.keys.push(Bytes::new());
            self.is_taken.push(false);
            self.keys.len() as u32 - 1
        });
        (self.keys[slot as usize], self.is_taken[slot as usize]) = (Bytes::from(key), true);
        let rehash = |&slot: &u32| hash(&self.hasher, &self.keys[slot as usize]);
        self.table.insert_unique(hash(&self.hasher, key), slot, rehash);
        slot as usize
    }

    fn remove(&mut self, slot: usize) {
        let key = std::mem::take(&mut self.keys[slot]);
        if let Ok(entry) =
            self.table.find_entry(hash(&self.hasher, &key), |&other| other as usize == slot)
        {
            entry.remove();
            self.is_taken[slot] = false;
            self.vacant.push(slot as u32);
        }
    }

    fn taken(&self) -> Vec<usize> {
        (0..self.keys.len()).filter(|&slot| self.is_taken[slot]).collect()
    }

    fn clear(&mut self) {
        self.table.clear();
        // Clearing costs the table's capacity, so one large use must not slow all later ones.
        self.table.shrink_to(4 * self.keys.len().max(8), |_| 0);
        self.keys.clear();
        self.is_taken.clear();
        self.vacant.clear();
    }
}

/// State for each key. It is indexed by slot, and its order does not depend on hashing.
#[derive(Default)]
pub struct KeyMap<V> {
    slots: Slots,
    values: Vec<V>,
}

impl<V: Default> KeyMap<V> {
    /// The state for a key, which starts as the default.
    #[inline]
    pub fn entry(&mut self, key: &[u8]) -> &mut V {
        let slot = self.slot(key);
        &mut self.values[slot]
    }

    #[inline(always)]
    pub(crate) fn find(&self, key: &[u8]) -> Option<usize> {
        self.slots.find(key)
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: &[u8]) -> Option<&V> {
        self.find(key).map(|slot| &self.values[slot])
    }

    /// The slot of a key, which is added if it is new.
    #[inline(always)]
    pub(crate) fn slot(&mut self, key: &[u8]) -> usize {
        match self.find(key) {
            Some(slot) => slot,
            None => self.insert(key),
        }
    }

    #[inline(never)]
    pub(crate) fn insert(&mut self, key: &[u8]) -> usize {
        let slot = self.slots.insert(key);
        if slot == self.values.len() {
            self.values.push(V::default());
        }
        slot
    }

    pub(crate) fn remove(&mut self, slot: usize) -> V {
        self.slots.remove(slot);
        std::mem::take(&mut self.values[slot])
    }

    /// Whether a slot is this key's.
    #[inline(always)]
    pub(crate) fn has_key(&self, slot: usize, key: &[u8]) -> bool {
        same(&self.slots.keys[slot], key) && self.slots.is_taken[slot]
    }

    pub(crate) fn key(&self, slot: usize) -> &[u8] {
        &self.slots.keys[slot]
    }

    /// The slots in use. Until a key is removed, they are in the order that the keys came.
    pub(crate) fn slots(&self) -> Vec<usize> {
        self.slots.taken()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slots.table.len()
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.values.clear();
    }
}

impl<V> Index<usize> for KeyMap<V> {
    type Output = V;

    #[inline]
    fn index(&self, slot: usize) -> &V {
        &self.values[slot]
    }
}

impl<V> IndexMut<usize> for KeyMap<V> {
    #[inline]
    fn index_mut(&mut self, slot: usize) -> &mut V {
        &mut self.values[slot]
    }
}

/// Keys keep their slots, which other state refers to.
impl Encode for Slots {
    fn encode(&self, out: &mut Vec<u8>) {
        self.keys.encode(out);
        self.vacant.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        let (keys, vacant): (Vec<Bytes>, Vec<u32>) = Encode::decode(input);
        let (mut table, hasher) = (HashTable::with_capacity(keys.len()), RandomState::default());
        let mut is_taken = vec![true; keys.len()];
        vacant.iter().for_each(|&slot| is_taken[slot as usize] = false);
        let hash_of = |&slot: &u32| hash(&hasher, &keys[slot as usize]);
        for slot in (0..keys.len() as u32).filter(|&slot| is_taken[slot as usize]) {
            table.insert_unique(hash_of(&slot), slot, hash_of);
        }
        Self { table, keys, is_taken, vacant, hasher }
    }
}

encoded!([V: Encode] KeyMap<V> { slots, values });
