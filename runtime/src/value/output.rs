//! Values as JSON and as plain text.

use core::fmt::NumBuffer;
use std::io::Write;

use jiff::tz::TimeZone;

use super::{Datum, Json, Numeric, Text};

impl Datum<'_> {
    /// Appends the value as JSON, on one line. NaN and the infinities are strings.
    #[inline]
    pub fn write_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Bool(value) => Json::Bool(value).write_json(out),
            Self::Int(int) => write_int(int, out),
            Self::Real(real) => write_json_float(real, out),
            Self::Float(float) => write_json_float(float, out),
            Self::Numeric(numeric @ Numeric::Finite(_)) => write_numeric(numeric, out),
            Self::Numeric(special) => quoted(out, |out| write_numeric(special, out)),
            Self::Text(text) => write_json_string(text, out),
            Self::Json(json) => json.write_json(out),
            Self::Bytea(bytes) => quoted(out, |out| bytes.write_base64(out)),
            Self::Date(date) => quoted(out, |out| date.write_iso(out)),
            Self::Time(time) => quoted(out, |out| time.write_iso(out)),
            Self::Timestamp(timestamp) => quoted(out, |out| timestamp.write_iso(out)),
            Self::Timestamptz(instant) => quoted(out, |out| instant.write_iso(out)),
            Self::Interval(interval) => quoted(out, |out| interval.write_iso(out)),
        }
    }

    /// Appends the value as a query prints it. Null is empty, and a JSON string has no quotes.
    pub fn write_text(self, out: &mut Vec<u8>, zone: &TimeZone) {
        match self {
            Self::Null => {}
            Self::Bool(value) => out.push(if value { b't' } else { b'f' }),
            Self::Int(int) => write_int(int, out),
            Self::Real(real) => write_float(real, out),
            Self::Float(float) | Self::Json(Json::Float(float)) => write_float(float, out),
            Self::Numeric(numeric) => write_numeric(numeric, out),
            Self::Text(text) | Self::Json(Json::Text(text)) => {
                out.extend_from_slice(text.as_bytes());
            }
            Self::Json(json) => json.write_json(out),
            Self::Bytea(bytes) => bytes.write_text(out),
            Self::Date(date) => date.write_text(out),
            Self::Time(time) => time.write_text(out),
            Self::Timestamp(timestamp) => timestamp.write_text(out),
            Self::Timestamptz(instant) => instant.write_text(out, zone),
            Self::Interval(interval) => interval.write_text(out),
        }
    }
}

impl Json<'_> {
    /// Appends the value on one line.
    #[inline]
    pub fn write_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Bool(true) => out.extend_from_slice(b"true"),
            Self::Bool(false) => out.extend_from_slice(b"false"),
            Self::Int(int) => write_int(int, out),
            Self::Float(float) => write_json_float(float, out),
            Self::Number(text) => out.extend_from_slice(text.as_bytes()),
            Self::Text(text) => write_json_string(text, out),
            Self::Array(text) | Self::Object(text) => write_compact(text.as_bytes(), out),
        }
    }
}

/// Appends text as a JSON string, with its quotes.
#[inline]
pub fn write_json_string(text: Text<'_>, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    out.reserve(bytes.len() + 2);
    // With no early exit the test runs on many bytes at once.
    if bytes.iter().fold(false, |found, byte| found | needs_escape(*byte)) {
        quoted(out, |out| write_escaped(bytes, out));
    } else {
        quoted(out, |out| out.extend_from_slice(bytes));
    }
}

#[inline]
fn needs_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

#[cold]
fn write_escaped(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            ..b' ' => append(format_args!("\\u{byte:04x}"), out),
            _ => out.push(byte),
        }
    }
}

/// Appends valid JSON without the white space between its tokens.
fn write_compact(json: &[u8], out: &mut Vec<u8>) {
    if !json.iter().fold(false, |found, byte| found | (*byte <= b' ')) {
        return out.extend_from_slice(json);
    }
    let (mut in_string, mut escaped) = (false, false);
    out.extend(json.iter().filter(|&&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        in_string || byte > b' '
    }));
}

#[inline]
fn quoted(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

/// Appends formatted text.
pub(crate) fn append(text: std::fmt::Arguments<'_>, out: &mut Vec<u8>) {
    out.write_fmt(text).expect("a vector takes every write");
}

#[inline]
fn write_int(int: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(int.format_into(&mut NumBuffer::new()).as_bytes());
}

fn write_numeric(numeric: Numeric, out: &mut Vec<u8>) {
    append(format_args!("{numeric}"), out);
}

#[inline]
fn write_json_float(float: impl zmij::Float + Into<f64>, out: &mut Vec<u8>) {
    if float.into().is_finite() {
        write_shortest(float, out);
    } else {
        quoted(out, |out| write_float(float, out));
    }
}

/// Appends the fewest digits that read back as this finite float.
#[inline]
fn write_shortest(float: impl zmij::Float, out: &mut Vec<u8>) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format_finite(float).as_bytes();
    out.extend_from_slice(digits.trim_suffix(b".0"));
}

/// Appends a float as Postgres spells it: an exponent has at least two digits.
fn write_float(float: impl zmij::Float + Into<f64>, out: &mut Vec<u8>) {
    if let Some(special) = Numeric::special(float.into()) {
        return write_numeric(special, out);
    }
    let start = out.len();
    write_shortest(float, out);
    if let [.., b'e', b'+' | b'-', _] = out[start..] {
        out.insert(out.len() - 1, b'0');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json<'a>(value: impl Into<Datum<'a>>) -> String {
        let mut out = Vec::new();
        value.into().write_json(&mut out);
        String::from_utf8(out).unwrap()
    }

    fn text<'a>(value: impl Into<Datum<'a>>) -> String {
        let mut out = Vec::new();
        value.into().write_text(&mut out, &TimeZone::UTC);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn floats_are_short() {
        let floats = [95.0, -0.0, 36.2, 1e15, 1e28, 1e-7, f64::NEG_INFINITY];
        assert_eq!(floats.map(text).join(" "), "95 -0 36.2 1000000000000000 1e+28 1e-07 -Infinity");
        assert_eq!([json(95.0), json(0.1_f32), json(f64::NAN)], ["95", "0.1", "\"NaN\""]);
    }

    #[test]
    fn null_and_booleans_differ_by_format() {
        assert_eq!([json(Datum::Null), json(true)], ["null", "true"]);
        assert_eq!([text(Datum::Null), text(true)], ["", "t"]);
    }

    #[test]
    fn any_string_reads_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let string: String = (0..random.usize(..40)).map(|_| random.char(..'ÿ')).collect();
            assert_eq!(serde_json::from_str::<String>(&json(Text::new(&string))).unwrap(), string);
        }
    }

    #[test]
    fn nested_values_lose_only_the_space_between_tokens() {
        let object = Text::new("{ \"a \\\" b\\\\\" :\r\n\t[1.50, \" \"] }");
        assert_eq!(json(Json::Object(object)), r#"{"a \" b\\":[1.50," "]}"#);
    }
}
