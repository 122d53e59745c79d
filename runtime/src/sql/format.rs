//! Values as text for people and for other programs.

use super::computed::{self, push, push_char};
use super::rounding;
use crate::value::{Datum, Text};
use crate::{Context, Fault};

/// A template in which `%s` is the next value, `%I` that as a name, and `%L` that as a literal.
pub fn template<'a>(
    template: Option<Text<'_>>,
    values: &[Datum<'_>],
    cx: &'a Context,
) -> Result<Option<Text<'a>>, Fault> {
    let Some(template) = template else { return Ok(None) };
    let (mut characters, mut values) = (template.as_str().chars(), values.iter());
    let text = computed::text(cx, |out| {
        while let Some(character) = characters.next() {
            let mark = if character == '%' { characters.next() } else { Some('%') };
            if mark == Some('%') {
                push_char(out, character)?;
                continue;
            }
            let value = *values.next().ok_or(Fault("the template needs more values"))?;
            let text = cx.text(|out| value.write_text(out, cx.zone()));
            match (mark, value) {
                (Some('s'), _) => push(out, text)?,
                (Some('I'), Datum::Null) => return Err(Fault("a name cannot be null")),
                (Some('I'), _) => push(out, quote_name(text, cx)?)?,
                (Some('L'), Datum::Null) => push(out, "NULL")?,
                (Some('L'), _) => push(out, quote_literal(text, cx)?)?,
                _ => return Err(Fault("a template has only %s, %I, %L and %%")),
            }
        }
        Ok(())
    });
    text.map(Some)
}

/// The text as a name in SQL.
pub fn quote_name<'a>(name: Text<'a>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    match name.as_bytes() {
        [b'a'..=b'z' | b'_', rest @ ..] if rest.iter().all(is_plain) => Ok(name),
        _ => computed::text(cx, |out| {
            push(out, format!("\"{}\"", name.as_str().replace('"', "\"\"")))
        }),
    }
}

/// The text as a string in SQL.
pub fn quote_literal<'a>(text: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    let prefix = if text.as_bytes().contains(&b'\\') { "E" } else { "" };
    let escaped = text.as_str().replace('\\', r"\\").replace('\'', "''");
    computed::text(cx, |out| push(out, format!("{prefix}'{escaped}'")))
}

/// A number with exactly this many decimal places.
pub fn fixed(number: f64, places: i64, cx: &Context) -> Result<Text<'_>, Fault> {
    let digits = u8::try_from(places).map_err(|_| Fault("the places are from 0 to 255"))?.into();
    computed::text(cx, |out| push(out, format!("{:.digits$}", rounding::round_to(number, places))))
}

/// A number with as many decimal places as a pattern such as `0.00` has.
pub fn like_pattern<'a>(
    number: f64,
    pattern: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    fixed(number, pattern.as_str().split_once('.').map_or(0, |(_, zeros)| zeros.len() as i64), cx)
}

/// An integer in one base, in another. A negative one is written as its 64 bits, unless `to` is negative.
pub fn rebase<'a>(
    digits: Text<'_>,
    from: i64,
    to: i64,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let [Ok(from @ 2..=36), Ok(base @ 2..=36)] =
        [from, to].map(|base| u32::try_from(base.unsigned_abs()))
    else {
        return Err(Fault("a base is from 2 to 36"));
    };
    let int = i128::from_str_radix(digits.as_str().trim(), from).ok();
    let int = int.filter(|int| (i64::MIN.into()..=u64::MAX.into()).contains(int));
    let bits = int.ok_or(Fault("not a 64-bit integer in this base"))? as u64;
    let is_negative = to < 0 && bits.cast_signed() < 0;
    let size = if is_negative { bits.wrapping_neg() } else { bits };
    let places = std::iter::successors(Some(size), |rest| {
        Some(rest / u64::from(base)).filter(|rest| *rest > 0)
    });
    let digits = places.filter_map(|rest| char::from_digit((rest % u64::from(base)) as u32, base));
    let backwards: String = digits.chain(is_negative.then_some('-')).collect();
    computed::characters(cx, backwards.to_ascii_uppercase().chars().rev())
}

/// A random UUID.
pub fn uuid(cx: &Context) -> Text<'_> {
    const VERSION_AND_VARIANT: u128 = 0x4000_8000 << 48;
    let digits =
        format!("{:032x}", fastrand::u128(..) & !(0xf000_c000 << 48) | VERSION_AND_VARIANT);
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]);
    cx.text(|out| out.extend_from_slice(groups.join("-").as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{shown, text};
    use super::*;

    #[test]
    fn a_template_quotes_what_it_is_told_to() {
        let cx = &Context::default();
        let values = [Datum::Int(1), text("A\"").into(), text("it's").into(), Datum::Null];
        let filled = |written| shown(template(Some(text(written)), &values, cx));
        assert_eq!(filled("%s%% %I %L %L"), "1% \"A\"\"\" 'it''s' NULL");
        assert_eq!(filled("%d"), "a template has only %s, %I, %L and %%");
    }

    #[test]
    fn numbers_are_written_in_any_base_and_to_any_places() {
        let cx = &Context::default();
        assert_eq!(shown(like_pattern(2.5, text("0"), cx)), "3");
        assert_eq!(shown(fixed(1.0, 2, cx)), "1.00");
        let rebased = [("a", 16, 2), ("-17", 10, -18), ("-1", 10, 16), ("0", 2, 36)]
            .map(|(digits, from, to)| shown(rebase(text(digits), from, to, cx)));
        assert_eq!(rebased, ["1010", "-H", "FFFFFFFFFFFFFFFF", "0"]);
        assert_eq!(uuid(cx).as_bytes()[13..15], *b"-4");
    }
}
