//! The net effect of one event or statement.

use super::Sign;
use crate::pipeline::Change;
use crate::row::Bytes;
use crate::state::KeyMap;

/// Collects changes, and cancels those that undo each other.
#[derive(Default)]
pub struct Changes {
    /// Each row's net count, and its key.
    rows: KeyMap<(i64, Option<Bytes>)>,
    /// While flushing, whether each key of a deleted row is inserted again.
    replaced: KeyMap<bool>,
}

impl Changes {
    /// Notes a change. A row with a `key` updates a deleted row that had the same.
    pub fn push(&mut self, row: &[u8], key: Option<&[u8]>, sign: Sign) {
        let (count, stored_key) = self.rows.entry(row);
        (*count, *stored_key) = (*count + sign.count(), key.map(Bytes::from));
    }

    /// Emits the deletes, and then the updates and inserts in the order they came.
    #[inline]
    pub fn flush(&mut self, emit: &mut dyn FnMut(&[u8], Change)) {
        if self.rows.len() > 0 {
            self.emit_all(emit);
        }
    }

    fn emit_all(&mut self, emit: &mut dyn FnMut(&[u8], Change)) {
        let rows = || {
            (0..self.rows.len())
                .map(|slot| (self.rows.key(slot), self.rows[slot].0, self.rows[slot].1.as_deref()))
        };
        for key in rows().filter(|(_, count, _)| *count < 0).filter_map(|(.., key)| key) {
            self.replaced.slot(key);
        }
        for key in rows().filter(|(_, count, _)| *count > 0).filter_map(|(.., key)| key) {
            self.replaced.find(key).inspect(|&slot| self.replaced[slot] = true);
        }
        let is_update =
            |key: Option<&[u8]>| key.and_then(|key| self.replaced.get(key)) == Some(&true);
        for (row, count, _) in rows().filter(|(.., key)| !is_update(*key)) {
            (count..0).for_each(|_| emit(row, Change::Delete));
        }
        for (row, count, key) in rows() {
            (0..count).for_each(|_| {
                emit(row, if is_update(key) { Change::Update } else { Change::Insert })
            });
        }
        self.rows.clear();
        self.replaced.clear();
    }
}

impl From<Change> for Sign {
    /// The sign of a change to rows that have no keys, and so no updates.
    fn from(change: Change) -> Self {
        if change == Change::Delete { Self::Delete } else { Self::Insert }
    }
}
