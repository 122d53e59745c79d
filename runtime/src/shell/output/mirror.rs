//! The rows of each materialized view, kept for those who ask over HTTP.
//!
//! A row is a JSON array and a line end. It has no names, so it stays valid if a column is renamed.

use std::collections::VecDeque;

use super::index::{Index, write_key_part};
use crate::pipeline::{Change, Manifest, ViewRows};
use crate::saved::{Encode, Part, Snapshot, State, encoded};
use crate::value::{Datum, Json, Micros, Text};
use crate::{Context, KeyMap};

/// How many rows are kept of a view that grows without end.
const NEWEST_ROWS: usize = 10_000;

/// A mirror for each output that is a materialized view.
pub(in crate::shell) struct Mirrors {
    by_output: Vec<Option<Mirror>>,
    key: Vec<u8>,
}

pub(in crate::shell) struct Mirror {
    kind: ViewRows,
    rows: KeyMap<Row>,
    /// The rows of an endless view, newest first.
    newest: VecDeque<Vec<u8>>,
    count: usize,
    /// One for each column that a reader has looked up.
    indexes: Vec<Index>,
    /// The time by which rows age, if they do.
    now: Micros,
    next_sweep: Option<Micros>,
}

#[derive(Default)]
struct Row {
    /// Empty in a view with no key, where a row is its own key.
    cells: Vec<u8>,
    copies: usize,
    added: Micros,
}

encoded!(Row { cells, copies, added });

impl Mirrors {
    pub fn new(manifest: &Manifest) -> Self {
        let mut by_output: Vec<_> = manifest.outputs.iter().map(|_| None).collect();
        for view in manifest.views {
            let (rows, newest, count, indexes, now, next_sweep) = Default::default();
            by_output[view.output] =
                Some(Mirror { kind: view.rows, rows, newest, count, indexes, now, next_sweep });
        }
        Self { by_output, key: Vec::new() }
    }

    pub fn get(&self, output: usize) -> Option<&Mirror> {
        self.by_output[output].as_ref()
    }

    pub fn get_mut(&mut self, output: usize) -> Option<&mut Mirror> {
        self.by_output[output].as_mut()
    }

    pub(super) fn write(&mut self, output: usize, change: Change, row: &[Datum<'_>]) {
        let Some(mirror) = &mut self.by_output[output] else { return };
        self.key.clear();
        match mirror.kind {
            ViewRows::Keyed(places) => {
                places.iter().for_each(|&place| write_key_part(row[place], &mut self.key));
            }
            ViewRows::Unkeyed => write_cells(row, &mut self.key),
            ViewRows::Endless => return mirror.append(row),
        }
        if change != Change::Delete {
            mirror.add(&self.key, row);
        } else if let Some(slot) = mirror.rows.find(&self.key) {
            mirror.remove(slot, 1);
        }
    }

    /// Adds each mirror to a snapshot, as the part of its view.
    pub fn save(&self, parts: &[Part<'_>], snapshot: &mut Snapshot) {
        for part in parts {
            if let State::View(output) = part.state
                && let Some(Mirror { rows, newest, count, .. }) = self.get(output)
            {
                snapshot.add(part.id, part.about, |out| {
                    rows.encode(out);
                    newest.encode(out);
                    count.encode(out);
                });
            }
        }
    }

    /// The inverse of [`Mirrors::save`]. A view that was not saved is filled as the pipeline starts.
    pub fn restore(&mut self, parts: &[Part<'_>], snapshot: &Snapshot) {
        for part in parts {
            if let State::View(output) = part.state
                && let Some(mirror) = &mut self.by_output[output]
                && let Some(mut saved) = snapshot.get(part.id)
            {
                (mirror.rows, mirror.newest, mirror.count) = Encode::decode(&mut saved);
            }
        }
    }
}

impl Mirror {
    pub fn count(&self) -> usize {
        self.count
    }

    /// Appends up to `most` rows.
    pub fn copy_rows(&self, most: usize, out: &mut Vec<u8>) {
        self.copy_slots(&self.rows.slots(), most, out);
        self.newest.iter().take(most).for_each(|row| out.extend_from_slice(row));
    }

    /// Appends the rows that have `key` in a column or, with no column, as their whole key.
    pub fn copy_matches(&mut self, column: Option<usize>, key: &[u8], out: &mut Vec<u8>) {
        match column.map(|column| self.index_of(column)) {
            Some(index) => self.copy_slots(self.indexes[index].slots(key), usize::MAX, out),
            None => self.copy_slots(self.rows.find(key).as_slice(), 1, out),
        }
    }

    fn copy_slots(&self, slots: &[usize], most: usize, out: &mut Vec<u8>) {
        let copies = |&slot: &usize| std::iter::repeat_n(slot, self.rows[slot].copies);
        for slot in slots.iter().flat_map(copies).take(most) {
            out.extend_from_slice(self.cells(slot));
        }
    }

    fn cells(&self, slot: usize) -> &[u8] {
        if self.kind == ViewRows::Unkeyed { self.rows.key(slot) } else { &self.rows[slot].cells }
    }

    /// The place of a column's index, which is built if there is none.
    fn index_of(&mut self, column: usize) -> usize {
        self.indexes.iter().position(|index| index.column == column).unwrap_or_else(|| {
            let (mut index, cx) = (Index::new(column), Context::default());
            for slot in self.rows.slots() {
                let mut cells = Json::Array(Text::from_valid(self.cells(slot))).elements(&cx);
                index.set(slot, cells.nth(column).map(Datum::from));
            }
            self.indexes.push(index);
            self.indexes.len() - 1
        })
    }

    fn add(&mut self, key: &[u8], row: &[Datum<'_>]) {
        let slot = self.rows.slot(key);
        let stored = &mut self.rows[slot];
        if self.kind != ViewRows::Unkeyed {
            self.count -= std::mem::take(&mut stored.copies);
            stored.cells.clear();
            write_cells(row, &mut stored.cells);
        }
        (stored.copies, stored.added) = (stored.copies + 1, self.now);
        self.count += 1;
        self.indexes.iter_mut().for_each(|index| index.set(slot, Some(row[index.column])));
    }

    fn remove(&mut self, slot: usize, copies: usize) {
        self.rows[slot].copies -= copies;
        self.count -= copies;
        if self.rows[slot].copies == 0 {
            self.rows.remove(slot);
            self.indexes.iter_mut().for_each(|index| index.set(slot, None));
        }
    }

    fn append(&mut self, row: &[Datum<'_>]) {
        let oldest = if self.count == NEWEST_ROWS { self.newest.pop_back() } else { None };
        let mut stored = oldest.unwrap_or_default();
        stored.clear();
        write_cells(row, &mut stored);
        self.newest.push_front(stored);
        self.count = self.newest.len();
    }

    /// Now and then, drops the rows that have outlived the retention.
    pub(super) fn expire(&mut self, now: Micros, retention: Micros) {
        self.now = now;
        if Some(now) >= self.next_sweep {
            self.next_sweep = Some(now.saturating_add((retention / 8).max(1)));
            for slot in self.rows.slots() {
                if self.rows[slot].added < now.saturating_sub(retention) {
                    self.remove(slot, self.rows[slot].copies);
                }
            }
        }
    }
}

/// Appends a row in the form that mirrors keep.
#[inline(never)]
pub(in crate::shell) fn write_cells(row: &[Datum<'_>], out: &mut Vec<u8>) {
    out.push(b'[');
    for (place, value) in row.iter().enumerate() {
        out.extend((place > 0).then_some(b','));
        value.write_json(out);
    }
    out.extend_from_slice(b"]\n");
}
