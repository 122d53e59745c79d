//! Binary strings. They are hexadecimal in text, as in Postgres, and base64 in JSON.

use std::cmp::Ordering;

use data_encoding::{BASE64, HEXLOWER};

use super::{Stored, Value};
use crate::Context;
use crate::row::{Bytes, Packer, take_slice, write_slice};

/// Any bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytea<'a>(pub &'a [u8]);

impl Bytea<'_> {
    /// Appends `\x` and two digits for each byte.
    pub fn write_text(self, out: &mut Vec<u8>) {
        out.extend_from_slice(br"\x");
        out.extend_from_slice(HEXLOWER.encode(self.0).as_bytes());
    }

    pub(super) fn write_base64(self, out: &mut Vec<u8>) {
        out.extend_from_slice(BASE64.encode(self.0).as_bytes());
    }
}

impl AsRef<[u8]> for Bytea<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl<'a> Value<'a> for Bytea<'a> {
    fn compare(self, other: Self) -> Ordering {
        self.cmp(&other)
    }

    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        write_slice(self.0, row)
    }

    fn read(row: &mut &'a [u8]) -> Self {
        Self(take_slice(row))
    }

    fn write_key(self, key: &mut Vec<u8>) {
        // No byte is free to end the value, so each has a mark before it.
        key.extend(self.0.iter().flat_map(|byte| [1, *byte]));
        key.push(0);
    }
}

/// The stored form of [`Bytea`].
#[derive(Clone, Debug)]
pub struct OwnedBytea(Bytes);

impl Stored for OwnedBytea {
    type Value<'a> = Bytea<'a>;

    fn store(value: Bytea<'_>) -> Self {
        Self(Bytes::from(value.0))
    }

    fn view(&self) -> Bytea<'_> {
        Bytea(&self.0)
    }

    fn load<'a>(&self, cx: &'a Context) -> Bytea<'a> {
        Bytea(cx.keep(&self.0))
    }

    fn compare_to(&self, other: Bytea<'_>) -> Ordering {
        self.view().cmp(&other)
    }
}
