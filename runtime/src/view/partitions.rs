//! `OVER` windows whose results are revised as rows come and go.
//!
//! A change recomputes only the rows whose frames it touches. The fold slides from one frame to
//! the next and is kept between flushes, so a row added at the end costs O(1) even in a running total.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Aging, EmitParts, Sign};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Bytes, Pack, pack, unpack};
use crate::saved::{Encode, encoded, saved};
use crate::state::KeyMap;
use crate::value::Micros;

/// The range of changed places before the first is known. Widening it to hold any place gives just that one.
const NOTHING_YET: Range<usize> = Range { start: usize::MAX, end: 0 };

/// One end of a frame. It is inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The partition's first or last row.
    Unbounded,
    /// So many rows later, or earlier if negative.
    Rows(i32),
    /// The sort key that each [`Member`] gives.
    Key,
}

/// A row of a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member<'a> {
    /// Its sort key.
    pub order: &'a [u8],
    /// Orders it among its peers.
    pub tie: &'a [u8],
    /// What is to come out with its result.
    pub label: &'a [u8],
    /// What it contributes to the fold.
    pub input: &'a [u8],
    /// The first sort key in its frame, for an [`Edge::Key`].
    pub low: &'a [u8],
    /// The last.
    pub high: &'a [u8],
}

struct Row {
    packed: Box<[u8]>,
    shown: Option<Bytes>,
}

impl Row {
    fn new(Member { order, tie, label, input, low, high }: Member<'_>) -> Self {
        let mut packed = Vec::new();
        (order, tie, label, input, low, high).pack(&mut packed);
        Self { packed: packed.into(), shown: None }
    }

    fn member(&self) -> Member<'_> {
        let (order, tie, label, input, low, high) = unpack(&self.packed);
        Member { order, tie, label, input, low, high }
    }
}

/// A fold over packed inputs, so that the rest of this operator is compiled once.
trait Summary {
    fn add(&mut self, input: &[u8]);
    fn remove(&mut self, input: &[u8]);
    fn result<'a>(&self, cx: &'a Context) -> &'a [u8];
}

impl<F: Fold> Summary for F {
    fn add(&mut self, input: &[u8]) {
        Fold::add(self, unpack(input));
    }

    fn remove(&mut self, input: &[u8]) {
        Fold::remove(self, unpack(input));
    }

    fn result<'a>(&self, cx: &'a Context) -> &'a [u8] {
        pack(&Fold::result(self, cx), cx)
    }
}

#[derive(Default)]
struct Partition {
    rows: VecDeque<Row>,
    /// The places at which rows came or went since the last flush.
    changed: Option<Range<usize>>,
    /// A fold, and the rows in it.
    cursor: Option<(Box<dyn Summary + Send>, Range<usize>)>,
    touched: Micros,
}

impl Partition {
    fn first_where(&self, test: impl Fn(Member<'_>) -> bool) -> usize {
        self.rows.partition_point(|row| !test(row.member()))
    }

    fn offset(&self, index: usize, offset: i32) -> usize {
        index.saturating_add_signed(offset as isize).min(self.rows.len())
    }

    fn frame(&self, [start, end]: [Edge; 2], index: usize) -> Range<usize> {
        let current = self.rows[index].member();
        let start = match start {
            Edge::Unbounded => 0,
            Edge::Rows(offset) => self.offset(index, offset),
            Edge::Key => self.first_where(|row| row.order >= current.low),
        };
        let end = match end {
            Edge::Unbounded => self.rows.len(),
            Edge::Rows(offset) => self.offset(index + 1, offset),
            Edge::Key => self.first_where(|row| row.order > current.high),
        };
        start..end.max(start)
    }

    /// The rows whose frames could have held a changed place.
    fn affected(&self, [start, end]: [Edge; 2], changed: Range<usize>) -> Range<usize> {
        let order = |index: Option<usize>| Some(self.rows.get(index?)?.member().order);
        let first = match (end, order(changed.start.checked_sub(1))) {
            (Edge::Rows(offset), _) => self.offset(changed.start, -offset.max(0)),
            (Edge::Key, Some(before)) => {
                self.first_where(|row| row.high >= before).min(changed.start)
            }
            _ => 0,
        };
        let last = match (start, order(Some(changed.end))) {
            (Edge::Rows(offset), _) => self.offset(changed.end, -offset.min(0)),
            (Edge::Key, Some(after)) => self.first_where(|row| row.low > after).max(changed.end),
            _ => self.rows.len(),
        };
        first..last
    }

    fn recompute(
        &mut self,
        edges: [Edge; 2],
        new_fold: fn() -> Box<dyn Summary + Send>,
        cx: &Context,
        emit: &mut EmitParts<'_>,
    ) {
        let Some(changed) = self.changed.take() else { return };
        for index in self.affected(edges, changed) {
            let frame = self.frame(edges, index);
            self.cursor.take_if(|(_, held)| {
                frame.start < held.start || frame.end < held.end || frame.start > held.end
            });
            let (fold, held) =
                self.cursor.get_or_insert_with(|| (new_fold(), frame.start..frame.start));
            self.rows.range(held.end..frame.end).for_each(|row| fold.add(row.member().input));
            self.rows
                .range(held.start..frame.start)
                .for_each(|row| fold.remove(row.member().input));
            *held = frame;
            let (result, row) = (fold.result(cx), &mut self.rows[index]);
            if row.shown.as_deref() != Some(result) {
                let old = row.shown.replace(Bytes::from(result));
                old.inspect(|old| emit(Some(row.member().label), Some(old), Sign::Delete));
                emit(Some(row.member().label), Some(result), Sign::Insert);
            }
        }
    }
}

/// Each row with the aggregates of its frame.
pub struct Partitions {
    edges: [Edge; 2],
    new_fold: fn() -> Box<dyn Summary + Send>,
    partitions: KeyMap<Partition>,
    dirty: Vec<usize>,
    /// The changes since the last flush, with their partitions. They are sorted before they are applied.
    pending: Vec<(usize, Row, Sign)>,
    is_transient: bool,
    aging: Aging,
}

impl Partitions {
    /// An operator whose frames have these edges and are summarised by an `F`.
    pub fn new<F: Fold + Send>(start: Edge, end: Edge) -> Self {
        let (partitions, dirty, pending, aging) = Default::default();
        Self {
            edges: [start, end],
            new_fold: || Box::<F>::default(),
            partitions,
            dirty,
            pending,
            is_transient: false,
            aging,
        }
    }

