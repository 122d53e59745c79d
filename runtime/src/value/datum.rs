//! A value of any type, for output and for functions that take anything.

use super::{Bytea, Date, Interval, Json, Numeric, Text, Time, Timestamp, Timestamptz};

/// A nullable value with its type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Datum<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Real(f32),
    Float(f64),
    Numeric(Numeric),
    Text(Text<'a>),
    Bytea(Bytea<'a>),
    Json(Json<'a>),
    Date(Date),
    Time(Time),
    Timestamp(Timestamp),
    Timestamptz(Timestamptz),
    Interval(Interval),
}

macro_rules! variants {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<$type> for Datum<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

variants!(
    bool => Bool, i16 => Int, i32 => Int, i64 => Int, f32 => Real, f64 => Float, Numeric => Numeric,
    Text<'a> => Text, Json<'a> => Json, Date => Date, Time => Time, Timestamp => Timestamp,
    Timestamptz => Timestamptz, Interval => Interval, Bytea<'a> => Bytea
);

impl<'a, T: Into<Datum<'a>>> From<Option<T>> for Datum<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
