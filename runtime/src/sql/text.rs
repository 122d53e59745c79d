//! Functions that make new text.

use foldhash::HashMap;
use memchr::memmem;

use super::cast::to_text;
use super::computed::{self, push, push_char};
use super::substring::{clamped, count_characters, left, skip};
use crate::value::{Datum, Json, Text};
use crate::{Context, Fault};

/// The text in upper case.
pub fn upper<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    change_case(text, u8::to_ascii_uppercase, char::to_uppercase, cx)
}

/// The text in lower case.
pub fn lower<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    change_case(text, u8::to_ascii_lowercase, char::to_lowercase, cx)
}

fn change_case<'a, Changed: Iterator<Item = char>>(
    text: Text<'_>,
    ascii: impl Fn(&u8) -> u8,
    unicode: impl Fn(char) -> Changed,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    if text.as_bytes().is_ascii() {
        Ok(cx.text(|out| out.extend(text.as_bytes().iter().map(ascii))))
    } else {
        computed::characters(cx, text.as_str().chars().flat_map(unicode))
    }
}

/// Each word with its first letter in upper case and the rest in lower case.
pub fn initcap<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    let words = text.as_str().split_inclusive(|character: char| !character.is_alphanumeric());
    let capitalised = words.flat_map(|word| {
        let first = word.chars().take(1).flat_map(char::to_uppercase);
        first.chain(word.chars().skip(1).flat_map(char::to_lowercase))
    });
    computed::characters(cx, capitalised)
}

/// `left || right`.
pub fn append<'a>(
    left: impl Into<Datum<'a>>,
    right: impl Into<Datum<'a>>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    concat(&[to_text(left, cx).into(), to_text(right, cx).into()], cx)
}

/// The values that are not null, one after another.
pub fn concat<'a>(values: &[Datum<'_>], cx: &'a Context) -> Result<Text<'a>, Fault> {
    join(values.iter().copied(), Text::default(), cx)
}

/// The values that are not null, with a separator between them.
pub fn concat_ws<'a>(
    separator: Option<Text<'_>>,
    values: &[Datum<'_>],
    cx: &'a Context,
) -> Result<Option<Text<'a>>, Fault> {
    separator.map(|separator| join(values.iter().copied(), separator, cx)).transpose()
}

pub(super) fn join<'a, 'b>(
    values: impl Iterator<Item = Datum<'b>>,
    separator: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    computed::text(cx, |out| {
        for (index, value) in values.filter(|value| !matches!(value, Datum::Null)).enumerate() {
            push(out, if index == 0 { &[] } else { separator.as_bytes() })?;
            value.write_text(out, cx.zone());
        }
        Ok(())
    })
}

/// The text with every `old` changed to `new`.
pub fn replace<'a>(
    text: Text<'a>,
    old: Text<'_>,
    new: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    if memmem::find(text.as_bytes(), old.as_bytes()).is_none() {
        return Ok(text);
    }
    join(parts(text, old).map(Datum::Text), new, cx)
}

/// The array of the parts between separators. Empty text has none.
pub fn split<'a>(text: Text<'_>, separator: Text<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, parts(text, separator).filter(|_| text != Text::default()))
}

/// The parts between separators. An empty separator is found nowhere.
pub(super) fn parts<'a>(text: Text<'a>, separator: Text<'_>) -> impl Iterator<Item = Text<'a>> {
    let limit = if separator == Text::default() { 1 } else { usize::MAX };
    text.as_str().splitn(limit, separator.as_str()).map(Text::new)
}

/// The text with each character of `from` changed to its match in `to`, or dropped if it has none.
pub fn translate<'a>(
    text: Text<'_>,
    from: Text<'_>,
    to: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let mut changes = HashMap::default();
    let mut replacements = to.as_str().chars();
    for character in from.as_str().chars() {
        changes.entry(character).or_insert(replacements.next());
    }
    let change = |character| changes.get(&character).copied().unwrap_or(Some(character));
    computed::characters(cx, text.as_str().chars().filter_map(change))
}

/// The text with `new` written over it from `start`.
pub fn overlay<'a>(
    text: Text<'a>,
    new: Text<'a>,
    start: i64,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    overlay_for(text, new, start, count_characters(new) as i64, cx)
}

