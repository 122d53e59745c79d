//! Rows and keys as bytes.
//!
//! Operators keep their state in these two encodings. So most of them are compiled once, whatever
//! the rule, and a stored row is read back as values that borrow from it.

use smallvec::SmallVec;

use crate::Context;
use crate::value::Value;

/// An owned row or key. Short ones need no allocation.
pub type Bytes = SmallVec<u8, 16>;

/// Nullable values, or tuples of them, that can be stored exactly.
pub trait Pack {
    /// Writes the values, unless there is too little room.
    fn write(&self, row: &mut Packer<'_>) -> Option<()>;

    /// Appends the values to a row.
    #[inline]
    fn pack(&self, row: &mut Vec<u8>) {
        append(row, |packer| self.write(packer));
    }
}

/// Writes a row into room that may turn out too small. Unlike a vector, it can stay in registers.
pub struct Packer<'a>(&'a mut [u8]);

impl Packer<'_> {
    /// Packs values at the start of `room` if they fit, and gives their size.
    #[inline(always)]
    pub(crate) fn fill_with(room: &mut [u8], values: &impl Pack) -> Option<usize> {
        Self::fill(
            room,
            #[inline(always)]
            |packer| values.write(packer),
        )
    }

    /// The length of what `write` writes to the start of `room`, if it fits.
    #[inline(always)]
    pub(crate) fn fill(
        room: &mut [u8],
        write: impl FnOnce(&mut Packer<'_>) -> Option<()>,
    ) -> Option<usize> {
        let (size, mut packer) = (room.len(), Packer(room));
        write(&mut packer)?;
        Some(size - packer.0.len())
    }

    #[inline(always)]
    pub(crate) fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Option<()> {
        self.place(N).map(|place| place.copy_from_slice(&bytes))
    }

    #[inline(always)]
    fn put_slice(&mut self, bytes: &[u8]) -> Option<()> {
        /// Two overlapping copies of a fixed size need no call to `memcpy`.
        #[inline(always)]
        fn copy_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
            to[..N].copy_from_slice(&from[..N]);
            to[from.len() - N..].copy_from_slice(&from[from.len() - N..]);
        }
        let place = self.place(bytes.len())?;
        match bytes.len() {
            8..=16 => copy_ends::<8>(place, bytes),
            4..8 => copy_ends::<4>(place, bytes),
            _ => place.copy_from_slice(bytes),
        }
        Some(())
    }

    #[inline(always)]
    fn place(&mut self, len: usize) -> Option<&mut [u8]> {
        let place;
        (place, self.0) = std::mem::take(&mut self.0).split_at_mut_checked(len)?;
        Some(place)
    }
}

/// Appends what `write` writes.
#[inline(always)]
pub(crate) fn append(row: &mut Vec<u8>, write: impl Fn(&mut Packer<'_>) -> Option<()>) {
    const USUAL_ROOM: [u8; 128] = [0; _];
    let start = row.len();
    row.extend_from_slice(&USUAL_ROOM);
    loop {
        match Packer::fill(&mut row[start..], &write) {
            Some(len) => return row.truncate(start + len),
            None => row.resize(row.len() + (row.len() - start), 0),
        }
    }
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
    row.map_or_default(unpack)
}

/// The rows that were packed one after another.
pub fn slices(mut rows: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || (!rows.is_empty()).then(|| take_slice(&mut rows)))
}

/// Values as a row.
#[inline]
pub fn pack<'a>(values: &(impl Pack + ?Sized), cx: &'a Context) -> &'a [u8] {
    cx.build(|row| values.pack(row))
}

/// A row, or values that are packed only when and where they are stored.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Piece<'a, T = ()> {
    Packed(&'a [u8]),
    Values(T),
}

/// What a [`Piece`] can hold.
pub trait Values: Pack + Copy {}

impl<T: Pack + Copy> Values for T {}

impl<T: Values> Pack for Piece<'_, T> {
    #[inline(always)]
    fn write(&self, row: &mut Packer<'_>) -> Option<()> {
        match self {
            Self::Packed(packed) => row.put_slice(packed),
            Self::Values(values) => values.write(row),
        }
    }
}

impl<'a, T: Values> Piece<'a, T> {
    /// Lends the row, which is quicker than keeping it.
    #[inline(always)]
    pub(crate) fn with_bytes<R>(self, cx: &'a Context, take: impl FnOnce(&[u8]) -> R) -> R {
        let mut room = [0; 96];
        let len = match self {
            Self::Packed(_) => None,
            Self::Values(values) => Packer::fill_with(&mut room, &values),
        };
        take(match len {
            Some(len) => &room[..len],
            None => self.bytes(cx),
        })
    }

    /// The row.
    #[inline(always)]
    pub(crate) fn bytes(self, cx: &'a Context) -> &'a [u8] {
        match self {
            Self::Packed(row) => row,
            // A copy is lent, so that the values themselves can stay in registers.
            Self::Values(values) => pack(&{ values }, cx),
        }
    }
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
    fn write(&self, row: &mut Packer<'_>) -> Option<()> {
        let Some(value) = self else { return row.put([0]) };
        row.put([1])?;
        value.write(row)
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
    fn write(&self, row: &mut Packer<'_>) -> Option<()> {
        write_slice(self, row)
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
            fn write(&self, _row: &mut Packer<'_>) -> Option<()> {
                $(self.$index.write(_row)?;)*
                Some(())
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
pub(crate) const LONG: u8 = u8::MAX;

/// Writes bytes behind their length.
#[inline(always)]
pub(crate) fn write_slice(bytes: &[u8], row: &mut Packer<'_>) -> Option<()> {
    match u8::try_from(bytes.len()) {
        Ok(length) if length != LONG => row.put([length])?,
        _ => {
            row.put([LONG])?;
            row.put((bytes.len() as u32).to_le_bytes())?;
        }
    }
    row.put_slice(bytes)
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
