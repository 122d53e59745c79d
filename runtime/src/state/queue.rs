//! Queues of dated rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use prefetch_index::prefetch_index;

use crate::row::{Piece, take_array, take_slice};
use crate::saved::{Encode, encode_bytes, encoded};
use crate::value::Micros;

/// A row's size is known only once it is packed. Room for this much is made beforehand.
const USUAL_ROW_BYTES: usize = 80;

/// With a queue for each of many keys, the processor cannot tell which memory is needed next.
const CACHE_LINE: usize = 64;

/// Dated rows, first in, first out, packed into one buffer.
#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<u8>,
    head: usize,
}

/// A row in a [`Queue`].
#[derive(Clone, Copy)]
pub(crate) struct Queued<'a> {
    pub(crate) time: Micros,
    /// A number that the queue's owner keeps with the row.
    pub(crate) tag: u32,
    pub(crate) row: &'a [u8],
    /// The offset of the next row from the front.
    pub(crate) next: usize,
}

impl Queue {
    #[inline(always)]
    pub(crate) fn push(&mut self, time: Micros, tag: u32, row: Piece<'_>) {
        if self.bytes.capacity() - self.bytes.len() < USUAL_ROW_BYTES {
            self.make_room();
        }
        let capacity = self.bytes.capacity();
        self.bytes.extend_from_slice(&time.to_le_bytes());
        self.bytes.extend_from_slice(&tag.to_le_bytes());
        row.write(&mut self.bytes);
        if self.bytes.capacity() > capacity {
            self.make_room();
        }
        prefetch_index(&self.bytes, self.bytes.len() + CACHE_LINE);
    }

    /// The row at an offset from the front: 0, or a [`Queued::next`].
    #[inline(always)]
    pub(crate) fn at(&self, offset: usize) -> Option<Queued<'_>> {
        let mut rest = self.bytes.get(self.head + offset..).filter(|rest| !rest.is_empty())?;
        let (time, tag) = (
            Micros::from_le_bytes(take_array(&mut rest)),
            u32::from_le_bytes(take_array(&mut rest)),
        );
        let row = take_slice(&mut rest);
        Some(Queued { time, tag, row, next: self.bytes.len() - rest.len() - self.head })
    }

    #[inline(always)]
    pub(crate) fn front(&self) -> Option<Queued<'_>> {
        self.at(0)
    }

    pub(crate) fn set_tag(&mut self, offset: usize, tag: u32) {
        self.bytes[self.head + offset + 8..][..4].copy_from_slice(&tag.to_le_bytes());
    }

    /// Drops the rows before an offset.
    #[inline(always)]
    pub(crate) fn drop_before(&mut self, offset: usize) {
        self.head += offset;
        if self.head == self.bytes.len() {
            self.bytes.clear();
            self.head = 0;
        } else {
            prefetch_index(&self.bytes, self.head + CACHE_LINE);
        }
    }

    /// Moves the rows to the front. The room left is a share of them, which bounds the cost of that.
    #[inline(never)]
    fn make_room(&mut self) {
        self.bytes.drain(..std::mem::take(&mut self.head));
        let len = self.bytes.len();
        let room = USUAL_ROW_BYTES + (len / 4).max(len.min(256));
        self.bytes.shrink_to(4 * (len + room));
        self.bytes.reserve(room);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }
}

/// A row with its time and tag.
type Straggler = (Micros, u32, Box<[u8]>);

/// Dated rows that leave in order of time, and then of tag. Only those that come out of order are sorted.
#[derive(Default)]
pub(crate) struct SortingQueue {
    in_order: Queue,
    last: Micros,
    out_of_order: BinaryHeap<Reverse<Straggler>>,
}

impl SortingQueue {
    #[inline(always)]
    pub(crate) fn push(&mut self, time: Micros, tag: u32, row: &[u8]) {
        if self.is_empty() || time >= self.last && !self.in_order.is_empty() {
            self.last = time;
            self.in_order.push(time, tag, Piece::Packed(row));
        } else {
            self.out_of_order.push(Reverse((time, tag, row.into())));
        }
    }

    #[inline(always)]
    pub(crate) fn front(&self) -> Option<Queued<'_>> {
        let in_order = self.in_order.front();
        match self.out_of_order.peek() {
            // Of two with one time, the one that was in order came first.
            Some(Reverse((time, tag, row))) if in_order.is_none_or(|other| *time < other.time) => {
                Some(Queued { time: *time, tag: *tag, row, next: 0 })
            }
            _ => in_order,
        }
    }

    /// Drops the front row, whose [`Queued::next`] is given.
    #[inline(always)]
    pub(crate) fn pop(&mut self, next: usize) {
        if next == 0 {
            self.out_of_order.pop();
        } else {
            self.in_order.drop_before(next);
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.in_order.is_empty() && self.out_of_order.is_empty()
    }
}

impl Encode for Queue {
    fn encode(&self, out: &mut Vec<u8>) {
        encode_bytes(&self.bytes[self.head..], out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        Self { bytes: Encode::decode(input), head: 0 }
    }
}

encoded!(SortingQueue { in_order, last, out_of_order });
