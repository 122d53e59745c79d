//! The parts of a JSON value as rows.

use crate::Context;
use crate::value::{Json, Text};

/// The parts, or one of nulls if there are none and it `pads`.
fn padded<Position, Value>(
    parts: impl Iterator<Item = (Option<Position>, Option<Value>)>,
    pads: bool,
) -> impl Iterator<Item = (Option<Position>, Option<Value>)> {
    let mut parts = parts.peekable();
    let padding = (pads && parts.peek().is_none()).then_some((None, None));
    parts.chain(padding)
}

/// Each element of an array, after its index from 0.
pub fn elements<'a>(
    array: Option<Json<'a>>,
    pads: bool,
    cx: &'a Context,
) -> impl Iterator<Item = (Option<i64>, Option<Json<'a>>)> {
    padded((0..).map(Some).zip(array.into_iter().flat_map(|array| array.elements(cx))), pads)
}

/// Each member of an object, after its name.
pub fn members<'a>(
    object: Option<Json<'a>>,
    pads: bool,
    cx: &'a Context,
) -> impl Iterator<Item = (Option<Text<'a>>, Option<Json<'a>>)> {
    padded(
        object
            .into_iter()
            .flat_map(|object| object.members(cx))
            .map(|(name, value)| (Some(name), value)),
        pads,
    )
}
