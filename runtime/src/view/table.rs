//! The rows of tables and materialized views.

use std::collections::VecDeque;

use super::{Aging, EmitRow, Sign};
use crate::state::KeyMap;
use crate::value::Micros;

/// A table's rows by key. Writes are queued, so that a statement does not see its own.
#[derive(Default)]
pub struct Table {
    rows: KeyMap<Box<[u8]>>,
    writes: VecDeque<(Box<[u8]>, u8)>,
    serial: i64,
}

impl Table {
    /// A new key for a row of a table that declares none.
    pub fn next_serial(&mut self) -> Option<i64> {
        self.serial += 1;
        Some(self.serial)
    }

    /// Queues a row, with a number that says what to do with it.
    pub fn queue(&mut self, row: &[u8], action: u8) {
        self.writes.push_back((row.into(), action));
    }

    /// The oldest queued write.
    #[inline]
    pub fn next_write(&mut self) -> Option<(Box<[u8]>, u8)> {
        self.writes.pop_front()
    }

    /// The row with a key.
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.rows.get(key).map(|row| &**row)
    }

    /// Sets or deletes the row with a key, and emits the change.
    pub fn set(&mut self, key: &[u8], row: Option<&[u8]>, emit: &mut EmitRow<'_>) {
        let found = self.rows.find(key);
        if found.map(|slot| &*self.rows[slot]) == row {
            return;
        }
        found.inspect(|&slot| emit(&self.rows[slot], Sign::Delete));
        let slot = found.unwrap_or_else(|| self.rows.insert(key));
        match row {
            Some(row) => {
                self.rows[slot] = row.into();
                emit(row, Sign::Insert);
            }
            None => drop(self.rows.remove(slot)),
        }
    }

    /// Emits every row.
    pub fn replay(&self, emit: &mut EmitRow<'_>) {
        self.rows.slots().into_iter().for_each(|slot| emit(&self.rows[slot], Sign::Insert));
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
