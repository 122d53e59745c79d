//! Finding a mirror's rows by a value that is not their whole key.

use crate::KeyMap;
use crate::decode::is_number;
use crate::value::Datum;

/// The slots of the rows that have each value in one column.
#[derive(Default)]
pub(super) struct Index {
    pub column: usize,
    groups: KeyMap<Vec<usize>>,
    /// For a row's slot, its group and its place there.
    places: Vec<Option<(usize, usize)>>,
    key: Vec<u8>,
}

impl Index {
    pub fn new(column: usize) -> Self {
        Self { column, ..Self::default() }
    }

    pub fn slots(&self, key: &[u8]) -> &[usize] {
        self.groups.get(key).map_or(&[], Vec::as_slice)
    }

    /// Notes the value that the row in a slot has now, or that the row is gone.
    pub fn set(&mut self, slot: usize, value: Option<Datum<'_>>) {
        self.places.resize(self.places.len().max(slot + 1), None);
        if let Some((group, place)) = self.places[slot].take() {
            let slots = &mut self.groups[group];
            slots.swap_remove(place);
            if let Some(&moved) = slots.get(place) {
                self.places[moved] = Some((group, place));
            } else if slots.is_empty() {
                self.groups.remove(group);
            }
        }
        if let Some(value) = value {
            self.key.clear();
            write_key_part(value, &mut self.key);
            let group = self.groups.slot(&self.key);
            self.places[slot] = Some((group, self.groups[group].len()));
            self.groups[group].push(slot);
        }
    }
}

/// Appends a value to a key. Numbers such as `1`, `1.0` and `1.00` are one key, as in the pipeline.
pub(in crate::shell) fn write_key_part(value: Datum<'_>, key: &mut Vec<u8>) {
    let start = key.len();
    value.write_json(key);
    let part = &key[start..];
    if part.ends_with(b"0") && is_number(part) && !part.iter().any(u8::is_ascii_alphabetic) {
        if part.contains(&b'.') {
            while key.pop_if(|digit| *digit == b'0').is_some() {}
            key.pop_if(|point| *point == b'.');
        }
        if key[start..] == *b"-0" {
            key.remove(start);
        }
    }
    key.push(b',');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_search_would() {
        let (mut random, mut index, mut rows) =
            (fastrand::Rng::with_seed(1), Index::new(0), [None; 20]);
        for _ in 0..2000 {
            let (slot, wanted) = (random.usize(..rows.len()), random.i64(0..5) * 10);
            rows[slot] = random.bool().then(|| random.i64(0..5) * 10);
            index.set(slot, rows[slot].map(Datum::Int));
            let mut found = index.slots(format!("{wanted},").as_bytes()).to_vec();
            found.sort_unstable();
            assert!(found.into_iter().eq((0..rows.len()).filter(|own| rows[*own] == Some(wanted))));
        }
    }
}
