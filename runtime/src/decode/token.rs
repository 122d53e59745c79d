//! The grammar of JSON (RFC 8259), one token at a time.
//!
//! Each function takes the input and the offset of a token, and returns the offset just past it.

use fearless_simd::{Level, dispatch};

use super::window::Window;
use super::{Kind, MAX_DEPTH, Slot};

/// Why the input is not a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// It ended too soon.
    Unfinished,
    /// It has a mistake at this offset.
    Invalid(usize, &'static str),
}

pub(super) type Scanned<T> = Result<T, Stop>;

#[inline(always)]
pub(super) fn byte(input: &[u8], at: usize) -> Scanned<u8> {
    input.get(at).copied().ok_or(Stop::Unfinished)
}

#[inline(always)]
pub(super) fn space(input: &[u8], mut at: usize) -> usize {
    while matches!(input.get(at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
        at += 1;
    }
    at
}

/// Skips white space and one expected byte.
#[inline]
pub(super) fn punctuation(
    input: &[u8],
    at: usize,
    expected: u8,
    mistake: &'static str,
) -> Scanned<usize> {
    let at = space(input, at);
    if byte(input, at)? == expected { Ok(at + 1) } else { Err(Stop::Invalid(at, mistake)) }
}

/// Scans any value. `depth` counts the arrays and objects around it.
#[inline(always)]
pub(super) fn value(input: &[u8], at: usize, depth: usize) -> Scanned<(Slot, usize)> {
    let slot = |kind, start: usize, end: usize| Slot {
        start: start as u32,
        len: (end - start) as u32,
        kind,
    };
    let (kind, end) = match byte(input, at)? {
        b'"' => {
            let (kind, end) = string(input, at + 1)?;
            return Ok((slot(kind, at + 1, end - 1), end));
        }
        b'-' | b'0'..=b'9' => (Kind::Number, number(input, at)?),
        _ => other_value(input, at, depth)?,
    };
    Ok((slot(kind, at, end), end))
}

fn other_value(input: &[u8], at: usize, depth: usize) -> Scanned<(Kind, usize)> {
    let keyword = |kind, spelling: &[u8]| match &input[at..] {
        rest if rest.starts_with(spelling) => Ok((kind, at + spelling.len())),
        rest if spelling.starts_with(rest) => Err(Stop::Unfinished),
        _ => Err(Stop::Invalid(at, "expected a value")),
    };
    match input[at] {
        b'{' | b'[' if depth >= MAX_DEPTH => {
            Err(Stop::Invalid(at, "nested more than 128 levels deep"))
        }
        b'{' => Ok((Kind::Object, container(input, at, depth + 1, b'}')?)),
        b'[' => Ok((Kind::Array, container(input, at, depth + 1, b']')?)),
        b't' => keyword(Kind::True, b"true"),
        b'f' => keyword(Kind::False, b"false"),
        _ => keyword(Kind::Null, b"null"),
    }
}

fn container(input: &[u8], open: usize, depth: usize, close: u8) -> Scanned<usize> {
    let mut at = open + 1;
    loop {
        at = match separator(input, at, at == open + 1, close)? {
            Next::Item(item) if close == b'}' => value(input, name(input, item)?.1, depth)?.1,
            Next::Item(item) => value(input, item, depth)?.1,
            Next::End(end) => return Ok(end),
        };
    }
}

/// What follows the opening bracket or an item of an array or object.
pub(super) enum Next {
    Item(usize),
    End(usize),
}

#[inline]
pub(super) fn separator(input: &[u8], at: usize, first: bool, close: u8) -> Scanned<Next> {
    let at = space(input, at);
    match byte(input, at)? {
        found if found == close => Ok(Next::End(at + 1)),
        _ if first => Ok(Next::Item(at)),
        b',' => Ok(Next::Item(space(input, at + 1))),
        _ if close == b'}' => Err(Stop::Invalid(at, "expected `,` or `}`")),
        _ => Err(Stop::Invalid(at, "expected `,` or `]`")),
    }
}

/// Scans a member's name and colon, and returns the name and the offset of the value.
#[inline]
pub(super) fn name(input: &[u8], at: usize) -> Scanned<(Slot, usize)> {
    let start = punctuation(input, at, b'"', "expected a name in double quotes")?;
    let (kind, end) = string(input, start)?;
    let value = space(input, punctuation(input, end, b':', "expected `:`")?);
    // Only now is it certain that the white space has ended.
    byte(input, value)?;
    Ok((Slot { start: start as u32, len: (end - 1 - start) as u32, kind }, value))
}

/// Scans a string from just inside its opening quote.
#[inline(always)]
fn string(input: &[u8], mut at: usize) -> Scanned<(Kind, usize)> {
    let test = |at| dispatch!(Level::baseline(), simd => Window::at(simd, input, at).map(Window::special_in_strings));
    while let Some(special) = test(at) {
        at += special.trailing_zeros() as usize;
        if special != 0 {
            if input[at] == b'"' {
                return Ok((Kind::Text, at + 1));
            }
            break;
        }
    }
    rest_of_string(input, at)
}

fn rest_of_string(input: &[u8], start: usize) -> Scanned<(Kind, usize)> {
    let (mut at, mut kind) = (start, Kind::Text);
    loop {
        match byte(input, at)? {
            b'"' => break,
            b'\\' => (kind, at) = (Kind::Escaped, escape(input, at)?.1),
            b'\n' => return Err(Stop::Invalid(at, "a string is not closed")),
            ..b' ' => {
                return Err(Stop::Invalid(at, "a control character in a string is not escaped"));
            }
            _ => at += 1,
        }
    }
    match str::from_utf8(&input[start..at]) {
        Ok(_) => Ok((kind, at + 1)),
        Err(error) => {
            Err(Stop::Invalid(start + error.valid_up_to(), "a string is not valid UTF-8"))
        }
    }
}

/// Scans an escape from its backslash, and returns the character that it stands for.
fn escape(input: &[u8], at: usize) -> Scanned<(char, usize)> {
    let invalid = Stop::Invalid(at, "not a valid escape");
    let code_unit = |at: usize| {
        if byte(input, at)? != b'\\' || byte(input, at + 1)? != b'u' {
            return Err(invalid);
        }
        (at + 2..at + 6).try_fold(0, |unit, at| {
            Ok(unit * 16 + char::from(byte(input, at)?).to_digit(16).ok_or(invalid)? as u16)
        })
    };
    let character = match byte(input, at + 1)? {
        same @ (b'"' | b'\\' | b'/') => char::from(same),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let first = code_unit(at)?;
            if let Some(character) = char::from_u32(first.into()) {
                return Ok((character, at + 6));
            }
            let pair = char::decode_utf16([first, code_unit(at + 6)?]).next();
            return Ok((pair.and_then(Result::ok).ok_or(invalid)?, at + 12));
        }
    };
    Ok((character, at + 2))
}

