//! Regular expressions.

use regex_lite::{Captures, Regex};

use super::computed::{self, push, push_char};
use super::substring::{self, clamped, split_after};
use crate::value::{Json, Text};
use crate::{Context, Fault};

const NO_FLAGS: Text = Text::new("");

/// Calls `apply` with the compiled pattern. Of the flags `i` and `c`, the last sets the letter case.
fn with_regex<T>(
    pattern: Text<'_>,
    flags: Text<'_>,
    cx: &Context,
    apply: impl FnOnce(&Regex) -> Result<T, Fault>,
) -> Result<T, Fault> {
    if !flags.as_bytes().iter().all(|flag| b"cgi".contains(flag)) {
        return Err(Fault("the flags are c, g and i"));
    }
    let pattern = match flags.as_bytes().iter().rfind(|flag| **flag != b'g') {
        Some(b'i') => super::text::append(Text::new("(?i)"), pattern, cx)?,
        _ => pattern,
    };
    cx.with_regex(pattern.as_str(), apply)?
}

/// Whether the pattern matches anywhere.
pub fn matches(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    matches_with(text, pattern, NO_FLAGS, cx)
}

/// Whether the pattern matches anywhere, in any letter case.
pub fn matches_any_case(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    matches_with(text, pattern, Text::new("i"), cx)
}

/// The opposite of [`matches()`].
pub fn misses(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(!matches(text, pattern, cx)?)
}

/// The opposite of [`matches_any_case`].
pub fn misses_any_case(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(!matches_any_case(text, pattern, cx)?)
}

/// [`matches()`] with flags.
pub fn matches_with(
    text: Text<'_>,
    pattern: Text<'_>,
    flags: Text<'_>,
    cx: &Context,
) -> Result<bool, Fault> {
    with_regex(pattern, flags, cx, |regex| Ok(regex.is_match(text.as_str())))
}

/// Where the first match in any letter case is, from 1, or 0.
pub fn position_any_case(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<i32, Fault> {
    let text = text.as_str();
    with_regex(pattern, Text::new("i"), cx, |regex| {
        Ok(regex
            .find(text)
            .map_or(0, |found| substring::length(Text::new(&text[..found.start()])) + 1))
    })
}

/// The first match.
pub fn first<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    cx: &Context,
) -> Result<Option<Text<'a>>, Fault> {
    cx.with_regex(pattern.as_str(), |regex| Some(Text::new(regex.find(text.as_str())?.as_str())))
}

/// The array of the first match's groups, or of the whole match if the pattern has none.
pub fn groups<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    groups_with(text, pattern, NO_FLAGS, cx)
}

/// [`groups`] with flags.
pub fn groups_with<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    flags: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    with_regex(pattern, flags, cx, |regex| {
        regex.captures(text.as_str()).map(|found| array_of_groups(&found, cx)).transpose()
    })
}

fn array_of_groups<'a>(found: &Captures<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let groups = found.iter().skip(usize::from(found.len() > 1));
    computed::array(cx, groups.map(|group| Some(Text::new(group?.as_str()))))
}

/// An array with the [`groups`] of the first match or, with the flag `g`, of each.
pub fn each_groups<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    flags: Text<'_>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    let limit = if flags.as_bytes().contains(&b'g') { usize::MAX } else { 1 };
    with_regex(pattern, flags, cx, |regex| {
        let matches = regex.captures_iter(text.as_str()).take(limit);
        let arrays = matches.map(|found| array_of_groups(&found, cx));
        computed::array(cx, arrays.collect::<Result<Vec<_>, _>>()?)
    })
}

/// `substring(text FROM pattern)`: the first of the [`groups`].
pub fn first_group<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Text<'a>>, Fault> {
    Ok(groups(text, pattern, cx)?.and_then(|groups| super::json::element_text(groups, 0, cx)))
}

