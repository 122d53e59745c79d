//! What an MQTT source keeps in its marks: the messages that the broker may send again, and the
//! filter that it has subscribed to.
//!
//! A message's mark, from its packet id to a hash, is stored with it, and removed once the broker has
//! read its acknowledgement. Whenever there is doubt a message counts as new: a repeat is better
//! than a loss.

use std::collections::VecDeque;
use std::mem;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::packet::Publish;
use crate::connect::Marks;

/// Set while the broker is known to reuse an id as soon as it is free. A new message can then look
/// just like a repeat, so none is taken for one.
const REUSES_IDS: u32 = 1 << 16;
/// From here on, the filter's bytes, eight to a mark.
const FILTER: u32 = 1 << 17;
/// A quarter of all ids, so that a mark is long gone when a broker that counts comes round to its id.
const MOST_MARKS: usize = 1 << 14;
/// An id this far behind the one before it was reused, and not reached by counting.
const STEP_BACK: u16 = 1 << 10;

/// The marks of one connection.
#[derive(Default)]
pub struct Ledger {
    /// The marks of earlier connections whose messages may yet come again.
    inherited: Marks,
    /// The ids of this connection's last messages, which are marked.
    marked: VecDeque<u16>,
    count: u64,
    last_id: Option<u16>,
    /// How many more ids must count up before the broker is trusted.
    probation: usize,
    changes: Vec<(u32, Option<u64>)>,
}

impl Ledger {
    pub fn new(marks: &Marks, has_session: bool) -> Self {
        let inherited = marks.range(..REUSES_IDS).map(|(id, hash)| (*id, *hash)).collect();
        let probation = if marks.contains_key(&REUSES_IDS) { MOST_MARKS } else { 0 };
        let mut ledger = Self { inherited, probation, ..Self::default() };
        if !has_session || probation > 0 {
            ledger.end_repeats();
        }
        ledger
    }

    /// Enters a message that needs an acknowledgement, and says whether it is new.
    pub fn enter(&mut self, message: &Publish) -> bool {
        let (id, hash) =
            (message.pkid, xxh3_64_with_seed(&message.payload, xxh3_64(&message.topic)));
        let is_repeat = message.dup && self.inherited.get(&id.into()) == Some(&hash);
        if is_repeat {
            self.inherited.remove(&id.into());
        } else {
            // A broker repeats in order, before it sends anything new.
            self.end_repeats();
            self.changes.push((id.into(), Some(hash)));
        }
        self.watch_ids(id);
        self.marked.push_back(id);
        self.count += 1;
        self.settle(self.count.saturating_sub(MOST_MARKS as u64));
        !is_repeat
    }

    /// How many messages were entered.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Notes that the broker has read the acknowledgements of the first `count` messages.
    pub fn settle(&mut self, count: u64) {
        let settled = self.marked.len().saturating_sub((self.count - count) as usize);
        self.changes.extend(self.marked.drain(..settled).map(|id| (id.into(), None)));
    }

    /// Notes that the broker has repeated all that it is going to.
    pub fn end_repeats(&mut self) {
        self.changes.extend(mem::take(&mut self.inherited).into_keys().map(|id| (id, None)));
    }

    /// Records the filter, in place of the one in `marks`.
    pub fn set_filter(&mut self, filter: &str, marks: &Marks) {
        self.changes.extend(marks.range(FILTER..).map(|(key, _)| (*key, None)));
        for (key, bytes) in (FILTER..).zip(filter.as_bytes().chunks(8)) {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            self.changes.push((key, Some(u64::from_le_bytes(word))));
        }
    }

    /// The changes to the marks since the last call.
    pub fn take_changes(&mut self) -> Vec<(u32, Option<u64>)> {
        mem::take(&mut self.changes)
    }

    fn watch_ids(&mut self, id: u16) {
        if self.last_id.replace(id).is_some_and(|last| last.wrapping_sub(id) < STEP_BACK) {
            if mem::replace(&mut self.probation, MOST_MARKS) == 0 {
                self.changes.push((REUSES_IDS, Some(1)));
            }
        } else if self.probation > 0 {
            self.probation -= 1;
            self.changes.extend((self.probation == 0).then_some((REUSES_IDS, None)));
        }
    }
}

/// The filter that the source last subscribed to.
pub fn filter(marks: &Marks) -> Option<String> {
    let bytes = marks.range(FILTER..).flat_map(|(_, word)| word.to_le_bytes());
    let filter = String::from_utf8(bytes.filter(|byte| *byte != 0).collect()).ok()?;
    (!filter.is_empty()).then_some(filter)
}

#[cfg(test)]
mod tests {
    use mqttbytes_core::QoS;

    use super::*;
    use crate::connect::inlet::apply;

    /// Takes messages on a new connection, of which the first `settled` are settled.
    fn connect(marks: &mut Marks, messages: &[(u16, bool, &str)], settled: u64) -> Vec<bool> {
        let mut ledger = Ledger::new(marks, true);
        let enter = |&(pkid, dup, payload): &(u16, bool, &str)| {
            ledger.enter(&Publish { pkid, dup, ..Publish::new("t", QoS::AtLeastOnce, payload) })
        };
        let are_new = messages.iter().map(enter).collect();
        ledger.settle(settled);
        apply(&ledger.take_changes(), marks);
        are_new
    }

    #[test]
    fn a_repeat_is_known_by_flag_id_content_and_place() {
        let mut marks = Marks::new();
        connect(&mut marks, &[(1, false, "a"), (2, false, "b"), (3, false, "c")], 1);
        let next = |messages: &[_]| connect(&mut marks.clone(), messages, 0);
        assert_eq!(next(&[(2, true, "b"), (3, true, "c"), (4, true, "c")]), [false, false, true]);
        assert_eq!(next(&[(1, true, "a")]), [true]);
        assert_eq!(next(&[(2, false, "b")]), [true]);
        assert_eq!(next(&[(2, true, "x"), (3, true, "c")]), [true, true]);

        assert_eq!(connect(&mut marks, &[(2, true, "b")], 0), [false]);
        assert_eq!(connect(&mut marks, &[(3, true, "c"), (4, false, "d")], 2), [false, true]);
        assert_eq!(marks, Marks::new());
    }

    #[test]
    fn a_broker_that_reuses_ids_at_once_has_nothing_dropped() {
        let mut marks = Marks::new();
        connect(&mut marks, &[(1, false, "on"), (1, false, "on")], 0);
        assert_eq!(connect(&mut marks, &[(1, true, "on")], 0), [true]);
        assert_eq!(connect(&mut marks, &[(1, true, "on")], 0), [true]);
    }

    #[test]
    fn ids_that_come_round_again_are_new() {
        let mut marks = Marks::new();
        let all: Vec<_> = (1..=u16::MAX).map(|id| (id, false, "on")).collect();
        connect(&mut marks, &all, 0);
        assert_eq!(marks.len(), MOST_MARKS);
        assert_eq!(
            connect(&mut marks, &[(u16::MAX, true, "on"), (1, true, "on")], 0),
            [false, true]
        );
    }

    #[test]
    fn the_filter_is_kept() {
        let (mut marks, mut ledger) = (Marks::new(), Ledger::default());
        assert_eq!(filter(&marks), None);
        for text in ["plant/Süd/+/temperature", "a/#"] {
            ledger.set_filter(text, &marks);
            apply(&ledger.take_changes(), &mut marks);
            assert_eq!(filter(&marks).as_deref(), Some(text));
        }
    }
}
