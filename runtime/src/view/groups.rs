//! Grouping whose results are revised as rows come and go.

use std::collections::BTreeMap;

use super::{Aging, EmitParts, Sign};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Bytes, Pack, pack};
use crate::saved::{encoded, saved};
use crate::state::KeyMap;
use crate::time::report_late;
use crate::value::Micros;

/// What can end a group other than losing its rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expiry {
    /// The time by which retention ages it.
    pub now: Micros,
    /// The watermark at which its window closes, and the present one.
    pub window: Option<(Micros, Micros)>,
}

#[derive(Default)]
struct Group {
    label: Bytes,
    rows: i64,
    /// The aggregates as last emitted.
    shown: Option<Bytes>,
    is_dirty: bool,
    touched: Micros,
}

/// Everything but the folds, so that it is compiled once.
#[derive(Default)]
struct Book {
    groups: KeyMap<Group>,
    dirty: Vec<usize>,
    /// The keys of the groups whose windows close at each watermark.
    closing: BTreeMap<Micros, Vec<Bytes>>,
    aging: Aging,
    is_total: bool,
    is_transient: bool,
}

impl Book {
    fn touch(
        &mut self,
        key: &[u8],
        label: &dyn Pack,
        rows: i64,
        expiry: Expiry,
        cx: &Context,
    ) -> Option<usize> {
        if expiry.window.is_some_and(|(closes, watermark)| closes <= watermark) {
            report_late(cx);
            return None;
        }
        let slot = match self.groups.find(key) {
            Some(slot) => slot,
            // The row was in a group that retention has dropped.
            None if rows < 0 => return None,
            None => {
                if let Some((closes, _)) = expiry.window {
                    self.closing.entry(closes).or_default().push(Bytes::from(key));
                }
                let slot = self.groups.insert(key);
                self.groups[slot].label = Bytes::from(cx.build(|row| label.pack(row)));
                slot
            }
        };
        let group = &mut self.groups[slot];
        if group.rows + rows < 0 {
            return None;
        }
        (group.rows, group.touched) = (group.rows + rows, expiry.now);
        if !std::mem::replace(&mut group.is_dirty, true) {
            self.dirty.push(slot);
        }
        Some(slot)
    }

    fn is_gone(&self, slot: usize) -> bool {
        self.groups[slot].rows == 0 && !self.is_total
    }

    /// Emits the change in a group's aggregates, which are `None` if it has gone.
    fn show(&mut self, slot: usize, aggregates: Option<&[u8]>, emit: &mut EmitParts<'_>) {
        let Group { label, shown, is_dirty, .. } = &mut self.groups[slot];
        *is_dirty = false;
        if shown.as_deref() != aggregates {
            shown.as_deref().inspect(|old| emit(Some(label), Some(old), Sign::Delete));
            aggregates.inspect(|new| emit(Some(label), Some(new), Sign::Insert));
            if let Some(new) = aggregates {
                let shown = shown.get_or_insert_default();
                shown.clear();
                shown.extend_from_slice_copy(new);
            }
        }
        if aggregates.is_none() || self.is_transient {
            self.groups.remove(slot);
        }
    }

    /// Drops the groups whose windows have closed, and retracts the idle ones. Returns their slots.
    fn expire(
        &mut self,
        now: Micros,
        watermark: Micros,
        retracts: bool,
        emit: &mut EmitParts<'_>,
    ) -> Vec<usize> {
        let mut slots = Vec::new();
        while let Some(first) = self.closing.first_entry().filter(|first| *first.key() <= watermark)
        {
            slots.extend(first.remove().iter().filter_map(|key| self.groups.find(key)));
        }
        slots.iter().for_each(|&slot| drop(self.groups.remove(slot)));
        if let Some(cutoff) = self.aging.cutoff(now).filter(|_| !self.is_total) {
            for slot in self.groups.slots() {
                if self.groups[slot].touched < cutoff {
                    if retracts {
                        self.show(slot, None, emit)
                    } else {
                        drop(self.groups.remove(slot))
                    }
                    slots.push(slot);
                }
            }
        }
        slots
    }
}

/// A row of aggregates for each group.
#[derive(Default)]
pub struct Groups<F> {
    book: Book,
    folds: Vec<F>,
}

impl<F: Fold> Groups<F> {
    /// Forgets each group once it is emitted, for input whose groups come whole between flushes.
    pub fn transient(mut self) -> Self {
        self.book.is_transient = true;
        self
    }

    /// Drops groups that have had no row for this long.
    pub fn retain_for(mut self, retention: Micros) -> Self {
        self.book.aging = Aging::new(retention);
        self
    }

    /// Starts an aggregate with no keys, which has its one row even over no input.
    pub fn start_total(&mut self, key: &[u8], cx: &Context) {
        self.book.is_total = true;
        self.book.touch(key, &(), 0, Expiry::default(), cx);
        self.folds.resize_with(1, F::default);
    }

    /// Makes the next flush emit every group as new, for readers that start with no state.
    pub fn show_again(&mut self) {
        self.book.dirty = self.book.groups.slots();
        for &slot in &self.book.dirty {
            let group = &mut self.book.groups[slot];
            (group.shown, group.is_dirty) = (None, true);
        }
    }

    /// Adds a row to its group, or takes it out.
    #[inline]
    pub fn push(
        &mut self,
        key: &[u8],
        label: &dyn Pack,
        input: F::Input<'_>,
        sign: Sign,
        expiry: Expiry,
        cx: &Context,
    ) {
        if let Some(slot) = self.book.touch(key, label, sign.count(), expiry, cx) {
            let fold = crate::stream::lane_state(&mut self.folds, slot);
            if sign == Sign::Insert { fold.add(input) } else { fold.remove(input) }
        }
    }

    /// Emits the label and aggregates of each group that changed.
    #[inline]
    pub fn flush(&mut self, cx: &Context, emit: &mut EmitParts<'_>) {
        for index in 0..self.book.dirty.len() {
            let slot = self.book.dirty[index];
            let aggregates =
                (!self.book.is_gone(slot)).then(|| pack(&self.folds[slot].result(cx), cx));
            self.book.show(slot, aggregates, emit);
            if aggregates.is_none() || self.book.is_transient {
                self.folds[slot] = F::default();
            }
        }
        self.book.dirty.clear();
    }

    /// After a flush, frees closed windows and idle groups. Idle ones are retracted if `retracts`.
    pub fn expire(
        &mut self,
        now: Micros,
        watermark: Micros,
        retracts: bool,
        emit: &mut EmitParts<'_>,
    ) {
        self.book
            .expire(now, watermark, retracts, emit)
            .into_iter()
            .for_each(|slot| self.folds[slot] = F::default());
    }
}

encoded!(Group { label, rows, shown, is_dirty, touched });
saved!(Book { groups, closing, is_total } but { dirty, aging, is_transient });
saved!([F: Fold] Groups<F> { book, folds } but {});
