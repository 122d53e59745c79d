//! `LIKE`: `%` stands for any text and `_` for one character.
//!
//! The pieces of a pattern between its `%`s are matched from left to right, each at its earliest
//! place, so a piece once matched is never tried again.

use memchr::memmem;

use super::computed::{self, push_char};
use super::substring::starts_character;
use super::text::lower;
use crate::value::Text;
use crate::{Context, Fault};

/// Whether the whole text matches. A backslash makes the next character stand for itself.
#[inline]
pub fn like(text: Text<'_>, pattern: Text<'_>) -> bool {
    matches(text.as_bytes(), pattern.as_bytes()).is_some()
}

/// [`like`] in any letter case.
pub fn ilike(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(like(lower(text, cx)?, lower(pattern, cx)?))
}

/// [`like`] with another escape character, or none.
pub fn like_escape(
    text: Text<'_>,
    pattern: Text<'_>,
    escape: Text<'_>,
    cx: &Context,
) -> Result<bool, Fault> {
    Ok(like(text, with_backslashes(pattern, escape, cx)?))
}

/// [`ilike`] with another escape character, or none.
pub fn ilike_escape(
    text: Text<'_>,
    pattern: Text<'_>,
    escape: Text<'_>,
    cx: &Context,
) -> Result<bool, Fault> {
    ilike(text, with_backslashes(pattern, escape, cx)?, cx)
}

fn with_backslashes<'a>(
    pattern: Text<'_>,
    escape: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let mut escapes = escape.as_str().chars();
    let (escape, None) = (escapes.next(), escapes.next()) else {
        return Err(Fault("an escape is one character"));
    };
    computed::text(cx, |out| {
        let mut characters = pattern.as_str().chars();
        while let Some(character) = characters.next() {
            let is_escape = Some(character) == escape;
            if is_escape || character == '\\' {
                out.push(b'\\');
            }
            let escaped = if is_escape { characters.next() } else { None };
            push_char(out, escaped.unwrap_or(character))?;
        }
        Ok(())
    })
}

#[inline]
fn matches(text: &[u8], pattern: &[u8]) -> Option<()> {
    let (mut piece, mut later) = Piece::first(pattern);
    let mut text = piece.strip_from(text)?;
    while let Some(pattern) = later {
        (piece, later) = Piece::first(pattern);
        text = if later.is_some() {
            piece.skip_past(text)?
        } else {
            piece.strip_from(piece.ending(text)?)?
        };
    }
    text.is_empty().then_some(())
}

/// A part of a pattern with no `%` wildcard.
#[derive(Clone, Copy)]
struct Piece<'a> {
    pattern: &'a [u8],
    /// How many characters it matches.
    width: usize,
    is_literal: bool,
}

impl<'a> Piece<'a> {
    /// The piece that a pattern starts with, and what follows its `%` if it has one.
    #[inline]
    fn first(pattern: &'a [u8]) -> (Self, Option<&'a [u8]>) {
        let (mut end, mut width, mut is_literal) = (0, 0, true);
        while let Some(&byte) = pattern.get(end).filter(|byte| **byte != b'%') {
            is_literal &= byte != b'_' && byte != b'\\';
            width += usize::from(starts_character(byte));
            end += if byte == b'\\' && end + 1 < pattern.len() { 2 } else { 1 };
        }
        (Self { pattern: &pattern[..end], width, is_literal }, pattern.get(end + 1..))
    }

    /// The text after a match at its start.
    #[inline]
    fn strip_from(self, mut text: &[u8]) -> Option<&[u8]> {
        let mut pattern = self.pattern;
        loop {
            (text, pattern) = match pattern {
                [] => return Some(text),
                [b'_', rest @ ..] => (after_character(text)?, rest),
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                    (text.strip_prefix(&[*byte])?, rest)
                }
            };
        }
    }

    /// The text after the first match.
    fn skip_past(self, text: &[u8]) -> Option<&[u8]> {
        if self.is_literal {
            return Some(&text[memmem::find(text, self.pattern)? + self.pattern.len()..]);
        }
        std::iter::successors(Some(text), |text| after_character(text))
            .find_map(|text| self.strip_from(text))
    }

    /// As much of the end of the text as this piece would match.
    #[inline]
    fn ending(self, text: &[u8]) -> Option<&[u8]> {
        let mut starts = (0..=text.len())
            .rev()
            .filter(|at| text.get(*at).is_none_or(|byte| starts_character(*byte)));
        Some(&text[starts.nth(self.width)?..])
    }
}

fn after_character(text: &[u8]) -> Option<&[u8]> {
    let rest = text.get(1..)?;
    Some(&rest[rest.iter().take_while(|byte| !starts_character(**byte)).count()..])
}

#[cfg(test)]
mod tests {
    use super::super::testing::text;
    use super::*;

    fn by_definition(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|at| by_definition(&text[at..], rest)),
            ['_', rest @ ..] => !text.is_empty() && by_definition(&text[1..], rest),
            ['\\', literal, rest @ ..] | [literal, rest @ ..] => {
                text.first() == Some(literal) && by_definition(&text[1..], rest)
            }
        }
    }

    #[test]
    fn agrees_with_the_definition() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = |letters: [char; 7]| -> Vec<char> {
            (0..random.usize(..7)).map(|_| letters[random.usize(..7)]).collect()
        };
        for _ in 0..20_000 {
            let subject = word(['a', 'a', 'é', 'é', '%', '_', '\\']);
            let pattern = word(['a', 'é', '%', '%', '%', '_', '\\']);
            let matched =
                like(text(&String::from_iter(&subject)), text(&String::from_iter(&pattern)));
            assert_eq!(matched, by_definition(&subject, &pattern), "{subject:?} {pattern:?}");
        }
    }

    #[test]
    fn many_wildcards_do_not_backtrack() {
        assert!(!like(text(&"a".repeat(100_000)), text(&("%a_".repeat(10_000) + "%b"))));
    }

    #[test]
    fn the_escape_can_be_changed() {
        let cx = &Context::default();
        assert_eq!(like_escape(text(r"5%\"), text(r"_!%\"), text("!"), cx), Ok(true));
        assert_eq!(like_escape(text(r"\x"), text(r"\%"), text(""), cx), Ok(true));
        assert_eq!(ilike_escape(text("ÉE%"), text("éEe%"), text("e"), cx), Ok(true));
        assert!(like_escape(text(""), text(""), text("!!"), cx).is_err());
    }
}