/// The text with `count` characters from `start` changed to `new`.
pub fn overlay_for<'a>(
    text: Text<'a>,
    new: Text<'a>,
    start: i64,
    count: i64,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    if start < 1 {
        return Err(Fault("positions start at 1"));
    }
    let after = skip(text, clamped((start - 1).saturating_add(count)));
    concat(&[left(text, start - 1), new, after].map(Datum::Text), cx)
}

/// [`overlay_for`], with the new text last.
pub fn stuff<'a>(
    text: Text<'a>,
    start: i64,
    count: i64,
    new: Text<'a>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    overlay_for(text, new, start, count, cx)
}

/// The text, `count` times.
pub fn repeat<'a>(text: Text<'_>, count: i64, cx: &'a Context) -> Result<Text<'a>, Fault> {
    let length = text.as_bytes().len().saturating_mul(clamped(count));
    computed::check_length(length)?;
    Ok(cx.text(|out| out.extend(text.as_bytes().iter().cycle().take(length))))
}

/// `count` spaces.
pub fn space(count: i64, cx: &Context) -> Result<Text<'_>, Fault> {
    repeat(Text::new(" "), count, cx)
}

/// The characters from last to first.
pub fn reverse<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    computed::characters(cx, text.as_str().chars().rev())
}

/// The text cut or filled to `width`, with spaces before it.
pub fn lpad<'a>(text: Text<'_>, width: i64, cx: &'a Context) -> Result<Text<'a>, Fault> {
    lpad_with(text, width, Text::new(" "), cx)
}

/// The text cut or filled to `width`, with spaces after it.
pub fn rpad<'a>(text: Text<'_>, width: i64, cx: &'a Context) -> Result<Text<'a>, Fault> {
    rpad_with(text, width, Text::new(" "), cx)
}

/// The text cut or filled to `width`, with `fill` before it.
pub fn lpad_with<'a>(
    text: Text<'_>,
    width: i64,
    fill: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    concat(&[padding(text, width, fill, cx)?, left(text, width.max(0))].map(Datum::Text), cx)
}

/// The text cut or filled to `width`, with `fill` after it.
pub fn rpad_with<'a>(
    text: Text<'_>,
    width: i64,
    fill: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    concat(&[left(text, width.max(0)), padding(text, width, fill, cx)?].map(Datum::Text), cx)
}

fn padding<'a>(
    text: Text<'_>,
    width: i64,
    fill: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let missing = clamped(width).saturating_sub(count_characters(text));
    computed::check_length(missing)?;
    computed::characters(cx, fill.as_str().chars().cycle().take(missing))
}

/// The text with `count` spaces before it.
pub fn spaces_before<'a>(text: Text<'a>, count: i64, cx: &'a Context) -> Result<Text<'a>, Fault> {
    append(space(count, cx)?, text, cx)
}

/// The text with `count` spaces after it.
pub fn spaces_after<'a>(text: Text<'a>, count: i64, cx: &'a Context) -> Result<Text<'a>, Fault> {
    append(text, space(count, cx)?, cx)
}

/// The character with a Unicode code point.
pub fn chr(code: i64, cx: &Context) -> Result<Text<'_>, Fault> {
    let character = code.try_into().ok().and_then(char::from_u32).filter(|_| code != 0);
    computed::text(cx, |out| push_char(out, character.ok_or(Fault("not a character's code"))?))
}

/// The code point of the first character, or 0.
pub fn ascii(text: Text<'_>) -> i32 {
    text.as_str().chars().next().map_or(0, |character| character as i32)
}

/// The bits of an integer in hexadecimal.
pub fn to_hex(bits: impl std::fmt::LowerHex, cx: &Context) -> Text<'_> {
    cx.text(|out| crate::value::append(format_args!("{bits:x}"), out))
}

/// An integer in hexadecimal, with its sign and `0x`.
pub fn dec2hex(int: i64, cx: &Context) -> Text<'_> {
    let sign = if int < 0 { "-" } else { "" };
    cx.text(|out| crate::value::append(format_args!("{sign}{:#x}", int.unsigned_abs()), out))
}

