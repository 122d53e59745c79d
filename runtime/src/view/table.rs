//! The rows of tables and materialized views.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::{Aging, EmitRow, Sign};
use crate::Context;
use crate::pipeline::Change;
use crate::saved::{ById, Reload, fingerprint, saved};
use crate::state::KeyMap;
use crate::value::Micros;

/// A table's rows by key. Writes are queued, so that a statement can read the table that it changes.
#[derive(Default)]
pub struct Table {
    rows: RefCell<KeyMap<Box<[u8]>>>,
    writes: RefCell<VecDeque<(Box<[u8]>, Change)>>,
    serial: Cell<i64>,
    has_serial: bool,
    is_append_only: bool,
    /// In a run that keeps state, the rows that its file had.
    loaded: RefCell<Fingerprints>,
    /// While the file is read again, those of the last run's that have not come yet.
    awaited: RefCell<Option<Fingerprints>>,
}

/// How often there is a row with each fingerprint.
type Fingerprints = ById<u32>;

/// Takes one off a row's count, if it has any.
fn take_one(counts: &mut Fingerprints, row: u64) -> bool {
    counts.get_mut(&row).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// Only what has changed in the file changes the table, so changes made in other ways last.
impl Reload for Table {
    fn begin_load(&mut self) {
        self.awaited.replace(Some(self.loaded.take()));
    }

    fn end_load(&mut self) {
        let Some(mut gone) = self.awaited.take().filter(|_| !self.is_append_only) else { return };
        let rows = self.rows.borrow();
        for row in rows.slots().into_iter().map(|slot| &rows[slot]) {
            // A row is queued with null for its serial number.
            let queued =
                if self.has_serial { &[&row[..row.len() - 9], &[0]].concat() } else { &row[..] };
            if take_one(&mut gone, fingerprint(queued)) {
                self.queue(row, Change::Delete);
            }
        }
    }
}

impl Table {
    /// An empty table. If it `has_serial`, that is its last column.
    pub fn new(has_serial: bool, is_append_only: bool) -> Self {
        Self { has_serial, is_append_only, ..Self::default() }
    }

    /// A new key for a row of a table that declares none.
    pub fn next_serial(&self) -> Option<i64> {
        self.serial.update(|serial| serial + 1);
        Some(self.serial.get())
    }

    /// Queues a write.
    pub fn queue(&self, row: &[u8], change: Change) {
        if let Some(awaited) = &mut *self.awaited.borrow_mut() {
            let row = fingerprint(row);
            *self.loaded.borrow_mut().entry(row).or_default() += 1;
            if take_one(awaited, row) {
                return;
            }
        }
        self.writes.borrow_mut().push_back((row.into(), change));
    }

    /// Hands `apply` the queued writes, oldest first.
    #[inline(always)]
    pub fn take_writes(&self, apply: &mut dyn FnMut(&[u8], Change)) {
        if !self.writes.borrow().is_empty() {
            self.drain(apply);
        }
    }

    #[inline(never)]
    fn drain(&self, apply: &mut dyn FnMut(&[u8], Change)) {
        // Applying a write may queue another.
        let next = || self.writes.borrow_mut().pop_front();
        std::iter::from_fn(next).for_each(|(row, change)| apply(&row, change));
    }

    /// The row with a key.
    pub fn get<'a>(&self, key: &[u8], cx: &'a Context) -> Option<&'a [u8]> {
        self.rows.borrow().get(key).map(|row| cx.keep(row))
    }

    /// Sets or deletes the row with a key, and emits the change.
    pub fn set(&self, key: &[u8], row: Option<&[u8]>, emit: &mut EmitRow<'_>) {
        let mut rows = self.rows.borrow_mut();
        let found = rows.find(key);
        if found.map(|slot| &*rows[slot]) == row {
            return;
        }
        found.inspect(|&slot| emit(&rows[slot], Sign::Delete));
        let slot = found.unwrap_or_else(|| rows.insert(key));
        match row {
            Some(row) => {
                rows[slot] = row.into();
                emit(row, Sign::Insert);
            }
            None => drop(rows.remove(slot)),
        }
    }

    /// Emits every row.
    pub fn replay(&self, emit: &mut EmitRow<'_>) {
        let rows = self.rows.borrow();
        rows.slots().into_iter().for_each(|slot| emit(&rows[slot], Sign::Insert));
    }
}

/// A materialized view's rows.
#[derive(Default)]
pub struct Store {
    /// Each row's number of copies, and when the last came.
    rows: KeyMap<(u64, Micros)>,
    aging: Aging,
}

impl Store {
    /// Forgets rows that have not changed for this long.
    pub fn retain_for(self, retention: Micros) -> Self {
        Self { aging: Aging::new(retention), ..self }
    }

    /// Adds or removes a row at the time `now`.
    pub fn push(&mut self, row: &[u8], sign: Sign, now: Micros) {
        match (sign, self.rows.find(row)) {
            (Sign::Insert, found) => {
                let slot = found.unwrap_or_else(|| self.rows.insert(row));
                self.rows[slot] = (self.rows[slot].0 + 1, now);
            }
            (Sign::Delete, Some(slot)) if self.rows[slot].0 > 1 => self.rows[slot].0 -= 1,
            (Sign::Delete, Some(slot)) => drop(self.rows.remove(slot)),
            (Sign::Delete, None) => {}
        }
    }

    /// Drops what has outlived the retention.
    pub fn expire(&mut self, now: Micros) {
        if let Some(cutoff) = self.aging.cutoff(now) {
            for slot in self.rows.slots() {
                if self.rows[slot].1 < cutoff {
                    self.rows.remove(slot);
                }
            }
        }
    }

    /// Emits every row.
    pub fn replay(&self, emit: &mut EmitRow<'_>) {
        for slot in self.rows.slots() {
            (0..self.rows[slot].0).for_each(|_| emit(self.rows.key(slot), Sign::Insert));
        }
    }
}

saved!(Table { rows, serial, loaded } but { writes, has_serial, is_append_only, awaited });
saved!(Store { rows } but { aging });
