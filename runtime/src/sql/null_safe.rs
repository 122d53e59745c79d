//! Functions that, in some dialects, give an answer for null.

use super::{regexp, substring};
use crate::value::{Json, Text};
use crate::{Context, Fault};

/// The number of characters, which is 0 for null.
#[inline]
pub fn text_length(text: Option<Text<'_>>) -> i32 {
    text.map_or(0, substring::length)
}

/// The number of elements or characters, which is 0 for null.
#[inline]
pub fn length(value: Option<Json<'_>>, cx: &Context) -> i32 {
    value.map_or(0, |value| substring::length_of_json(value, cx))
}

/// [`substring::starts_with`], or false.
#[inline]
pub fn starts_with(text: Option<Text<'_>>, start: Option<Text<'_>>) -> bool {
    text.zip(start).is_some_and(|(text, start)| substring::starts_with(text, start))
}

/// [`substring::ends_with`], or false.
#[inline]
pub fn ends_with(text: Option<Text<'_>>, end: Option<Text<'_>>) -> bool {
    text.zip(end).is_some_and(|(text, end)| substring::ends_with(text, end))
}

/// [`substring::index_of`], or -1.
#[inline]
pub fn index_of(text: Option<Text<'_>>, part: Option<Text<'_>>) -> i32 {
    text.zip(part).map_or(-1, |(text, part)| substring::index_of(text, part))
}

/// [`regexp::matches`], or false.
pub fn matches(
    text: Option<Text<'_>>,
    pattern: Option<Text<'_>>,
    cx: &Context,
) -> Result<bool, Fault> {
    text.zip(pattern).map_or(Ok(false), |(text, pattern)| regexp::matches(text, pattern, cx))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn null_is_empty_and_matches_nothing() {
        let (cx, word) = (&Context::default(), Some(Text::new("pump")));
        for (text, found) in [(word, true), (None, false)] {
            assert_eq!(
                [starts_with(text, word), ends_with(text, word), index_of(text, word) == 0],
                [found; 3]
            );
            assert_eq!(matches(text, word, cx), Ok(found));
            assert_eq!(
                [text_length(text), length(text.map(Json::Text), cx)],
                [4 * i32::from(found); 2]
            );
        }
    }
}
