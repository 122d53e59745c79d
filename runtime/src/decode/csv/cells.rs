//! Gives each cell a kind, and rewrites the few that do not stand for themselves.

use super::split::{Cell, Quoting};
use crate::decode::{Kind, is_number};

/// What stands between the whole and the fractional part of a file's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    /// The file has semicolons, and its first rows have both marks or neither.
    Either,
    /// Its first rows have only decimal commas, so `1.234` may mean over a thousand.
    Comma,
}

pub(super) fn decimal_mark<'a>(
    separator: u8,
    sample: impl Iterator<Item = &'a [u8]>,
) -> DecimalMark {
    if separator == b',' {
        return DecimalMark::Point;
    }
    let (mut has_commas, mut may_have_commas, mut has_points) = (false, false, false);
    for text in sample {
        let is_decimal_comma = write_with_point(text, &mut Vec::new());
        may_have_commas |= is_decimal_comma;
        has_commas |= is_decimal_comma && !is_grouped(text, b',');
        has_points |= is_number(text) && text.contains(&b'.') && !is_grouped(text, b'.');
    }
    match (has_commas, has_points) {
        (true, false) => DecimalMark::Comma,
        (true, true) if separator == b';' => DecimalMark::Either,
        // Semicolons alone are a sign of decimal commas.
        (false, false) if separator == b';' && may_have_commas => DecimalMark::Comma,
        (false, false) if separator == b';' => DecimalMark::Either,
        _ => DecimalMark::Point,
    }
}

/// Where a cell's value is.
pub(super) enum Place {
    /// In the input, at this offset and of this length.
    Input(usize, usize),
    /// It was appended to the buffer of rewritten values.
    Rewritten,
}

/// The kind of a cell's value and where that is, or what is wrong with the cell.
#[inline(always)]
pub(super) fn read(
    cell: Cell,
    input: &[u8],
    mark: DecimalMark,
    is_utf8: bool,
    rewritten: &mut Vec<u8>,
) -> Result<(Kind, Place), &'static str> {
    let (start, text) = cell.locate(input);
    let kind = match text.first() {
        None => Kind::Null,
        Some(b'-' | b'0'..=b'9') if is_number(text) => {
            if mark == DecimalMark::Comma && is_grouped(text, b'.') {
                return Err("has a point in a file of decimal commas, where it may separate \
                            thousands; save the file without thousands separators");
            }
            Kind::Number
        }
        Some(b'-' | b'0'..=b'9')
            if mark != DecimalMark::Point && write_with_point(text, rewritten) =>
        {
            return Ok((Kind::Number, Place::Rewritten));
        }
        _ if cell.quoting == Quoting::Doubled || !is_utf8 && str::from_utf8(text).is_err() => {
            rewritten.extend_from_slice(cell.text(input).as_bytes());
            return Ok((Kind::Text, Place::Rewritten));
        }
        _ => Kind::Text,
    };
    Ok((kind, Place::Input(start, text.len())))
}

/// Whether the text reads as a whole number with `mark` between its thousands.
fn is_grouped(text: &[u8], mark: u8) -> bool {
    let mut groups = text.trim_prefix(b"-").split(|byte| *byte == mark);
    text.contains(&mark)
        && groups.next().is_some_and(|first| matches!(first, [b'1'..=b'9', ..]) && first.len() <= 3)
        && groups.all(|group| group.len() == 3 && group.iter().all(u8::is_ascii_digit))
}

/// Appends `1234.5` for `1234,5` or `1.234,5`. For any other text, appends nothing and is false.
fn write_with_point(text: &[u8], out: &mut Vec<u8>) -> bool {
    let Some(comma) = text.iter().position(|byte| *byte == b',') else { return false };
    let (start, whole) = (out.len(), &text[..comma]);
    let has_groups = is_grouped(whole, b'.');
    out.extend(whole.iter().filter(|byte| !has_groups || **byte != b'.'));
    out.push(b'.');
    out.extend_from_slice(&text[comma + 1..]);
    let is_valid = is_number(&out[start..]);
    if !is_valid {
        out.truncate(start);
    }
    is_valid
}
