//! The host program's values as SQL values.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::value::{Bytea, Date, Interval, Json, Numeric, Text, Time, Timestamp, Timestamptz};
use crate::{Context, Fault, Reason};

/// A Rust type that can fill a column, or be the result of a function, whose values are `T`.
///
/// Implement it for a type of your own, such as an enum that stands for text.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for a SQL value of type `{T}`",
    label = "this has a `{Self}` where the SQL declares a `{T}`",
    note = "change one of the two types, or implement `rulec::ToSql`"
)]
pub trait ToSql<'a, T> {
    /// The value, `None` for null, or why there is none. An error is a reject, and counts as null.
    fn to_sql(&'a self) -> Result<Option<T>, String>;
}

/// Reads the fields of one event.
pub struct Fields<'c> {
    /// Where the rules work.
    pub cx: &'c Context,
    /// Unlike the context's problems, this is a constant to the optimiser if no conversion can fail.
    pub(super) has_failed: Cell<bool>,
}

impl Fields<'_> {
    /// The value of a field.
    #[inline(always)]
    pub fn get<'a, T>(&self, value: &'a impl ToSql<'a, T>, column: &str) -> Option<T> {
        value.to_sql().unwrap_or_else(|why| {
            self.has_failed.set(true);
            self.cx.report(Reason::BadField, &format_args!("`{column}` cannot be read: {why}"));
            None
        })
    }
}

/// Text as a string. If it is still the one that was `given`, it need not be validated again.
#[inline(always)]
pub fn as_str<'a>(text: Text<'a>, given: Option<&'a str>) -> &'a str {
    match given {
        Some(given) if std::ptr::eq(given.as_bytes(), text.as_bytes()) => given,
        _ => text.as_str(),
    }
}

/// The value that a function has returned.
#[inline]
pub fn result<'a, T>(value: &'a impl ToSql<'a, T>, function: &str, cx: &Context) -> Option<T> {
    value.to_sql().unwrap_or_else(|why| {
        cx.report(Reason::Expression, &format_args!("`{function}` failed: {why}"));
        None
    })
}

#[diagnostic::do_not_recommend]
impl<'a, T, V: ToSql<'a, T>> ToSql<'a, T> for Option<V> {
    #[inline(always)]
    fn to_sql(&'a self) -> Result<Option<T>, String> {
        self.as_ref().map_or(Ok(None), V::to_sql)
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T, V: ToSql<'a, T>, E: Display> ToSql<'a, T> for Result<V, E> {
    #[inline]
    fn to_sql(&'a self) -> Result<Option<T>, String> {
        self.as_ref().map_err(E::to_string)?.to_sql()
    }
}

/// Implements [`ToSql`] for each target's sources, by one conversion. It may fail with `?`.
macro_rules! convert {
    (|$value:ident| $conversion:expr => $($target:ty: $($source:ty),+;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl<'a> ToSql<'a, $target> for $source {
            #[inline(always)]
            fn to_sql(&'a self) -> Result<Option<$target>, String> {
                let $value = self;
                Ok(Some($conversion))
            }
        }
    )+)+};
}

convert!(|value| *value =>
    bool: bool; i16: i16; i32: i32; i64: i64; f32: f32; f64: f64; Numeric: Numeric;
    Date: Date; Time: Time; Timestamp: Timestamp; Timestamptz: Timestamptz; Interval: Interval;
    &'a str: &str; Bytea<'a>: Bytea<'_>; Json<'a>: Json<'_>;
);
convert!(|value| (*value).into() =>
    i16: i8, u8;
    i32: i8, u8, i16, u16;
    i64: i8, u8, i16, u16, i32, u32;
    f32: i8, u8, i16, u16;
    f64: i8, u8, i16, u16, i32, u32, f32;
);
convert!(|value| fit(*value)? => i64: u64, usize, isize;);
convert!(|value| Numeric::new((*value).into(), 0) => Numeric: i8, u8, i16, u16, i32, u32, i64, u64;);
convert!(|value| value => &'a str: String, Box<str>, Rc<str>, Arc<str>, Cow<'_, str>, &String;);
convert!(|value| Bytea(value) => Bytea<'a>: &[u8], Vec<u8>, Box<[u8]>;);
convert!(|value| Interval { months: 0, days: 0, micros: fit(value.as_micros())? } => Interval: Duration;);
convert!(|value| Timestamptz(fit(micros_since_1970(*value))?) => Timestamptz: SystemTime;);

fn fit(number: impl TryInto<i64>) -> Result<i64, String> {
    number.try_into().map_err(|_| Fault::OUT_OF_RANGE.to_string())
}

#[inline]
fn micros_since_1970(time: SystemTime) -> i128 {
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_micros() as i128,
        Err(before) => -(before.duration().as_nanos().div_ceil(1000) as i128),
    }
}

impl From<Timestamptz> for SystemTime {
    fn from(Timestamptz(micros): Timestamptz) -> Self {
        let distance = Duration::from_micros(micros.unsigned_abs());
        if micros < 0 { UNIX_EPOCH - distance } else { UNIX_EPOCH + distance }
    }
}
