//! The first rows of each partition in some order: top-N, deduplication and `ORDER BY`.

use super::{Aging, EmitRow, Sign};
use crate::saved::{encoded, saved};
use crate::state::{Bag, Item, KeyMap};
use crate::value::Micros;

/// Which rows of a sorted partition are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limit {
    /// How many are skipped.
    pub offset: u64,
    /// How many are kept after those, or all.
    pub count: Option<u64>,
    /// Whether rows that tie with the last are kept too.
    pub with_ties: bool,
}

#[derive(Default)]
struct Partition {
    rows: Bag,
    /// The rows last emitted, in order, as bytes with the offset of the row in them.
    shown: Vec<(Box<[u8]>, usize)>,
    is_dirty: bool,
    touched: Micros,
}

impl Partition {
    fn kept(&self, limit: Limit) -> impl Iterator<Item = Item<'_>> {
        let copies = self
            .rows
            .starting_at(&[])
            .flat_map(|(item, tally)| std::iter::repeat_n(item, tally.count as usize));
        let (mut taken, mut last) = (0, None);
        copies.skip(limit.offset as usize).take_while(move |item| {
            taken += 1;
            let is_kept = limit.count.is_none_or(|count| taken <= count)
                || limit.with_ties && last == Some(item.key);
            last = Some(item.key);
            is_kept
        })
    }

    fn show(&mut self, limit: Limit, emit: &mut EmitRow<'_>) {
        let kept: Vec<_> = self
            .kept(limit)
            .map(|item| (item.to_bytes(), item.key.len() + item.tie.len()))
            .collect();
        for (rows, others, sign) in
            [(&self.shown, &kept, Sign::Delete), (&kept, &self.shown, Sign::Insert)]
        {
            let mut others = others.iter().peekable();
            for row in rows {
                while others.next_if(|other| *other < row).is_some() {}
                if others.next_if_eq(&row).is_none() {
                    emit(&row.0[row.1..], sign);
                }
            }
        }
        (self.shown, self.is_dirty) = (kept, false);
    }
}

/// The rows within a [`Limit`], for each partition.
pub struct Top {
    limit: Limit,
    partitions: KeyMap<Partition>,
    dirty: Vec<usize>,
    /// Whether no row is ever retracted, so that one outside the limit can never come back.
    is_append_only: bool,
    is_transient: bool,
    aging: Aging,
}

impl Top {
    /// An operator with no rows yet.
    pub fn new(limit: Limit, is_append_only: bool) -> Self {
        let (partitions, dirty, aging) = Default::default();
        Self { limit, partitions, dirty, is_append_only, is_transient: false, aging }
    }

    /// Emits each partition in order and forgets it, for input whose partitions come whole between flushes.
    pub fn transient(self) -> Self {
        Self { is_transient: true, ..self }
    }

    /// Forgets partitions that have had no row for this long.
    pub fn retain_for(self, retention: Micros) -> Self {
        Self { aging: Aging::new(retention), ..self }
    }

    /// Adds a row or takes it out. It sorts by `order`, and then by `tie`.
    pub fn push(
        &mut self,
        partition: &[u8],
        [order, tie]: [&[u8]; 2],
        row: &[u8],
        sign: Sign,
        now: Micros,
    ) {
        let slot = self.partitions.slot(partition);
        let partition = &mut self.partitions[slot];
        let item = Item { key: order, tie, row };
        sign.apply(item, &mut partition.rows);
        partition.touched = now;
        if !std::mem::replace(&mut partition.is_dirty, true) {
            self.dirty.push(slot);
        }
    }

    /// Emits the changes in each partition that had any.
    #[inline]
    pub fn flush(&mut self, emit: &mut EmitRow<'_>) {
        if !self.dirty.is_empty() {
            self.show_dirty(emit);
        }
    }

    fn show_dirty(&mut self, emit: &mut EmitRow<'_>) {
        for slot in self.dirty.drain(..) {
            let partition = &mut self.partitions[slot];
            if self.is_transient {
                partition.kept(self.limit).for_each(|item| emit(item.row, Sign::Insert));
            } else {
                partition.show(self.limit, emit);
            }
            if let Some((last, _)) = partition.shown.last().filter(|_| self.is_append_only) {
                partition.rows.truncate_after(last);
            }
            if self.is_transient || partition.rows.is_empty() {
                self.partitions.remove(slot);
            }
        }
    }

    /// After a flush, drops what has outlived the retention.
    pub fn expire(&mut self, now: Micros, emit: &mut EmitRow<'_>) {
        if let Some(cutoff) = self.aging.cutoff(now) {
            for slot in self.partitions.slots() {
                if self.partitions[slot].touched < cutoff {
                    self.partitions
                        .remove(slot)
                        .shown
                        .iter()
                        .for_each(|(bytes, row)| emit(&bytes[*row..], Sign::Delete));
                }
            }
        }
    }
}

encoded!(Partition { rows, shown, is_dirty, touched });
saved!(Top { partitions } but { limit, dirty, is_append_only, is_transient, aging });
