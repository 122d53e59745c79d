//! Measuring, searching and cutting text. Positions count characters, from 1 unless said otherwise.

use memchr::memmem;

use super::cast::to_text;
use super::text::parts;
use crate::value::{Json, Text};
use crate::{Context, Fault};

/// A count in which anything negative is zero.
#[inline]
pub(super) fn clamped(count: i64) -> usize {
    count.max(0).try_into().unwrap_or(usize::MAX)
}

#[inline]
pub(super) fn starts_character(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

#[inline]
pub(super) fn count_characters(text: Text<'_>) -> usize {
    text.as_bytes().iter().filter(|byte| starts_character(**byte)).count()
}

/// The first `count` characters, and the rest.
#[inline]
pub(super) fn split_after(text: Text<'_>, count: usize) -> (Text<'_>, Text<'_>) {
    let bytes = text.as_bytes();
    let mut starts = (0..bytes.len()).filter(|at| starts_character(bytes[*at]));
    let (head, rest) = bytes.split_at(starts.nth(count).unwrap_or(bytes.len()));
    (Text::from_valid(head), Text::from_valid(rest))
}

#[inline]
pub(super) fn skip(text: Text<'_>, count: usize) -> Text<'_> {
    split_after(text, count).1
}

/// The number of characters.
#[inline]
pub fn length(text: Text<'_>) -> i32 {
    count_characters(text) as i32
}

/// The number of elements in an array, or of characters in any other value.
#[inline]
pub fn length_of_json(value: Json<'_>, cx: &Context) -> i32 {
    super::array::length(value, cx).unwrap_or_else(|_| length(to_text(value, cx)))
}

/// The number of characters before any spaces at the end.
pub fn trimmed_length(text: Text<'_>) -> i32 {
    length(rtrim_characters(text, Text::new(" ")))
}

/// The number of bytes.
#[inline]
pub fn octet_length(text: Text<'_>) -> i32 {
    text.as_bytes().len() as i32
}

/// The number of bits.
pub fn bit_length(text: Text<'_>) -> i32 {
    octet_length(text).saturating_mul(8)
}

/// Whether the text begins with `start`.
#[inline]
pub fn starts_with(text: Text<'_>, start: Text<'_>) -> bool {
    text.as_bytes().starts_with(start.as_bytes())
}

/// Whether the text ends with `end`.
#[inline]
pub fn ends_with(text: Text<'_>, end: Text<'_>) -> bool {
    text.as_bytes().ends_with(end.as_bytes())
}

/// Where `part` first is, from 0, or -1.
#[inline]
pub fn index_of(text: Text<'_>, part: Text<'_>) -> i32 {
    let found = memmem::find(text.as_bytes(), part.as_bytes());
    found.map_or(-1, |at| length(Text::from_valid(&text.as_bytes()[..at])))
}

/// Where `part` first is, or 0.
#[inline]
pub fn strpos(text: Text<'_>, part: Text<'_>) -> i32 {
    index_of(text, part) + 1
}

/// [`strpos`], with the part first.
#[inline]
pub fn position(part: Text<'_>, text: Text<'_>) -> i32 {
    strpos(text, part)
}

/// Where `part` first is at or after `start`, or 0.
pub fn position_from(part: Text<'_>, text: Text<'_>, start: i64) -> i32 {
    let (before, rest) = split_after(text, clamped(start.saturating_sub(1)));
    match strpos(rest, part) {
        0 => 0,
        found => length(before) + found,
    }
}

/// The first `count` characters, or all but the last if it is negative.
#[inline]
pub fn left(text: Text<'_>, count: i64) -> Text<'_> {
    split_after(text, offset(text, count)).0
}

/// The last `count` characters, or all but the first if it is negative.
#[inline]
pub fn right(text: Text<'_>, count: i64) -> Text<'_> {
    if count == 0 { Text::default() } else { from_offset(text, count.saturating_neg()) }
}

/// How many characters lie before an index that counts from 0, or from the end if negative.
#[inline]
fn offset(text: Text<'_>, index: i64) -> usize {
    clamped(if index < 0 { count_characters(text) as i64 + index } else { index })
}

/// The text from `start` on.
#[inline]
pub fn from(text: Text<'_>, start: i64) -> Text<'_> {
    skip(text, clamped(start.saturating_sub(1)))
}

/// The characters at the `count` positions from `start`.
#[inline]
pub fn from_for(text: Text<'_>, start: i64, count: i64) -> Result<Text<'_>, Fault> {
    if count < 0 {
        return Err(Fault("the length is negative"));
    }
    let before = start.saturating_sub(1);
    Ok(between_offsets(text, before, before.saturating_add(count)))
}

/// The text from an index that counts from 0, or from the end if negative.
#[inline]
pub fn from_offset(text: Text<'_>, index: i64) -> Text<'_> {
    skip(text, offset(text, index))
}

/// The first `count` characters of [`from_offset`].
pub fn from_offset_for(text: Text<'_>, index: i64, count: i64) -> Result<Text<'_>, Fault> {
    from_for(from_offset(text, index), 1, count)
}

/// The characters from `start` up to, but not including, `end`. Both count from 0.
#[inline]
pub fn between_offsets(text: Text<'_>, start: i64, end: i64) -> Text<'_> {
    skip(split_after(text, clamped(end)).0, clamped(start))
}

/// The part between separators with this number, from the end if negative, or empty text.
pub fn split_part<'a>(text: Text<'a>, separator: Text<'_>, number: i64) -> Result<Text<'a>, Fault> {
    if number == 0 {
        return Err(Fault("parts are numbered from 1"));
    }
    Ok(split_value(text, separator, number - i64::from(number > 0)).unwrap_or_default())
}

/// The part between separators at this index: from 0, or from the end if negative.
pub fn split_value<'a>(text: Text<'a>, separator: Text<'_>, index: i64) -> Option<Text<'a>> {
    super::array::at_index(|| parts(text, separator), index)
}

/// The text without white space at either end.
pub fn trim(text: Text<'_>) -> Text<'_> {
    Text::new(text.as_str().trim())
}

/// The text without white space at its start.
pub fn ltrim(text: Text<'_>) -> Text<'_> {
    Text::new(text.as_str().trim_start())
}

/// The text without white space at its end.
pub fn rtrim(text: Text<'_>) -> Text<'_> {
    Text::new(text.as_str().trim_end())
}

/// The text without any of these characters at either end.
pub fn trim_characters<'a>(text: Text<'a>, unwanted: Text<'_>) -> Text<'a> {
    ltrim_characters(rtrim_characters(text, unwanted), unwanted)
}

/// The text without any of these characters at its start.
pub fn ltrim_characters<'a>(text: Text<'a>, unwanted: Text<'_>) -> Text<'a> {
    Text::new(text.as_str().trim_start_matches(is_in(unwanted)))
}

/// The text without any of these characters at its end.
pub fn rtrim_characters<'a>(text: Text<'a>, unwanted: Text<'_>) -> Text<'a> {
    Text::new(text.as_str().trim_end_matches(is_in(unwanted)))
}

fn is_in(characters: Text<'_>) -> impl Fn(char) -> bool {
    let characters = characters.as_str();
    move |character| characters.contains(character)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, printed, shown, text};
    use super::*;

    const WORD: Text = Text::new("héllo");

    #[test]
    fn lengths_and_positions_count_characters() {
        let cx = &Context::default();
        assert_eq!(
            [length(WORD), octet_length(WORD), bit_length(WORD), trimmed_length(text(" a  "))],
            [5, 6, 48, 2]
        );
        assert_eq!(["[1, null]", "1.50"].map(|value| length_of_json(json(value, cx), cx)), [2, 4]);
        assert_eq!(["l", "", "z"].map(|part| strpos(WORD, text(part))), [3, 1, 0]);
        assert_eq!([-5, 4, 5].map(|start| position_from(text("l"), WORD, start)), [3, 4, 0]);
        assert!(starts_with(WORD, text("hé")) && !ends_with(WORD, text("hé")));
    }

    #[test]
    fn ends_take_any_count() {
        let counts = [2, 0, -2, i64::MAX, i64::MIN];
        assert_eq!(counts.map(|count| printed(left(WORD, count))), ["hé", "", "hél", "héllo", ""]);
        assert_eq!(counts.map(|count| printed(right(WORD, count))), ["lo", "", "llo", "héllo", ""]);
    }

    #[test]
    fn substrings_are_clipped() {
        let cut = [(2, 3), (0, 2), (-5, 2), (4, i64::MAX), (1, -1)]
            .map(|(start, count)| shown(from_for(WORD, start, count)));
        assert_eq!(cut, ["éll", "h", "", "lo", "the length is negative"]);
        assert_eq!(
            [from(WORD, i64::MIN), from(WORD, 5), between_offsets(WORD, 1, 3)].map(printed),
            ["héllo", "o", "él"]
        );
        assert_eq!(shown(from_offset_for(WORD, -4, 2)), "él");
    }

    #[test]
    fn parts_are_counted_from_either_end() {
        let (topic, slash) = (text("/plant/7"), text("/"));
        assert_eq!(
            [2, -1, 4, 0].map(|number| shown(split_part(topic, slash, number))),
            ["plant", "7", "", "parts are numbered from 1"]
        );
        assert_eq!(
            [0, -2, 3, -4].map(|index| printed(split_value(topic, slash, index))),
            ["", "plant", "NULL", "NULL"]
        );
    }

    #[test]
    fn trimming_takes_a_set_of_characters() {
        assert_eq!(
            [trim, ltrim, rtrim].map(|trim| printed(trim(text(" a\n")))),
            ["a", "a\n", " a"]
        );
        assert_eq!(printed(trim_characters(text("ébxbyé"), text("bé"))), "xby");
    }
}
