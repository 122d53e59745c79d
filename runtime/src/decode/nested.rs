//! Reading inside arrays and objects, which are kept as the text they came in.

use super::Slot;
use super::token::{self, Next};
use crate::value::{Json, Text};
use crate::{Context, Fault};

/// The value that a JSON text holds.
pub fn parse<'a>(text: Text<'a>, cx: &'a Context) -> Result<Option<Json<'a>>, Fault> {
    let input = text.as_bytes();
    match token::value(input, token::space(input, 0), 0) {
        Ok((slot, end)) if token::space(input, end) == input.len() => Ok(value_at(slot, input, cx)),
        _ => Err(Fault("not valid JSON")),
    }
}

/// Whether bytes are one valid JSON value.
pub fn is_json(input: &[u8]) -> bool {
    let value = token::value(input, token::space(input, 0), 1);
    str::from_utf8(input).is_ok()
        && value.is_ok_and(|(_, end)| token::space(input, end) == input.len())
}

fn value_at<'a>(slot: Slot, input: &'a [u8], cx: &'a Context) -> Option<Json<'a>> {
    slot.value(&input[slot.start as usize..][..slot.len as usize], cx)
}

/// A place among the items of an array or object.
#[derive(Clone)]
struct Cursor<'a> {
    input: &'a [u8],
    at: usize,
    cx: &'a Context,
}

impl<'a> Cursor<'a> {
    fn next_item(&self, close: u8) -> Option<usize> {
        match token::separator(self.input, self.at, self.at == 1, close).ok()? {
            Next::Item(item) => Some(item),
            Next::End(_) => None,
        }
    }

    fn take_value(&mut self, at: usize) -> Option<Option<Json<'a>>> {
        let (slot, end) = token::value(self.input, at, 0).ok()?;
        self.at = end;
        Some(value_at(slot, self.input, self.cx))
    }
}

/// The names and values in an object.
#[derive(Clone)]
pub struct Members<'a>(Cursor<'a>);

impl<'a> Members<'a> {
    pub(crate) fn of(value: Json<'a>, cx: &'a Context) -> Self {
        let input = if let Json::Object(text) = value { text.as_bytes() } else { b"{}" };
        Self(Cursor { input, at: 1, cx })
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (Text<'a>, Option<Json<'a>>);

    fn next(&mut self) -> Option<Self::Item> {
        let (name, value) = token::name(self.0.input, self.0.next_item(b'}')?).ok()?;
        let Some(Json::Text(name)) = value_at(name, self.0.input, self.0.cx) else { return None };
        Some((name, self.0.take_value(value)?))
    }
}

/// The values in an array.
#[derive(Clone)]
pub struct Elements<'a>(Cursor<'a>);

impl<'a> Elements<'a> {
    pub(crate) fn of(value: Json<'a>, cx: &'a Context) -> Self {
        let input = if let Json::Array(text) = value { text.as_bytes() } else { b"[]" };
        Self(Cursor { input, at: 1, cx })
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Option<Json<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take_value(self.0.next_item(b']')?)
    }
}
