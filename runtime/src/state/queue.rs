//! Queues of dated rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use prefetch_index::prefetch_index;

use crate::row::{LONG, Pack, Packer, Values, take_array, take_slice};
use crate::saved::{Encode, encode_bytes, encoded};
use crate::value::Micros;

/// A row's time, its tag, and the first byte of its length.
const HEADER: usize = 13;

/// With a queue for each of many keys, the processor cannot tell which memory is needed next.
const CACHE_LINE: usize = 64;

/// Dated rows, first in, first out, packed into one buffer.
#[derive(Default)]
pub(crate) struct Queue {
    /// The rows are from `head` to `tail`.
    bytes: Box<[u8]>,
    head: usize,
    tail: usize,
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
    pub(crate) fn push(&mut self, time: Micros, tag: u32, row: impl Pack) {
        self.append(
            #[inline(always)]
            |room| {
                let (header, room) = room.split_first_chunk_mut::<HEADER>()?;
                let len = Packer::fill_with(room, &row)?;
                let size = if len < LONG.into() { len } else { insert_length(room, len)? };
                header[..8].copy_from_slice(&time.to_le_bytes());
                header[8..12].copy_from_slice(&tag.to_le_bytes());
                header[12] = if size == len { len as u8 } else { LONG };
                Some(HEADER + size)
            },
        );
    }

    /// Offers `write` more and more room, until it says how much it has used.
    #[inline(always)]
    pub(crate) fn append(&mut self, write: impl Fn(&mut [u8]) -> Option<usize>) {
        let mut needed = 0;
        loop {
            if let Some(size) = write(&mut self.bytes[self.tail..]) {
                self.tail += size;
                return prefetch_index(&self.bytes, self.tail + CACHE_LINE);
            }
            needed = (2 * needed).max(CACHE_LINE);
            self.make_room(needed);
        }
    }

    /// All that it holds.
    #[inline(always)]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[self.head..self.tail]
    }

    /// The row at an offset from the front: 0, or a [`Queued::next`].
    #[inline(always)]
    pub(crate) fn at(&self, offset: usize) -> Option<Queued<'_>> {
        let rows = self.bytes.get(..self.tail)?.get(self.head + offset..)?;
        let (header, rest) = rows.split_first_chunk::<HEADER>()?;
        let (time, tag) = time_and_tag(header);
        let (row, size) = match header[HEADER - 1] {
            LONG => {
                let row = take_slice(&mut &rows[HEADER - 1..]);
                (row, size_of::<u32>() + row.len())
            }
            len => (&rest[..len.into()], len.into()),
        };
        Some(Queued { time, tag, row, next: offset + HEADER + size })
    }

    #[inline(always)]
    pub(crate) fn front(&self) -> Option<Queued<'_>> {
        self.at(0)
    }

    /// The time and tag of the front row.
    #[inline(always)]
    pub(crate) fn first(&self) -> Option<(Micros, u32)> {
        if self.is_empty() { None } else { self.bytes[self.head..].first_chunk().map(time_and_tag) }
    }

    pub(crate) fn set_tag(&mut self, offset: usize, tag: u32) {
        self.bytes[self.head + offset + 8..][..4].copy_from_slice(&tag.to_le_bytes());
    }

    /// Drops the rows before an offset.
    #[inline(always)]
    pub(crate) fn drop_before(&mut self, offset: usize) {
        self.head += offset;
        if self.head == self.tail {
            (self.head, self.tail) = (0, 0);
        } else {
            prefetch_index(&self.bytes, self.head + CACHE_LINE);
        }
    }

    /// Drops all the rows. Their room is kept for the next, if they used much of it.
    pub(crate) fn clear(&mut self) {
        if self.tail < self.bytes.len() / 2 {
            self.bytes = Box::default();
        }
        (self.head, self.tail) = (0, 0);
    }

    /// Moves the rows to the front. The room left is a share of them, which bounds the cost of that.
    #[inline(never)]
    fn make_room(&mut self, needed: usize) {
        self.bytes.copy_within(self.head..self.tail, 0);
        (self.head, self.tail) = (0, self.tail - self.head);
        let least = self.tail + needed + (self.tail / 4).max(self.tail.min(256));
        if !(least..=4 * least).contains(&self.bytes.len()) {
            let mut bytes = std::mem::take(&mut self.bytes).into_vec();
            let size = least + self.tail / 4;
            bytes.reserve_exact(size.saturating_sub(bytes.len()));
            bytes.resize(size, 0);
            self.bytes = bytes.into();
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.tail == 0
    }
}

#[inline(always)]
fn time_and_tag(header: &[u8; HEADER]) -> (Micros, u32) {
    let header = &mut header.as_slice();
    (Micros::from_le_bytes(take_array(header)), u32::from_le_bytes(take_array(header)))
}

/// Puts the length of a long row before it if that fits, and gives the size of both.
#[cold]
fn insert_length(room: &mut [u8], len: usize) -> Option<usize> {
    let length = (len as u32).to_le_bytes();
    let both = room.get_mut(..length.len() + len)?;
    both.rotate_right(length.len());
    both[..length.len()].copy_from_slice(&length);
    Some(both.len())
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
    pub(crate) fn push(&mut self, time: Micros, tag: u32, row: impl Values) {
        if self.is_empty() || time >= self.last && !self.in_order.is_empty() {
            self.last = time;
            self.in_order.push(time, tag, row);
        } else {
            let mut bytes = Vec::new();
            Pack::pack(&{ row }, &mut bytes);
            self.out_of_order.push(Reverse((time, tag, bytes.into())));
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

    /// The time and tag of the front row.
    #[inline(always)]
    pub(crate) fn first(&self) -> Option<(Micros, u32)> {
        if self.out_of_order.is_empty() {
            self.in_order.first()
        } else {
            self.front().map(|row| (row.time, row.tag))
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
        encode_bytes(self.bytes(), out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        let bytes: Box<[u8]> = Encode::decode(input);
        Self { head: 0, tail: bytes.len(), bytes }
    }
}

encoded!(SortingQueue { in_order, last, out_of_order });

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::row::Piece;

    #[test]
    fn rows_of_any_length_come_out_as_they_went_in() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut queue, mut model) = (Queue::default(), VecDeque::new());
        for time in 0..5000 {
            if rng.usize(..100) < if time % 1000 < 500 { 70 } else { 30 } {
                let len = [rng.usize(..20), rng.usize(250..260), rng.usize(..3000)][rng.usize(..3)];
                let (tag, row) = (rng.u32(..), (0..len).map(|_| rng.u8(..)).collect::<Vec<_>>());
                queue.push(time, tag, Piece::<()>::Packed(&row));
                model.push_back((time, tag, row));
            } else if let Some(front) = queue.front() {
                assert_eq!(Some((front.time, front.tag, front.row.to_vec())), model.pop_front());
                queue.drop_before(front.next);
            }
            assert_eq!(queue.first(), model.front().map(|(time, tag, _)| (*time, *tag)));
        }
    }
}