/// Appends the text that the inside of a valid string stands for.
pub(super) fn unescape(mut escaped: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = escaped.iter().position(|byte| *byte == b'\\') {
        let (character, end) = escape(escaped, at).expect("the string was validated");
        out.extend_from_slice(&escaped[..at]);
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        escaped = &escaped[end..];
    }
    out.extend_from_slice(escaped);
}

/// Scans one or more digits.
#[inline]
fn digits(input: &[u8], start: usize) -> Scanned<usize> {
    let at = start + input.iter().skip(start).take_while(|byte| byte.is_ascii_digit()).count();
    if at > start {
        Ok(at)
    } else {
        byte(input, at).and(Err(Stop::Invalid(at, "expected a digit")))
    }
}

#[inline(always)]
fn number(input: &[u8], start: usize) -> Scanned<usize> {
    plain_number(input, start).map_or_else(|| any_number(input, start), |len| Ok(start + len))
}

/// The length of the valid number with no exponent at an offset. No branch depends on that length,
/// which the processor could not predict.
#[inline(always)]
fn plain_number(input: &[u8], start: usize) -> Option<usize> {
    let (text, mut stops) = dispatch!(Level::baseline(), simd => {
        Window::at(simd, input, start).map(|window| (window.text, window.non_digits()))
    })?;
    let mut first = 0;
    if text[0] == b'-' {
        (stops, first) = (stops & !1, 1);
    }
    let whole = stops.trailing_zeros() as usize;
    if whole == first || text[first] == b'0' && whole > first + 1 {
        return None;
    }
    let mut len = whole;
    if *text.get(whole)? == b'.' {
        len =
            Some((stops & (stops - 1)).trailing_zeros() as usize).filter(|len| *len > whole + 1)?;
    }
    (text.get(len)? | 0x20 != b'e').then_some(len)
}

#[inline]
fn any_number(input: &[u8], start: usize) -> Scanned<usize> {
    let first = start + usize::from(input[start] == b'-');
    let mut at = digits(input, first)?;
    if input[first] == b'0' && at > first + 1 {
        return Err(Stop::Invalid(first, "a number starts with a needless zero"));
    }
    if input.get(at) == Some(&b'.') {
        at = digits(input, at + 1)?;
    }
    if matches!(input.get(at), Some(b'e' | b'E')) {
        at = digits(input, at + 1 + usize::from(matches!(input.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

/// Whether the text is a valid JSON number and nothing else.
#[inline]
pub fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && any_number(text, 0) == Ok(text.len())
}

/// The same for some of the input. The bytes after it, which must not go on with it, make this quicker.
#[cfg(feature = "shell")]
#[inline(always)]
pub(super) fn is_number_at(input: &[u8], start: usize, end: usize) -> bool {
    number(input, start) == Ok(end)
}
