//! Messages as the lines that are logged and decoded.

use crate::decode::{MAX_EVENT_BYTES, is_json};
use crate::pipeline::Metadata;
use crate::row::Bytes;
use crate::value::{Datum, Micros, Text, Timestamptz};

/// What a source has received. A protocol leaves out what it does not have.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Message<'a> {
    pub payload: &'a [u8],
    pub topic: Option<&'a str>,
    pub key: Option<&'a [u8]>,
    pub partition: Option<i64>,
    pub offset: Option<i64>,
    pub timestamp: Option<Micros>,
    /// Only needed if [`Messages::wants_headers`].
    pub headers: &'a [(&'a str, &'a [u8])],
}

/// Messages of one input. Each is a line, followed if any metadata is included by a line of
/// that, which starts with a space.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    included: &'static [(&'static str, Metadata)],
    lines: Vec<u8>,
    /// If they are kept, each message's key and the offset of its end.
    keys: Option<Vec<(Option<Bytes>, usize)>>,
    /// Those that were taken out, each after its reason.
    refused: Vec<(String, Vec<u8>)>,
}

impl Messages {
    /// None yet, for an input with these [`Input::included`](crate::pipeline::Input::included).
    pub fn new(included: &'static [(&'static str, Metadata)]) -> Self {
        Self { included, ..Self::default() }
    }

    /// The same, but keeping what [`Messages::key`] and [`Messages::refuse`] need.
    #[must_use]
    pub fn keeping_keys(self) -> Self {
        Self { keys: Some(Vec::new()), ..self }
    }

    /// The key of the message with an index.
    pub fn key(&self, index: usize) -> Option<&[u8]> {
        self.keys.as_ref()?.get(index)?.0.as_deref()
    }

    /// Takes out each message for whose index there is a reason. It forgets the keys.
    pub fn refuse(&mut self, mut reason: impl FnMut(usize) -> Option<String>) {
        let Some(keys) = self.keys.take() else { return };
        let (all, mut start) = (std::mem::take(&mut self.lines), 0);
        for (index, (_, end)) in keys.into_iter().enumerate() {
            let lines = &all[std::mem::replace(&mut start, end)..end];
            match reason(index) {
                Some(reason) => self.refused.push((reason, lines.trim_ascii_end().into())),
                None => self.lines.extend_from_slice(lines),
            }
        }
    }

    /// The messages that were taken out, each after its reason.
    pub fn take_refused(&mut self) -> Vec<(String, Vec<u8>)> {
        std::mem::take(&mut self.refused)
    }

    /// Whether any header is read.
    pub fn wants_headers(&self) -> bool {
        self.included.iter().any(|(_, metadata)| matches!(metadata, Metadata::Header(_)))
    }

    /// Their size in bytes.
    pub fn size(&self) -> usize {
        self.lines.len()
    }

    /// The lines, each with its line end.
    pub fn lines(&self) -> &[u8] {
        &self.lines
    }

    /// Adds a message.
    #[inline]
    pub fn push(&mut self, message: &Message<'_>) {
        if self.included.is_empty() {
            self.push_line(message.payload);
        } else {
            self.push_with_metadata(message);
        }
        if let Some(keys) = &mut self.keys {
            keys.push((message.key.map(Bytes::from), self.lines.len()));
        }
    }

    #[inline]
    fn push_line(&mut self, json: &[u8]) {
        let (start, json) = (self.lines.len(), json.trim_ascii_start());
        self.lines.extend_from_slice(json);
        // To JSON a tab is the same as a line end: white space, and not allowed in a string.
        if memchr::memchr(b'\n', json).is_some() {
            self.lines[start..]
                .iter_mut()
                .filter(|byte| **byte == b'\n')
                .for_each(|end| *end = b'\t');
        }
        self.lines.push(b'\n');
    }

    fn push_with_metadata(&mut self, message: &Message<'_>) {
        let payload = message.payload.trim_ascii();
        let is_bare = !matches!(payload.first(), Some(b'{' | b'['));
        let is_taken_whole = self.included.iter().any(|(_, metadata)| match metadata {
            Metadata::Text | Metadata::Whole => !message.payload.is_empty(),
            Metadata::Payload | Metadata::Bare => is_bare && !payload.is_empty(),
            Metadata::Tombstone => payload.is_empty(),
            _ => false,
        });
        // What is too long or not UTF-8 goes to the decoder, which rejects it.
        let is_text = || payload.len() <= MAX_EVENT_BYTES && str::from_utf8(payload).is_ok();
        self.push_line(if is_taken_whole && is_text() { b"{}" } else { message.payload });

        let mut line = vec![b'{'];
        for &(name, metadata) in self.included {
            Datum::Text(Text::new(name)).write_json(&mut line);
            line.push(b':');
            match metadata {
                Metadata::Bare if !is_bare => Datum::Null.write_json(&mut line),
                Metadata::Payload | Metadata::Whole | Metadata::Bare if is_json(payload) => {
                    line.extend_from_slice(payload)
                }
                _ => message.value(metadata).write_json(&mut line),
            }
            line.push(b',');
        }
        line.pop();
        line.push(b'}');
        self.lines.push(b' ');
        self.push_line(&line);
    }
}

impl<'a> Message<'a> {
    fn value(&self, metadata: Metadata) -> Datum<'a> {
        let text = |bytes: Option<&'a [u8]>| str::from_utf8(bytes?).ok().map(Text::new);
        match metadata {
            Metadata::Topic => self.topic.map(Text::new).into(),
            Metadata::TopicSegment(number) => {
                let segment = |topic: &'a str| topic.split('/').nth(number.checked_sub(1)?);
                self.topic.and_then(segment).map(Text::new).into()
            }
            Metadata::Key => text(self.key).into(),
            Metadata::Partition => self.partition.into(),
            Metadata::Offset => self.offset.into(),
            Metadata::Timestamp => self.timestamp.map(Timestamptz).into(),
            Metadata::Header(wanted) => {
                let header =
                    self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
                text(header.map(|(_, value)| *value)).into()
            }
            Metadata::Text => text(Some(self.payload)).into(),
            Metadata::Payload | Metadata::Whole | Metadata::Bare => {
                text(Some(self.payload.trim_ascii())).into()
            }
            Metadata::Tombstone => {
                self.payload.trim_ascii().is_empty().then(|| Text::new("delete")).into()
            }
        }
    }
}
