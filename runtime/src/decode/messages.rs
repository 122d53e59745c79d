//! Finds the events in messages, and gives each the metadata of its own.
//!
//! A message is a line of JSON. A line that starts with a space is the metadata of the one before.

use super::{Batch, Field, Format, JsonFormat, Kind, More, Record, Sightings, Slot};
use crate::pipeline::Metadata;

/// The [`Format`] of [`Messages`](crate::connect::Messages).
pub struct MessageFormat {
    json: JsonFormat,
    roles: Vec<Role>,
    lines_per_message: u32,
}

/// Where a field's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Payload,
    /// A payload cannot stand in for it, even if it is null.
    Metadata,
    Either,
}

impl MessageFormat {
    /// A format that looks for `fields`, of which some may be `included`.
    pub fn new(fields: &[Field], included: &[(&str, Metadata)]) -> Self {
        let role = |field: &Field| {
            let is_named = |name: &str| {
                field.path.first().is_some_and(|first| first.eq_ignore_ascii_case(name))
            };
            match included.iter().find(|(name, _)| is_named(name)) {
                None => Role::Payload,
                Some((_, Metadata::Bare | Metadata::Tombstone)) => Role::Either,
                Some(_) => Role::Metadata,
            }
        };
        Self {
            json: JsonFormat::new(fields).line_by_line(),
            roles: fields.iter().map(role).collect(),
            lines_per_message: if included.is_empty() { 1 } else { 2 },
        }
    }

    /// Gives an event slots of its own, of which some lead into `metadata`.
    fn merge(&self, event: &mut Record, metadata: Record, slots: &mut Vec<Slot>) {
        let first = std::mem::replace(&mut event.slots, slots.len() as u32) as usize;
        for (field, role) in self.roles.iter().enumerate() {
            let given = slots[metadata.slots as usize + field];
            slots.push(match role {
                Role::Payload => slots[first + field],
                Role::Either if given.kind == Kind::Null => slots[first + field],
                _ => Slot { start: given.start + metadata.start - event.start, ..given },
            });
        }
    }
}

impl Format for MessageFormat {
    fn decode(&mut self, batch: &mut Batch, _: More) -> Result<usize, String> {
        let consumed = self.json.decode(batch, More::Never)?;
        let Batch { bytes, records, slots, .. } = batch;
        let mut events = 0;
        for index in 0..records.len() {
            let record = records[index];
            let (before, rest) = bytes.split_at(record.start as usize);
            if before.ends_with(b"\n ") || rest.starts_with(b" ") {
                let own = records[..events].iter_mut().rev();
                own.take_while(|event| event.line + 1 == record.line)
                    .for_each(|event| self.merge(event, record, slots));
            } else {
                records[events] = record;
                events += 1;
            }
        }
        records.truncate(events);
        // A reject's position counts messages.
        let lines = records.iter_mut().map(|record| &mut record.line);
        let lines = lines.chain(batch.malformed.iter_mut().map(|malformed| &mut malformed.line));
        lines.chain([&mut batch.lines]).for_each(|line| *line /= self.lines_per_message);
        Ok(consumed)
    }

    fn sightings(&self) -> &Sightings {
        self.json.sightings()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::connect::{Message, Messages};
    use crate::value::Datum;

    #[test]
    fn each_message_stands_alone_and_has_its_own_metadata() {
        const INCLUDED: &[(&str, Metadata)] =
            &[("device", Metadata::TopicSegment(2)), ("value", Metadata::Bare)];
        let fields = [&["device"], &["value"]].map(|path| Field { path, exact: false });
        let round = [
            ("plant/a", " {\"value\":\n1}"),
            ("plant/b", "{\"value\":"),
            ("plant/c", "{\"value\":3,\"device\":\"forged\"}"),
            ("plant/d", "[{\"value\":4},{\"value\":5},"),
            ("plant/e", "6.5\n"),
            ("plant/f", "ON"),
            ("plant", "{\"device\":\"forged\"}"),
        ];
        let mut messages = Messages::new(INCLUDED);
        // The later rounds go through the shape cache.
        for (topic, payload) in round.repeat(4) {
            messages.push(&Message {
                payload: payload.as_bytes(),
                topic: Some(topic),
                ..Message::default()
            });
        }
        let bytes = [messages.lines(), &[0; 512]].concat();
        let mut batch = Batch { bytes, filled: messages.size(), ..Batch::default() };
        MessageFormat::new(&fields, INCLUDED).decode(&mut batch, More::Later).unwrap();
        let (cx, mut values) = (Context::default(), Vec::new());
        for event in (0..batch.records.len()).map(|index| batch.event(index)) {
            (0..2).for_each(|field| Datum::from(event.json(field, &cx)).write_json(&mut values));
        }
        let expected = r#""a"1"c"3"d"4"d"5"e"6.5"f""ON"nullnull"#;
        assert_eq!(String::from_utf8(values).unwrap(), expected.repeat(4));
        assert_eq!(batch.malformed.len(), 2 * 4);
        assert_eq!((batch.malformed[0].line, batch.records[1].line, batch.lines), (1, 2, 7 * 4));
    }
}