/// Reads a hexadecimal integer, which may have a sign and `0x`.
pub fn hex2dec(text: Text<'_>) -> Result<i64, Fault> {
    let text = text.as_str().trim_ascii();
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |unsigned| (-1, unsigned));
    let digits =
        ["0x", "0X"].iter().find_map(|mark| unsigned.strip_prefix(mark)).unwrap_or(unsigned);
    let size = u64::from_str_radix(digits, 16).map_err(|_| Fault("not a hexadecimal bigint"))?;
    super::cast::narrow(sign * i128::from(size))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{printed, shown, text};
    use super::*;

    #[test]
    fn case_follows_unicode() {
        let cx = &Context::default();
        assert_eq!(
            [upper(text("pump-1"), cx), upper(text("größe"), cx)].map(shown),
            ["PUMP-1", "GRÖSSE"]
        );
        assert_eq!(shown(lower(text("ÉTÉ"), cx)), "été");
        assert_eq!(shown(initcap(text("hi THOMAS-éa 2b"), cx)), "Hi Thomas-Éa 2b");
    }

    #[test]
    fn joining_skips_nulls() {
        let cx = &Context::default();
        let values = [Datum::Null, text("").into(), 1.0.into(), Datum::Null, true.into()];
        assert_eq!(shown(concat(&values, cx)), "1t");
        assert_eq!(shown(concat_ws(Some(text(",")), &values, cx)), ",1,t");
        assert_eq!(concat_ws(None, &values, cx), Ok(None));
        assert_eq!(shown(append(text("is "), true, cx)), "is true");
    }

    #[test]
    fn parts_are_replaced() {
        let cx = &Context::default();
        assert_eq!(shown(replace(text("-a--é"), text("-"), text("+"), cx)), "+a++é");
        assert_eq!(shown(replace(text("ab"), text(""), text("+"), cx)), "ab");
        assert_eq!(shown(translate(text("12345"), text("1413"), text("aé"), cx)), "a2é5");
        assert_eq!(shown(overlay(text("Txxxxas"), text("hom"), 2, cx)), "Thomxas");
        assert_eq!(shown(stuff(text("Txxxxas"), 2, 4, text("hom"), cx)), "Thomas");
        assert_eq!(shown(reverse(text("aé1"), cx)), "1éa");
        assert_eq!(
            ["a,,b", ""].map(|list| shown(split(text(list), text(","), cx))),
            [r#"["a","","b"]"#, "[]"]
        );
    }

    #[test]
    fn padding_fills_or_cuts() {
        let cx = &Context::default();
        assert_eq!(
            [5, 1, -1].map(|width| shown(lpad_with(text("hé"), width, text("xy"), cx))),
            ["xyxhé", "h", ""]
        );
        assert_eq!(
            [rpad(text("a"), 3, cx), rpad_with(text("a"), 3, text(""), cx)].map(shown),
            ["a  ", "a"]
        );
        assert_eq!(
            [spaces_before(text("a"), 2, cx), repeat(text("ab"), -1, cx)].map(shown),
            ["  a", ""]
        );
    }

    #[test]
    fn huge_results_are_refused() {
        let cx = &Context::default();
        let big = space(9 << 20, cx).unwrap();
        for result in [
            repeat(text("ab"), i64::MAX, cx),
            lpad(text(""), i64::MAX, cx),
            append(big, big, cx),
            replace(big, text(" "), big, cx),
        ] {
            assert_eq!(result.err(), Some(Fault("the result is longer than 16 MiB")));
        }
        assert_eq!(shown(repeat(text(""), i64::MAX, cx)), "");
    }

    #[test]
    fn codes_go_both_ways() {
        let cx = &Context::default();
        assert_eq!((chr(233, cx).map(ascii), ascii(text(""))), (Ok(233), 0));
        assert!([0, -1, 0xD800].iter().all(|code| chr(*code, cx).is_err()));
        assert_eq!([to_hex(-1_i32, cx), dec2hex(255, cx)].map(printed), ["ffffffff", "0xff"]);
        assert_eq!([hex2dec(dec2hex(i64::MIN, cx)), hex2dec(text("fF"))], [Ok(i64::MIN), Ok(255)]);
        assert!(hex2dec(text("0x")).is_err());
    }
}
