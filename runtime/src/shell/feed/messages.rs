//! An input whose events come as messages: from a connector, or from the log.

use super::{Decoder, Feed};
use crate::Context;
use crate::connect::{Message, Messages};
use crate::decode::{Event, MessageFormat, More};
use crate::pipeline::Input;
use crate::shell::sources::Source;
use crate::value::{Datum, Text};

impl Feed {
    /// A feed that never ends.
    pub fn of_messages(index: usize, input: &'static Input) -> Self {
        let source =
            Source { path: Some(input.name.into()), format: None, size: None, redirected: None };
        let format =
            Some(Decoder::Messages(MessageFormat::new(input.fields, input.included).into()));
        Self { format, is_last: false, ..Self::new(index, input, vec![source]) }
    }

    /// Decodes the lines of [`Messages`].
    pub fn receive_messages(&mut self, lines: &[u8]) {
        // A mistake in a message is a reject, so this cannot fail.
        self.receive(lines, More::Later).ok();
    }

    /// The batch's events as the lines of messages, whatever their format was.
    pub fn as_messages(&self, cx: &Context) -> Vec<u8> {
        let (mut messages, mut object) = (Messages::default(), Vec::new());
        let fields: Vec<_> = self.input.fields.iter().map(|field| field.path).enumerate().collect();
        for index in 0..self.batch.records.len() {
            let mut payload = self.batch.raw(index);
            if !matches!(self.format, Some(Decoder::Json(_))) {
                object.clear();
                write_fields(self.batch.event(index), &fields, cx, &mut object);
                payload = &object;
            }
            messages.push(&Message { payload, ..Message::default() });
        }
        messages.lines().to_vec()
    }
}

/// Writes the JSON value in which each of some numbered fields is at the end of its path.
fn write_fields(event: Event<'_>, fields: &[(usize, &[&str])], cx: &Context, out: &mut Vec<u8>) {
    let here = fields.iter().filter(|(_, path)| path.is_empty());
    if let Some(value) = here.filter_map(|(field, _)| event.json(*field, cx)).next() {
        return Datum::from(value).write_json(out);
    }
    let mut names: Vec<_> = fields.iter().filter_map(|(_, path)| path.first()).collect();
    if names.is_empty() {
        return out.extend_from_slice(if out.is_empty() { b"{}" } else { b"null" });
    }
    names.sort_unstable();
    names.dedup();
    for (index, name) in names.into_iter().enumerate() {
        out.push(if index == 0 { b'{' } else { b',' });
        Datum::from(Text::new(name)).write_json(out);
        out.push(b':');
        let within =
            fields.iter().filter_map(|(field, path)| Some((*field, path.strip_prefix(&[*name])?)));
        write_fields(event, &within.collect::<Vec<_>>(), cx, out);
    }
    out.push(b'}');
}
