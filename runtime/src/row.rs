//! Rows and keys as bytes.
//!
//! Operators keep their state in these two encodings. So most of them are compiled once, whatever
//! the rule, and a stored row is read back as values that borrow from it.

use smallvec::SmallVec;

use crate::Context;
use crate::value::Value;

/// An owned row or key. Short ones need no allocation.
pub type Bytes = SmallVec<[u8; 16]>;

/// Nullable values, or tuples of them, that can be stored exactly.
pub trait Pack {
    /// Appends the values to a row.
    fn pack(&self, row: &mut Vec<u8>);
}

/// The inverse of [`Pack`].
pub trait Unpack<'a>: Pack + Copy {
    /// Removes the values from the front of a row.
    fn take(row: &mut &'a [u8]) -> Self;
}

/// The values at the front of a row.
#[inline(always)]
pub fn unpack<'a, T: Unpack<'a>>(mut row: &'a [u8]) -> T {
    T::take(&mut row)
}

/// The values of a side of a join, or nulls if it is padded.
#[inline(always)]
pub fn unpack_or_null<'a, T: Unpack<'a> + Default>(row: Option<&'a [u8]>) -> T {
    row.map(unpack).unwrap_or_default()
}

/// The rows that were packed one after another.
pub fn slices(mut rows: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || (!rows.is_empty()).then(|| take_slice(&mut rows)))
}

/// Values as a row.
#[inline]
pub fn pack<'a>(values: &impl Pack, cx: &'a Context) -> &'a [u8] {
    cx.build(|row| values.pack(row))
}

/// A row, or values that are packed only when and where they are stored.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Piece<'a> {
    Packed(&'a [u8]),
    Values(&'a dyn Pack),
}

impl<'a> Piece<'a> {
    /// Appends the row.
    #[inline(always)]
    pub(crate) fn append_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Packed(row) => out.extend_from_slice(row),
            Self::Values(values) => values.pack(out),
        }
    }

    /// Appends the row behind its length, as [`write_slice`] does.
    #[inline(always)]
    pub(crate) fn write(self, out: &mut Vec<u8>) {
        let start = out.len();
        out.push(LONG);
        self.append_to(out);
        match out.len() - start - 1 {
            length if length < LONG.into() => out[start] = length as u8,
            length => insert_length(length, start + 1, out),
        }
    }

    /// The row.
    #[inline(always)]
    pub(crate) fn bytes(self, cx: &'a Context) -> &'a [u8] {
        match self {
            Self::Packed(row) => row,
            Self::Values(values) => cx.build(|row| values.pack(row)),
        }
    }
}

#[cold]
fn insert_length(length: usize, at: usize, out: &mut Vec<u8>) {
    out.splice(at..at, (length as u32).to_le_bytes());
}

/// Nullable values, or tuples of them, as bytes that compare as the values do, nulls last.
pub trait Key<'a>: Copy {
    /// Appends the values to a key.
    fn write_key(self, key: &mut Vec<u8>);

    /// Bytes that are already at hand and identify the value, if there are any.
    #[inline]
    fn identity(self) -> Option<&'a [u8]> {
        None
    }
}

/// Bytes whose order is that of the values.
#[inline]
pub fn sort_key<'a>(values: impl Key<'a>, cx: &Context) -> &[u8] {
    cx.build(|key| values.write_key(key))
}

/// Bytes that are equal exactly when the values are. A lone text, the usual key, is not copied.
#[inline]
pub fn key<'a>(values: impl Key<'a>, cx: &'a Context) -> &'a [u8] {
    values.identity().unwrap_or_else(|| {
        cx.build(|key| {
            // No text starts with this byte.
            key.push(0xFF);
            values.write_key(key);
        })
    })
}

/// A part of a sort key with a direction and a place for nulls.
#[derive(Clone, Copy, Debug)]
pub struct Sorted<T> {
    /// The value.
    pub value: Option<T>,
    /// Whether larger values come first.
    pub descending: bool,
    /// Whether null comes before every value.
    pub nulls_first: bool,
}

