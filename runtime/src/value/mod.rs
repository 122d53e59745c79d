//! The values of SQL's types. All are `Copy`, and null is `None`.

mod bytea;
mod datum;
mod json;
mod number;
mod numeric;
mod output;
pub(crate) mod temporal;
mod text;

use std::cmp::Ordering;

pub use bytea::{Bytea, OwnedBytea};
pub use datum::Datum;
pub use json::{Json, Number, OwnedJson};
pub use numeric::Numeric;
pub(crate) use output::append;
pub use output::write_json_string;
pub use temporal::{
    Date, DateOrder, EpochUnit, Interval, Time, Timestamp, Timestamptz, Unit, zone_named,
};
pub use text::{OwnedText, Text};

use crate::Context;
use crate::row::Packer;
use crate::saved::Encode;

/// Microseconds: a duration, or an instant counted from 1970.
pub type Micros = i64;

/// A non-null value that may borrow for `'a`.
pub trait Value<'a>: Copy + Into<Datum<'a>> {
    /// SQL's total order.
    fn compare(self, other: Self) -> Ordering;

    /// Whether [`Value::compare`] gives `Equal`.
    #[inline]
    fn equals(self, other: Self) -> bool {
        self.compare(other).is_eq()
    }

    /// Writes the exact value, unless there is too little room.
    fn write(self, row: &mut Packer<'_>) -> Option<()>;

    /// The inverse of [`Value::write`].
    fn read(row: &mut &'a [u8]) -> Self;

    /// Appends bytes that compare as [`Value::compare`] does. No value's are a prefix of another's.
    fn write_key(self, key: &mut Vec<u8>);

    /// UTF-8 that is already at hand and is equal exactly for equal values, if there is any.
    #[inline]
    fn identity(self) -> Option<&'a [u8]> {
        None
    }
}

/// A value that outlives its event. A type that borrows nothing is its own stored form.
pub trait Stored: Encode + 'static {
    /// The value as expressions use it.
    type Value<'a>: Value<'a>;

    /// Copies a value.
    fn store(value: Self::Value<'_>) -> Self;

    /// The value, borrowed from here.
    fn view(&self) -> Self::Value<'_>;

    /// The value, independent of later changes here.
    fn load<'a>(&self, cx: &'a Context) -> Self::Value<'a>;

    /// How the stored value compares with `other`.
    fn compare_to(&self, other: Self::Value<'_>) -> Ordering;

    /// Whether the stored value equals `other`.
    #[inline]
    fn is(&self, other: Self::Value<'_>) -> bool {
        self.compare_to(other).is_eq()
    }
}

/// Makes types that borrow nothing their own stored form.
macro_rules! stored_as_is {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            type Value<'a> = Self;

            #[inline]
            fn store(value: Self) -> Self {
                value
            }

            #[inline]
            fn view(&self) -> Self {
                *self
            }

            #[inline]
            fn load(&self, _: &Context) -> Self {
                *self
            }

            #[inline]
            fn compare_to(&self, other: Self) -> Ordering {
                Value::compare(*self, other)
            }
        }
    )*};
}

stored_as_is!(bool, i16, i32, i64, f32, f64, Numeric, Date, Time, Timestamp, Timestamptz, Interval);
