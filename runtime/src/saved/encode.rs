//! State as bytes. Integers are variable-length, and a collection follows its number of items.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::row::{append, for_each_tuple, take_array};
use crate::value::{
    Date, Interval, Numeric, OwnedBytea, OwnedJson, OwnedText, Stored, Time, Timestamp,
    Timestamptz, Value,
};

/// Data that can be written, and read back whole.
///
/// As with rows, reading trusts the bytes: a checksum and the [`Part::id`](super::Part::id) vouch for them.
pub trait Encode: Sized {
    /// Appends the data.
    fn encode(&self, out: &mut Vec<u8>);

    /// Removes the data from the front of `input`.
    fn decode(input: &mut &[u8]) -> Self;

    /// Appends several, with no count.
    fn encode_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.encode(out));
    }

    /// The inverse of [`Encode::encode_all`].
    fn decode_all<C: FromIterator<Self>>(count: usize, input: &mut &[u8]) -> C {
        (0..count).map(|_| Self::decode(input)).collect()
    }
}

/// Implements [`Encode`] for a struct, given all its fields in the order in which they are written.
macro_rules! encoded {
    ($([$($generics:tt)*])? $name:ident $(<$($argument:tt),*>)? { $($field:tt),* }) => {
        impl $(<$($generics)*>)? $crate::saved::Encode for $name $(<$($argument),*>)? {
            fn encode(&self, out: &mut Vec<u8>) {
                $($crate::saved::Encode::encode(&self.$field, out);)*
            }

            fn decode(input: &mut &[u8]) -> Self {
                Self { $($field: $crate::saved::Encode::decode(input)),* }
            }
        }
    };
}
pub(crate) use encoded;

/// Lets a struct be saved from borrowed parts, and restored as their owner.
impl<T: Encode + Clone> Encode for Cow<'_, T> {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode(self, out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        Self::Owned(T::decode(input))
    }
}

impl Encode for u8 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn decode(input: &mut &[u8]) -> Self {
        take_array::<1>(input)[0]
    }

    fn encode_all(items: &[Self], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn decode_all<C: FromIterator<Self>>(count: usize, input: &mut &[u8]) -> C {
        take(count, input).iter().copied().collect()
    }
}

fn take<'a>(count: usize, input: &mut &'a [u8]) -> &'a [u8] {
    let (front, rest) = input.split_at(count);
    *input = rest;
    front
}

/// Appends bytes as a `Vec<u8>` of them would be.
pub(crate) fn encode_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().encode(out);
    out.extend_from_slice(bytes);
}

/// The inverse of [`encode_bytes`], with no copy.
pub(crate) fn decode_bytes<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    take(usize::decode(input), input)
}

/// Seven bits a byte, lowest first. The high bit says that more follow.
impl Encode for u64 {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    #[inline]
    fn decode(input: &mut &[u8]) -> Self {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = u8::decode(input);
            value |= Self::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }
}

/// Implements [`Encode`] by way of another type.
macro_rules! encoded_as {
    ($($([$($generics:tt)*])? ($type:ty): |$own:ident| $to:expr, |$other:ident: $as:ty| $from:expr;)*) => {$(
        impl $(<$($generics)*>)? $crate::saved::Encode for $type {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                let $own = self;
                <$as as $crate::saved::Encode>::encode(&$to, out);
            }

            #[inline]
            fn decode(input: &mut &[u8]) -> Self {
                let $other = <$as as $crate::saved::Encode>::decode(input);
                $from
            }
        }
    )*};
}
pub(crate) use encoded_as;

encoded_as! {
    (bool): |flag| u8::from(*flag), |byte: u8| byte != 0;
    (u32): |int| u64::from(*int), |int: u64| int as u32;
    (usize): |int| *int as u64, |int: u64| int as usize;
    (i64): |int| ((int << 1) ^ (int >> 63)) as u64, |int: u64| (int >> 1) as i64 ^ -(int as i64 & 1);
    (i32): |int| i64::from(*int), |int: i64| int as i32;
    (i16): |int| i64::from(*int), |int: i64| int as i16;
    (i128): |int| ((int >> 64) as i64, *int as u64), |two: (i64, u64)| i128::from(two.0) << 64 | i128::from(two.1);
    (String): |text| text.as_bytes().to_vec(), |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into();
    [T] (PhantomData<T>): |_marker| (), |_nothing: ()| PhantomData;
    [T: Encode] (Reverse<T>): |reverse| reverse.0, |inner: T| Reverse(inner);
    [T: Encode + Copy] (Cell<T>): |cell| cell.get(), |inner: T| Cell::new(inner);
    [T: Encode] (RefCell<T>): |cell| *cell.borrow(), |inner: T| RefCell::new(inner);
}

