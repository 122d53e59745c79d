//! The join that looks a table up as each row arrives, and never revises a result.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use super::join::Rows;
use super::{EmitParts, Probe, Sign};
use crate::saved::{Reload, saved};
use crate::state::{Item, KeyMap};
use crate::value::Datum;

/// How many of the keys that a lookup misses are named.
const NAMED_MISSES: usize = 10;

/// The right rows that a left row was paired with. Padding is `None`.
type Matches = Vec<Option<Box<[u8]>>>;

/// The table's side of a lookup.
#[derive(Default)]
pub struct Lookup {
    table: Rows,
    /// If left rows can be retracted, what each copy of each was paired with.
    paired: KeyMap<Vec<Matches>>,
    misses: u64,
    named: BTreeSet<Vec<u8>>,
}

impl Lookup {
    /// Adds a row to the table, or takes it out.
    pub fn push(&mut self, probe: Probe<'_>, row: &[u8], sign: Sign) {
        let item = Item { key: probe.index, tie: &[], row };
        if let Some(key) = probe.key {
            self.table.apply(key, item, sign, 0);
        }
    }

    /// Emits the table's rows that pass `test`, or if none does and it `pads`, a `None`.
    /// Says whether the table has the key at all.
    #[inline(always)]
    pub fn find(
        &self,
        probe: Probe<'_>,
        pads: bool,
        mut test: impl FnMut(&[u8]) -> bool,
        mut emit: impl FnMut(Option<&[u8]>),
    ) -> bool {
        let rows = probe.key.and_then(|key| self.table.by_key.get(key));
        let mut is_unmatched = true;
        if let Some(rows) = rows {
            for (item, tally) in
                rows.starting_at(probe.low).take_while(|(item, _)| probe.reaches(*item))
            {
                if test(item.row) {
                    is_unmatched = false;
                    (0..tally.count).for_each(|_| emit(Some(item.row)));
                }
            }
        }
        if pads && is_unmatched {
            emit(None);
        }
        rows.is_some()
    }

    /// Joins a left row that can be retracted. Its retraction takes back exactly what it produced.
    pub fn join(
        &mut self,
        probe: Probe<'_>,
        row: &[u8],
        sign: Sign,
        pads: bool,
        test: &mut super::join::Test<'_>,
        emit: &mut EmitParts<'_>,
    ) {
        let slot = self.paired.slot(row);
        if sign == Sign::Insert {
            let mut matches = Vec::new();
            self.find(
                probe,
                pads,
                |right| test(row, right),
                |right| matches.push(right.map(Box::from)),
            );
            self.paired[slot].push(matches);
        }
        self.paired[slot]
            .last()
            .into_iter()
            .flatten()
            .for_each(|right| emit(Some(row), right.as_deref(), sign));
        if sign == Sign::Delete
            && self.paired[slot].pop().is_none_or(|_| self.paired[slot].is_empty())
        {
            self.paired.remove(slot);
        }
    }

    /// Counts a key that `table` lacks, and words a notice if it is among the first few.
    #[cold]
    pub fn missed(&mut self, table: &str, key: &[Datum<'_>]) -> Option<String> {
        self.misses += 1;
        if self.named.len() == NAMED_MISSES {
            return None;
        }
        let mut name = Vec::new();
        for part in key {
            name.extend_from_slice(if name.is_empty() { b"" } else { b", " });
            if *part == Datum::Null {
                name.extend_from_slice(b"NULL")
            } else {
                part.write_text(&mut name, &TimeZone::UTC)
            }
        }
        let notice = format!(
            "`{table}` has no row for `{}`, so its events are left out of the join",
            String::from_utf8_lossy(&name)
        );
        self.named.insert(name).then_some(notice)
    }

    /// A notice of how many events found no row in `table`, if any.
    pub fn summary(&self, table: &str) -> Option<String> {
        let events = if self.misses == 1 { "event" } else { "events" };
        (self.misses > 0).then(|| format!("{} {events} found no row in `{table}`", self.misses))
    }
}

saved!(Lookup { table, paired } but { misses, named });

/// Reference data that no table holds is replaced as a whole.
impl Reload for Lookup {
    fn begin_load(&mut self) {
        self.table.by_key.clear();
    }
}