const NULL_FIRST: u8 = 0;
const PRESENT: u8 = 1;
const NULL_LAST: u8 = 2;

impl<'a, T: Value<'a>> Key<'a> for Sorted<T> {
    #[inline]
    fn write_key(self, key: &mut Vec<u8>) {
        let Some(value) = self.value else {
            return key.push(if self.nulls_first { NULL_FIRST } else { NULL_LAST });
        };
        key.push(PRESENT);
        let start = key.len();
        value.write_key(key);
        if self.descending {
            key[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }
}

impl<'a, T: Value<'a>> Key<'a> for Option<T> {
    #[inline]
    fn write_key(self, key: &mut Vec<u8>) {
        Sorted { value: self, descending: false, nulls_first: false }.write_key(key);
    }

    #[inline]
    fn identity(self) -> Option<&'a [u8]> {
        self?.identity()
    }
}

impl<'a, T: Value<'a>> Pack for Option<T> {
    #[inline(always)]
    fn pack(&self, row: &mut Vec<u8>) {
        row.push(u8::from(self.is_some()));
        if let Some(value) = self {
            value.write(row);
        }
    }
}

impl<'a, T: Value<'a>> Unpack<'a> for Option<T> {
    #[inline(always)]
    fn take(row: &mut &'a [u8]) -> Self {
        if take_array(row) == [1] { Some(T::read(row)) } else { None }
    }
}

/// A row or key inside a row.
impl Pack for &[u8] {
    #[inline(always)]
    fn pack(&self, row: &mut Vec<u8>) {
        write_slice(self, row);
    }
}

impl<'a> Unpack<'a> for &'a [u8] {
    #[inline(always)]
    fn take(row: &mut &'a [u8]) -> Self {
        take_slice(row)
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Pack),*> Pack for ($($part,)*) {
            #[inline(always)]
            fn pack(&self, _row: &mut Vec<u8>) {
                $(self.$index.pack(_row);)*
            }
        }

        impl<'a, $($part: Unpack<'a>),*> Unpack<'a> for ($($part,)*) {
            #[allow(clippy::unused_unit)]
            #[inline(always)]
            fn take(_row: &mut &'a [u8]) -> Self {
                ($($part::take(_row),)*)
            }
        }

        impl<'a, $($part: Key<'a>),*> Key<'a> for ($($part,)*) {
            #[inline]
            fn write_key(self, _key: &mut Vec<u8>) {
                $(self.$index.write_key(_key);)*
            }
        }
    };
}

/// The longest tuple that is a row, a key or a fold. Longer ones nest.
pub const MAX_TUPLE: usize = 8;

/// Applies a macro to the parts of each tuple of up to [`MAX_TUPLE`].
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!();
        $apply!(A 0 B 1);
        $apply!(A 0 B 1 C 2);
        $apply!(A 0 B 1 C 2 D 3);
        $apply!(A 0 B 1 C 2 D 3 E 4);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
    };
}
pub(crate) use for_each_tuple;

for_each_tuple!(tuple);

/// Removes `N` bytes from the front of a row.
#[inline(always)]
pub(crate) fn take_array<const N: usize>(row: &mut &[u8]) -> [u8; N] {
    let (front, rest) =
        row.split_first_chunk().expect("a row is read with the types that packed it");
    *row = rest;
    *front
}

/// The length byte which says that four more hold the length.
const LONG: u8 = u8::MAX;

/// Appends bytes behind their length.
#[inline(always)]
pub(crate) fn write_slice(bytes: &[u8], row: &mut Vec<u8>) {
    match u8::try_from(bytes.len()) {
        Ok(length) if length != LONG => row.push(length),
        _ => {
            row.push(LONG);
            row.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        }
    }
    row.extend_from_slice(bytes);
}

/// The inverse of [`write_slice`].
#[inline(always)]
pub(crate) fn take_slice<'a>(row: &mut &'a [u8]) -> &'a [u8] {
    let length = match take_array(row) {
        [LONG] => u32::from_le_bytes(take_array(row)) as usize,
        [length] => usize::from(length),
    };
    let (front, rest) = row.split_at(length);
    *row = rest;
    front
}
