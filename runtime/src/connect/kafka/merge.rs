//! Reading partitions in order of their messages' timestamps, so that none runs ahead of the others
//! through a backlog and makes their rows late.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use rdkafka::Message;
use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::error::KafkaError;
use rdkafka::message::BorrowedMessage;

use super::client::Listener;
use super::survey::Offsets;

/// A partition, and what went wrong in it.
pub type Fault = (usize, KafkaError);

pub struct Merge<'a> {
    lanes: Vec<Lane<'a>>,
    /// The timestamp and index of each lane's head, earliest first.
    heads: BinaryHeap<Reverse<(i64, usize)>>,
}

struct Lane<'a> {
    partition: usize,
    queue: &'a PartitionQueue<Listener>,
    head: Option<BorrowedMessage<'a>>,
    /// The offset after the last message taken.
    next: i64,
    end: i64,
    /// Whether the broker has said that there is no more. `next` alone can stay short of `end`,
    /// as the markers of transactions take up offsets.
    is_exhausted: bool,
}

impl Lane<'_> {
    fn has_reached(&self, offset: i64) -> bool {
        self.next >= offset || self.is_exhausted
    }

    fn is_awaited(&self) -> bool {
        self.head.is_none() && !self.has_reached(self.end)
    }
}

impl<'a> Merge<'a> {
    pub fn new(queues: &'a [(usize, PartitionQueue<Listener>)], starts: &Offsets) -> Self {
        let lane = |(partition, queue): &'a (usize, _)| {
            let next = starts.get(partition).copied().unwrap_or(0);
            Lane { partition: *partition, queue, head: None, next, end: 0, is_exhausted: false }
        };
        Self { lanes: queues.iter().map(lane).collect(), heads: BinaryHeap::new() }
    }

    /// How many messages have yet to be taken, as of the last ends.
    pub fn lag(&self) -> u64 {
        let behind = self.lanes.iter().filter(|lane| !lane.has_reached(lane.end));
        behind.map(|lane| lane.end.abs_diff(lane.next)).sum()
    }

    /// Notes how far the partitions go. After a gap, what the broker said before it is out of date.
    pub fn set_ends(&mut self, ends: &Offsets, is_after_gap: bool) {
        for lane in &mut self.lanes {
            let end = ends.get(&lane.partition).copied().unwrap_or(0);
            lane.is_exhausted &= !(is_after_gap && end > lane.end);
            lane.end = end;
        }
    }

    pub fn has_reached(&self, offsets: &Offsets) -> bool {
        self.lanes
            .iter()
            .all(|lane| offsets.get(&lane.partition).is_none_or(|offset| lane.has_reached(*offset)))
    }

    /// Whether messages are on their way that may be earlier than those at hand.
    pub fn is_waiting(&self) -> bool {
        self.lanes.iter().any(Lane::is_awaited)
    }

    /// Looks for messages in the partitions that had none.
    pub fn refill(&mut self) -> Result<(), Fault> {
        (0..self.lanes.len()).try_for_each(|index| self.fill(index))
    }

    /// Gives messages to `take`, earliest first, until it says that it is full or a partition has to
    /// be waited for. Returns the partitions that have moved, with their next offsets.
    pub fn drain(
        &mut self,
        mut take: impl FnMut(&BorrowedMessage<'a>) -> bool,
    ) -> Result<Vec<(usize, i64)>, Fault> {
        let before: Vec<_> = self.lanes.iter().map(|lane| lane.next).collect();
        while let Some(Reverse((_, index))) = self.heads.pop() {
            let lane = &mut self.lanes[index];
            let Some(message) = lane.head.take() else { continue };
            lane.next = message.offset() + 1;
            let has_room = take(&message);
            drop(message);
            self.fill(index)?;
            if !has_room || self.lanes[index].is_awaited() {
                break;
            }
        }
        let moved = self.lanes.iter().zip(before).filter(|(lane, before)| lane.next != *before);
        Ok(moved.map(|(lane, _)| (lane.partition, lane.next)).collect())
    }

    fn fill(&mut self, index: usize) -> Result<(), Fault> {
        let lane = &mut self.lanes[index];
        while lane.head.is_none() {
            match lane.queue.poll(Duration::ZERO) {
                None => break,
                Some(Ok(message)) => {
                    let time = message.timestamp().to_millis().unwrap_or(0);
                    self.heads.push(Reverse((time, index)));
                    (lane.head, lane.is_exhausted) = (Some(message), false);
                }
                Some(Err(KafkaError::PartitionEOF(_))) => lane.is_exhausted = true,
                Some(Err(error)) => return Err((lane.partition, error)),
            }
        }
        Ok(())
    }
}