/// Values are written as they are in rows.
macro_rules! values {
    ($($type:ty),*) => {$(
        impl Encode for $type {
            fn encode(&self, out: &mut Vec<u8>) {
                append(out, |row| self.view().write(row));
            }

            fn decode(input: &mut &[u8]) -> Self {
                Self::store(Value::read(input))
            }
        }
    )*};
}

values!(
    f32,
    f64,
    Numeric,
    Date,
    Time,
    Timestamp,
    Timestamptz,
    Interval,
    OwnedText,
    OwnedBytea,
    OwnedJson
);

impl<T: Encode> Encode for Option<T> {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        self.iter().for_each(|value| value.encode(out));
    }

    #[inline]
    fn decode(input: &mut &[u8]) -> Self {
        bool::decode(input).then(|| T::decode(input))
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn encode(&self, out: &mut Vec<u8>) {
        T::encode_all(self, out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        std::array::from_fn(|_| T::decode(input))
    }
}

macro_rules! slices {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<T: Encode, $($generics)*> Encode for $type {
            fn encode(&self, out: &mut Vec<u8>) {
                self.len().encode(out);
                T::encode_all(self, out);
            }

            fn decode(input: &mut &[u8]) -> Self {
                T::decode_all(usize::decode(input), input)
            }
        }
    )*};
}

slices! {
    [] Vec<T>;
    [] Box<[T]>;
    [const N: usize] SmallVec<T, N>;
}

macro_rules! collections {
    ($([$($generics:tt)*] $type:ty: $item:ty, |$pattern:pat_param| $($part:ident),*;)*) => {$(
        impl<$($generics)*> Encode for $type {
            fn encode(&self, out: &mut Vec<u8>) {
                self.len().encode(out);
                for $pattern in self {
                    $($part.encode(out);)*
                }
            }

            fn decode(input: &mut &[u8]) -> Self {
                // Collecting a B-tree would sort, and a sort for each type adds much to a binary.
                let mut items = Self::default();
                items.extend((0..usize::decode(input)).map(|_| <$item>::decode(input)));
                items
            }
        }
    )*};
}

collections! {
    [T: Encode] VecDeque<T>: T, |item| item;
    [T: Encode + Ord] BinaryHeap<T>: T, |item| item;
    [T: Encode + Ord] BTreeSet<T>: T, |item| item;
    [K: Encode + Ord, V: Encode] BTreeMap<K, V>: (K, V), |(key, value)| key, value;
    [K: Encode + Eq + Hash, V: Encode, S: BuildHasher + Default] HashMap<K, V, S>: (K, V), |(key, value)| key, value;
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Encode),*> Encode for ($($part,)*) {
            fn encode(&self, _out: &mut Vec<u8>) {
                $(self.$index.encode(_out);)*
            }

            #[allow(clippy::unused_unit)]
            fn decode(_input: &mut &[u8]) -> Self {
                ($($part::decode(_input),)*)
            }
        }
    };
}

for_each_tuple!(tuple);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extremes_of_each_integer_come_back() {
        let ints = (
            [0, -1, 63, -64, 64, i64::MIN, i64::MAX],
            [0, 127, 128, u64::MAX],
            [-1, i128::MIN, i128::MAX],
            BTreeMap::from([(i16::MIN, Some("é".to_owned())), (i16::MAX, None)]),
        );
        let mut bytes = Vec::new();
        ints.encode(&mut bytes);
        assert_eq!(bytes[..6], [0, 1, 126, 127, 128, 1]);
        let mut rest = &bytes[..];
        assert_eq!(ints, Encode::decode(&mut rest));
        assert!(rest.is_empty());
    }
}
