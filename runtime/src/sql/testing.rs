//! Short ways for tests to write arguments and read results.

use jiff::tz::TimeZone;

use crate::value::{Datum, Json, Numeric, Text};
use crate::{Context, Fault, decode};

pub fn text(text: &str) -> Text<'_> {
    Text::new(text)
}

pub fn numeric(text: &str) -> Numeric {
    text.parse().unwrap()
}

pub fn json<'a>(text: &'a str, cx: &'a Context) -> Json<'a> {
    decode::parse(Text::new(text), cx).unwrap().unwrap()
}

/// A value as a query prints it.
pub fn printed<'a>(value: impl Into<Datum<'a>>) -> String {
    let mut out = Vec::new();
    match value.into() {
        Datum::Null => out.extend(b"NULL"),
        value => value.write_text(&mut out, &TimeZone::UTC),
    }
    String::from_utf8(out).unwrap()
}

/// A value as a query prints it, or the fault.
pub fn shown<'a>(result: Result<impl Into<Datum<'a>>, Fault>) -> String {
    result.map_or_else(|fault| fault.to_string(), printed)
}