/// Where a pattern such as `%[0-9]_x%` first fits, from 1, or 0.
pub fn patindex(pattern: Text<'_>, text: Text<'_>, cx: &Context) -> Result<i32, Fault> {
    let written = pattern.as_str();
    let mut regex = String::from(if written.starts_with('%') { "(?s)" } else { "(?s)^" });
    let mut in_class = false;
    for character in written.trim_start_matches('%').chars() {
        in_class = if character == ']' { false } else { in_class || character == '[' };
        match character {
            '[' | ']' => regex.push(character),
            '^' | '-' if in_class => regex.push(character),
            '%' if !in_class => regex.push_str(".*"),
            '_' if !in_class => regex.push('.'),
            _ => regex.push_str(&regex_lite::escape(character.encode_utf8(&mut [0; 4]))),
        }
    }
    regex.push('$');
    position_any_case(text, Text::new(&regex), cx)
}

/// The number of matches.
pub fn count(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<i32, Fault> {
    count_from(text, pattern, 1, cx)
}

/// The number of matches from the position `start`.
pub fn count_from(
    text: Text<'_>,
    pattern: Text<'_>,
    start: i64,
    cx: &Context,
) -> Result<i32, Fault> {
    count_from_with(text, pattern, start, NO_FLAGS, cx)
}

/// [`count_from`] with flags.
pub fn count_from_with(
    text: Text<'_>,
    pattern: Text<'_>,
    start: i64,
    flags: Text<'_>,
    cx: &Context,
) -> Result<i32, Fault> {
    let text = substring::from(text, start).as_str();
    with_regex(pattern, flags, cx, |regex| Ok(regex.find_iter(text).count() as i32))
}

/// The array of the parts between matches.
pub fn split<'a>(text: Text<'_>, pattern: Text<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let text = text.as_str();
    with_regex(pattern, NO_FLAGS, cx, |regex| {
        let separators = regex.find_iter(text).map(|found| found.range());
        // As in Postgres, an empty match at either end separates nothing.
        let separators = separators.filter(|found| found.end > 0 && found.start < text.len());
        let parts = separators.chain(std::iter::once(text.len()..text.len())).scan(
            0,
            |start, separator| {
                Some(Text::new(&text[std::mem::replace(start, separator.end)..separator.start]))
            },
        );
        computed::array(cx, parts)
    })
}

/// The text with its first match replaced. In `new`, `\1` is a group and `\&` the whole match.
pub fn replace<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    new: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    replace_from(text, pattern, new, 1, cx)
}

/// [`replace`] with flags: `g` replaces every match.
pub fn replace_with<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    new: Text<'_>,
    flags: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    replace_nth_with(text, pattern, new, 1, (!flags.as_bytes().contains(&b'g')).into(), flags, cx)
}

/// [`replace`] from the position `start`.
pub fn replace_from<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    new: Text<'_>,
    start: i64,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    replace_nth(text, pattern, new, start, 1, cx)
}

/// Replaces the `nth` match from the position `start`, or every one if `nth` is 0.
pub fn replace_nth<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    new: Text<'_>,
    start: i64,
    nth: i64,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    replace_nth_with(text, pattern, new, start, nth, NO_FLAGS, cx)
}

/// [`replace_nth`] with flags.
pub fn replace_nth_with<'a>(
    text: Text<'a>,
    pattern: Text<'_>,
    new: Text<'_>,
    start: i64,
    nth: i64,
    flags: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    if start < 1 || nth < 0 {
        return Err(Fault("positions start at 1"));
    }
    let (before, rest) = split_after(text, clamped(start - 1));
    let limit = if nth == 0 { usize::MAX } else { 1 };
    with_regex(pattern, flags, cx, |regex| {
        let chosen = regex.captures_iter(rest.as_str()).skip(clamped(nth - 1)).take(limit);
        super::text::append(before, substitute(rest, chosen, new, '\\', cx)?, cx)
    })
}

/// The text with every match replaced. In `new`, `$1` is a group.
pub fn replace_all<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    new: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    with_regex(pattern, NO_FLAGS, cx, |regex| {
        substitute(text, regex.captures_iter(text.as_str()), new, '$', cx)
    })
}

