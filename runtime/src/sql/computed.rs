//! Building text, arrays and objects, within a limit on their size.

use crate::decode::{self, MAX_DEPTH, MAX_EVENT_BYTES};
use crate::value::{Datum, Json, Text, write_json_string};
use crate::{Context, Fault};

/// Refuses a result of this many bytes, if that is too many.
#[inline]
pub fn check_length(bytes: usize) -> Result<(), Fault> {
    if bytes <= MAX_EVENT_BYTES { Ok(()) } else { Err(Fault("the result is longer than 16 MiB")) }
}

/// Appends to a result that has room.
#[inline]
pub fn push(out: &mut Vec<u8>, part: impl AsRef<[u8]>) -> Result<(), Fault> {
    check_length(out.len() + part.as_ref().len())?;
    out.extend_from_slice(part.as_ref());
    Ok(())
}

/// Appends a character to a result that has room.
pub fn push_char(out: &mut Vec<u8>, character: char) -> Result<(), Fault> {
    push(out, character.encode_utf8(&mut [0; 4]))
}

/// The text that `write` appends.
#[inline]
pub fn text(
    cx: &Context,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), Fault>,
) -> Result<Text<'_>, Fault> {
    let mut outcome = Ok(());
    let text = cx.text(|out| {
        outcome = write(out).and_then(|()| check_length(out.len()));
        if outcome.is_err() {
            out.clear();
        }
    });
    outcome.map(|()| text)
}

/// The text made of these characters.
pub fn characters(cx: &Context, mut all: impl Iterator<Item = char>) -> Result<Text<'_>, Fault> {
    text(cx, |out| all.try_for_each(|character| push_char(out, character)))
}

/// The array of these values.
pub fn array<'a, 'b>(
    cx: &'a Context,
    values: impl IntoIterator<Item = impl Into<Datum<'b>>>,
) -> Result<Json<'a>, Fault> {
    bracketed(cx, *b"[]", values, |value, out| value.into().write_json(out)).map(Json::Array)
}

/// The object with these names and values.
pub fn object<'a, 'b, 'c>(
    cx: &'a Context,
    members: impl IntoIterator<Item = (Text<'b>, impl Into<Datum<'c>>)>,
) -> Result<Json<'a>, Fault> {
    let text = bracketed(cx, *b"{}", members, |(name, value), out| {
        write_json_string(name, out);
        out.push(b':');
        value.into().write_json(out);
    });
    text.map(Json::Object)
}

fn bracketed<T>(
    cx: &Context,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>),
) -> Result<Text<'_>, Fault> {
    let text = text(cx, |out| {
        out.push(open);
        for item in items {
            if out.len() > 1 {
                push(out, ",")?;
            }
            write(item, out);
        }
        push(out, [close])
    })?;
    // What reads a value later relies on the decoder's limit.
    if memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(MAX_DEPTH).is_some() {
        decode::parse(text, cx).map_err(|_| Fault("the result is nested too deeply"))?;
    }
    Ok(text)
}
