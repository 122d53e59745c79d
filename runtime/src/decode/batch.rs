//! Validated input, with the place of each field that the rules read.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;

use super::{PADDING, token};
use crate::Context;
use crate::pipeline::Paused;
use crate::value::{Json, Micros, Text};

/// A field that the rules read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    /// The names that lead to it. With none, it is the whole event as an object.
    pub path: &'static [&'static str],
    /// Whether letter case must match. If not, an exact match still wins.
    pub exact: bool,
}

/// The kind of value in a [`Slot`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Null or missing.
    #[default]
    Null,
    /// `false`.
    False,
    /// `true`.
    True,
    /// A valid JSON number.
    Number,
    /// UTF-8 that stands for itself.
    Text,
    /// The inside of a valid JSON string that has escapes.
    Escaped,
    /// A valid JSON array.
    Array,
    /// A valid JSON object.
    Object,
}

/// Where a field's value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// Its offset from the start of the record.
    pub start: u32,
    /// Its length.
    pub len: u32,
    /// How to read it.
    pub kind: Kind,
}

impl Slot {
    /// The value that `bytes`, this slot's own, spell.
    #[inline]
    pub(super) fn value<'a>(self, bytes: &'a [u8], cx: &'a Context) -> Option<Json<'a>> {
        let text = Text::from_valid(bytes);
        Some(match self.kind {
            Kind::Null => return None,
            Kind::False => Json::Bool(false),
            Kind::True => Json::Bool(true),
            Kind::Number => Json::Number(text),
            Kind::Text => Json::Text(text),
            Kind::Escaped => Json::Text(cx.text(|out| token::unescape(bytes, out))),
            Kind::Array => Json::Array(text),
            Kind::Object => Json::Object(text),
        })
    }
}

/// Where an event is in [`Batch::bytes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// The offset of the event as it arrived.
    pub start: u32,
    /// Its length.
    pub len: u32,
    /// The index in [`Batch::slots`] of its first field. Records laid out alike may share slots.
    pub slots: u32,
    /// The number of line ends in the batch before it.
    pub line: u32,
}

/// Input that is not an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// Its place in [`Batch::bytes`].
    pub bytes: Range<usize>,
    /// The number of line ends in the batch before it.
    pub line: u32,
    /// What is wrong with it.
    pub message: String,
}

/// A block of input and what a [`Format`] found in it.
#[derive(Debug, Default)]
pub struct Batch {
    /// The input, in the first `filled` bytes. A format may append values that it had to rewrite.
    pub bytes: Vec<u8>,
    /// How much of `bytes` is input.
    pub filled: usize,
    /// The events.
    pub records: Vec<Record>,
    /// For each layout of record, one slot for each [`Field`], in order.
    pub slots: Vec<Slot>,
    /// What was not an event.
    pub malformed: Vec<Malformed>,
    /// The number of line ends in the input that was consumed.
    pub lines: u32,
    /// What [`Batch::convert`] gave: `stride` values for each record.
    pub converted: Vec<i64>,
    /// How many fields are converted.
    pub stride: usize,
    /// For each record, the shard that takes it. It is empty if there is only one.
    pub owners: Vec<u8>,
}

impl Batch {
    /// Forgets what was found, and keeps the bytes.
    pub fn clear(&mut self) {
        self.records.clear();
        self.slots.clear();
        self.malformed.clear();
        self.converted.clear();
        self.owners.clear();
        (self.lines, self.stride) = (0, 0);
    }

    /// Clears it, and makes `input` its input.
    pub fn fill_with(&mut self, input: &[u8]) {
        self.clear();
        self.bytes.clear();
        self.bytes.extend_from_slice(input);
        self.bytes.extend_from_slice(&[b'\n'; PADDING]);
        self.filled = input.len();
    }