    /// Forgets each partition once it is emitted, for input whose partitions come whole between flushes.
    pub fn transient(self) -> Self {
        Self { is_transient: true, ..self }
    }

    /// Forgets partitions that have had no row for this long.
    pub fn retain_for(self, retention: Micros) -> Self {
        Self { aging: Aging::new(retention), ..self }
    }

    /// Adds a row or takes it out.
    pub fn push(&mut self, partition: &[u8], member: Member<'_>, sign: Sign, now: Micros) {
        let slot = self.partitions.slot(partition);
        let partition = &mut self.partitions[slot];
        partition.touched = now;
        if partition.changed.replace(NOTHING_YET).is_none() {
            self.dirty.push(slot);
        }
        self.pending.push((slot, Row::new(member), sign));
    }

    /// Emits the label and aggregates of each row whose frame changed.
    #[inline]
    pub fn flush(&mut self, cx: &Context, emit: &mut EmitParts<'_>) {
        if !self.dirty.is_empty() {
            self.apply(emit);
            for slot in self.dirty.drain(..) {
                self.partitions[slot].recompute(self.edges, self.new_fold, cx, emit);
                if self.is_transient || self.partitions[slot].rows.is_empty() {
                    self.partitions.remove(slot);
                }
            }
        }
    }

    fn apply(&mut self, emit: &mut EmitParts<'_>) {
        self.pending.sort_by(|(_, left, _), (_, right, _)| left.member().cmp(&right.member()));
        for (slot, row, sign) in self.pending.drain(..) {
            let partition = &mut self.partitions[slot];
            let index = partition.first_where(|other| other >= row.member());
            if sign == Sign::Insert {
                partition.rows.insert(index, row);
            } else if partition.rows.get(index).is_some_and(|other| other.packed == row.packed) {
                let shown = partition.rows.remove(index).and_then(|removed| removed.shown);
                shown.inspect(|old| emit(Some(row.member().label), Some(old), Sign::Delete));
            }
            partition.cursor.take_if(|(_, held)| index < held.end);
            // Changes come in order, so only an equal row's can lie beyond this one.
            partition.changed = partition
                .changed
                .take()
                .map(|changed| changed.start.min(index)..changed.end.max(index) + 1);
        }
    }

    /// After a flush, drops what has outlived the retention.
    pub fn expire(&mut self, now: Micros, emit: &mut EmitParts<'_>) {
        if let Some(cutoff) = self.aging.cutoff(now) {
            for slot in self.partitions.slots() {
                if self.partitions[slot].touched < cutoff {
                    for row in self.partitions.remove(slot).rows {
                        emit(Some(row.member().label), row.shown.as_deref(), Sign::Delete);
                    }
                }
            }
        }
    }
}

encoded!(Row { packed, shown });

/// The cursor only saves work, and is made again when it is needed.
impl Encode for Partition {
    fn encode(&self, out: &mut Vec<u8>) {
        self.rows.encode(out);
        self.touched.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        let (rows, touched) = Encode::decode(input);
        Self { rows, touched, ..Self::default() }
    }
}

saved!(Partitions { partitions } but { edges, new_fold, dirty, pending, is_transient, aging });
