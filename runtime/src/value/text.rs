//! Text that borrows from the input, a stored row or the arena.

use std::cmp::Ordering;
use std::fmt;

use super::{Stored, Value};
use crate::Context;
use crate::row::{Bytes, Packer, take_slice, write_slice};

/// UTF-8 text.
///
/// It holds bytes and not a `str` because the decoder has validated them already, and most text
/// is only compared, hashed and copied.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    /// Wraps a string.
    #[inline]
    pub const fn new(text: &'a str) -> Self {
        Self(text.as_bytes())
    }

    /// Wraps bytes that are known to be UTF-8.
    #[inline]
    pub(crate) fn from_valid(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The text's bytes.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The text as a string.
    pub fn as_str(self) -> &'a str {
        str::from_utf8(self.0).expect("text is validated where it enters")
    }
}

impl AsRef<[u8]> for Text<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<'a> Value<'a> for Text<'a> {
    #[inline]
    fn compare(self, other: Self) -> Ordering {
        self.cmp(&other)
    }

    #[inline]
    fn equals(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        write_slice(self.0, row)
    }

    #[inline]
    fn read(row: &mut &'a [u8]) -> Self {
        Self(take_slice(row))
    }

    #[inline]
    fn write_key(self, key: &mut Vec<u8>) {
        // UTF-8 never uses 0xFF, so adding one frees zero to end the text.
        key.extend(self.0.iter().map(|byte| byte + 1));
        key.push(0);
    }

    #[inline]
    fn identity(self) -> Option<&'a [u8]> {
        Some(self.0)
    }
}

/// The stored form of [`Text`].
#[derive(Clone, Debug)]
pub struct OwnedText(Bytes);

impl Stored for OwnedText {
    type Value<'a> = Text<'a>;

    #[inline]
    fn store(value: Text<'_>) -> Self {
        Self(Bytes::from(value.0))
    }

    #[inline]
    fn view(&self) -> Text<'_> {
        Text(&self.0)
    }

    #[inline]
    fn load<'a>(&self, cx: &'a Context) -> Text<'a> {
        Text(cx.keep(&self.0))
    }

    #[inline]
    fn compare_to(&self, other: Text<'_>) -> Ordering {
        self.view().cmp(&other)
    }
}