    /// The event at an index of `records`.
    #[inline]
    pub fn event(&self, index: usize) -> Event<'_> {
        let converted = &self.converted[index * self.stride..][..self.stride];
        Event { place: Place { batch: self, record: &self.records[index] }, converted }
    }

    /// Hands `take` each event from the index `from` on, until it declines one by giving its time.
    #[inline(always)]
    pub fn each(
        &self,
        from: usize,
        cx: &Context,
        mut take: impl FnMut(Event<'_>) -> Option<Micros>,
    ) -> Option<Paused> {
        let (mut paused, stride) = (None, self.stride);
        let mut rest = &self.converted[from * stride..];
        for (index, record) in (from..).zip(&self.records[from..]) {
            let converted;
            (converted, rest) = rest.split_at(stride);
            cx.set_record(Some(index));
            if let Some(time) = take(Event { place: Place { batch: self, record }, converted }) {
                paused = Some(Paused { record: index, time });
                break;
            }
        }
        cx.set_record(None);
        paused
    }

    /// Shares the records out among some shards by their keys, unless that has been done.
    #[inline(always)]
    pub fn share_out(
        &mut self,
        shards: u8,
        cx: &mut Context,
        key: impl for<'a> Fn(Event<'a>, &'a Context) -> &'a [u8],
    ) {
        let (mut owners, hasher) = (std::mem::take(&mut self.owners), FixedState::default());
        owners.extend(self.records[owners.len()..].iter().map(|record| {
            let mut hasher = hasher.build_hasher();
            hasher.write(key(Event { place: Place { batch: self, record }, converted: &[] }, cx));
            (((hasher.finish() >> 32) * u64::from(shards)) >> 32) as u8
        }));
        self.owners = owners;
        // The shard that takes an event reports what is wrong with its key.
        cx.take_problems();
        cx.begin(cx.now());
    }

    /// An event as it arrived.
    pub fn raw(&self, index: usize) -> &[u8] {
        let record = self.records[index];
        &self.bytes[record.start as usize..][..record.len as usize]
    }
}

/// One event of a [`Batch`]. Its fields are numbered as the format was given them.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub(super) place: Place<'a>,
    pub(super) converted: &'a [i64],
}

impl<'a> Event<'a> {
    /// A field's value, whatever its type.
    #[inline]
    pub fn json(self, field: usize, cx: &'a Context) -> Option<Json<'a>> {
        self.place.json(field, cx)
    }

    /// The shard that takes it, given its index.
    #[inline(always)]
    pub(crate) fn owner(self, index: usize) -> Option<u8> {
        self.place.batch.owners.get(index).copied()
    }
}

/// Where an event is. It fits in two registers, so calls that are seldom made cost the others nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<'a> {
    batch: &'a Batch,
    record: &'a Record,
}

impl<'a> Place<'a> {
    /// A field's slot, and its bytes.
    #[inline(always)]
    pub(super) fn slot(self, field: usize) -> (Slot, &'a [u8]) {
        let slot = self.batch.slots[self.record.slots as usize + field];
        let start = self.record.start as usize + slot.start as usize;
        (slot, &self.batch.bytes[start..start + slot.len as usize])
    }

    #[inline(always)]
    pub(super) fn json(self, field: usize, cx: &'a Context) -> Option<Json<'a>> {
        let (slot, bytes) = self.slot(field);
        slot.value(bytes, cx)
    }
}

/// What follows the input in a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum More {
    /// More input is at hand, so an event at the very end may wait for it.
    Soon,
    /// The source is live and has gone quiet. Nothing that can be decided may wait.
    Later,
    /// The input has ended.
    Never,
}

/// A way of writing events: JSON or CSV.
pub trait Format {
    /// Fills a cleared batch from its input, and returns how many bytes were consumed. The rest
    /// is an unfinished event, and is offered again at the start of the next batch.
    ///
    /// An error means that the input as a whole cannot be read, and says why.
    fn decode(&mut self, batch: &mut Batch, more: More) -> Result<usize, String>;

    /// The names met so far.
    fn sightings(&self) -> &Sightings;

    /// Whether what has been consumed has no bearing on what comes next, and nothing is left to tell of it.
    fn is_between_events(&self) -> bool {
        false
    }

    /// Another that reads any later part of the input as this would, given [`Format::is_between_events`] there.
    fn fork(&self) -> Option<Box<dyn Format + Send>> {
        None
    }
}

/// Which fields the input has had, so that a typo does not look like a quiet plant.
#[derive(Clone, Debug, Default)]
pub struct Sightings {
    /// For each [`Field`], whether any event had it, even as null.
    pub seen: Vec<bool>,
    /// Some of the dotted paths that events had and no rule reads.
    pub others: BTreeSet<String>,
}

impl Sightings {
    /// Adds those of another part of the input.
    pub fn add(&mut self, other: &Self) {
        self.seen.iter_mut().zip(&other.seen).for_each(|(ever, there)| *ever |= there);
        self.others.extend(other.others.iter().cloned());
    }
}