fn substitute<'a, 'b>(
    text: Text<'_>,
    matches: impl Iterator<Item = Captures<'b>>,
    new: Text<'_>,
    group_mark: char,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    computed::text(cx, |out| {
        let mut copied = 0;
        for groups in matches {
            let whole = groups.get(0).expect("group 0 is the match");
            push(out, &text.as_bytes()[copied..whole.start()])?;
            expand(new, group_mark, &groups, out)?;
            copied = whole.end();
        }
        push(out, &text.as_bytes()[copied..])
    })
}

fn expand(
    new: Text<'_>,
    mark: char,
    groups: &Captures<'_>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    let mut characters = new.as_str().chars().peekable();
    while let Some(character) = characters.next() {
        let marked = characters.next_if(|next| {
            character == mark && (matches!(next, '0'..='9' | '&') || *next == mark)
        });
        match marked.filter(|marked| *marked != mark) {
            Some(group) => {
                let group = groups.get(group.to_digit(10).unwrap_or(0) as usize);
                push(out, group.map_or("", |group| group.as_str()))?;
            }
            None => push_char(out, character)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{shown, text};
    use super::*;

    const LINE: Text = Text::new("é Pump-12, pump-7");

    #[test]
    fn the_last_case_flag_wins() {
        let cx = &Context::default();
        let results = ["", "i", "ic", "x"]
            .map(|flags| shown(matches_with(LINE, text("PUMP"), text(flags), cx)));
        assert_eq!(results, ["f", "t", "f", "the flags are c, g and i"]);
        assert_eq!(shown(misses(LINE, text("("), cx)), "not a valid regular expression");
    }

    #[test]
    fn matches_are_found_and_counted() {
        let cx = &Context::default();
        assert_eq!(
            [r"\d+", "z"].map(|pattern| shown(first(LINE, text(pattern), cx))),
            ["12", "NULL"]
        );
        assert_eq!(
            [r"(\w+)-(x)?", r"\d", "z"].map(|pattern| shown(groups(LINE, text(pattern), cx))),
            [r#"["Pump",null]"#, r#"["1"]"#, "NULL"]
        );
        assert_eq!(
            [
                count(LINE, text("ump"), cx),
                count_from(LINE, text("ump"), 5, cx),
                position_any_case(LINE, text("pump"), cx)
            ],
            [Ok(2), Ok(1), Ok(3)]
        );
    }

    #[test]
    fn replacements_name_groups() {
        let (cx, pattern) = (&Context::default(), text(r"(ump)-(\d+)"));
        assert_eq!(shown(replace(LINE, pattern, text(r"\2\\\&\x"), cx)), r"é P12\ump-12\x, pump-7");
        assert_eq!(shown(replace_with(LINE, pattern, text(""), text("g"), cx)), "é P, p");
        assert_eq!(shown(replace_nth(LINE, pattern, text("!"), 2, 2, cx)), "é Pump-12, p!");
        assert_eq!(shown(replace_all(LINE, pattern, text("$2$$"), cx)), "é P12$, p7$");
    }

    #[test]
    fn splitting_ignores_empty_matches_at_the_ends() {
        let cx = &Context::default();
        assert_eq!(shown(split(text("aé b"), text(r"\s*"), cx)), r#"["a","é","b"]"#);
        assert_eq!(shown(split(text(",a,"), text(","), cx)), r#"["","a",""]"#);
        assert_eq!(shown(split(text(""), text(","), cx)), r#"[""]"#);
    }

    #[test]
    fn patindex_finds_where_a_like_pattern_starts() {
        let (cx, tag) = (&Context::default(), Text::new("pump.12"));
        let found =
            ["%[0-9]%", "%._2", "pump", "p%"].map(|like| patindex(Text::new(like), tag, cx));
        assert_eq!(found, [Ok(6), Ok(5), Ok(0), Ok(1)]);
    }
}
