//! Dates, times and intervals.

mod arithmetic;
mod calendar;
mod cursor;
mod epoch;
mod parse;
mod parse_interval;
mod print;
#[cfg(test)]
mod tests;
mod unit;
mod zone;

use std::cmp::Ordering;

pub(crate) use arithmetic::{narrow, whole};
pub(crate) use calendar::{MONTH_NAMES, WEEKDAY_NAMES};
pub(crate) use cursor::Cursor;
pub use epoch::EpochUnit;
pub(crate) use epoch::{SERIAL_DATE, USUAL_YEARS, may_be_serial_date, unless_serial_time};
pub use parse::DateOrder;
pub(crate) use parse::{Written, full_year};
pub(crate) use print::write_padded;
pub use unit::Unit;
pub use zone::zone_named;

use super::{Micros, Value};
use crate::row::Packer;

pub(crate) const MILLISECOND: Micros = 1000;
pub(crate) const SECOND: Micros = 1000 * MILLISECOND;
pub(crate) const MINUTE: Micros = 60 * SECOND;
pub(crate) const HOUR: Micros = 60 * MINUTE;
pub(crate) const DAY: Micros = 24 * HOUR;
/// The length of a month wherever no date says otherwise.
pub(crate) const DAYS_PER_MONTH: i32 = 30;

macro_rules! counted {
    ($($(#[$doc:meta])* $name:ident($count:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $count);

        impl Value<'_> for $name {
            #[inline]
            fn compare(self, other: Self) -> Ordering {
                self.cmp(&other)
            }

            #[inline(always)]
            fn write(self, row: &mut Packer<'_>) -> Option<()> {
                self.0.write(row)
            }

            #[inline]
            fn read(row: &mut &[u8]) -> Self {
                Self(Value::read(row))
            }

            #[inline]
            fn write_key(self, key: &mut Vec<u8>) {
                self.0.write_key(key);
            }
        }
    )*};
}

counted! {
    /// `DATE`: days since 1970.
    Date(i32);
    /// `TIME`: microseconds since midnight.
    Time(Micros);
    /// `TIMESTAMP`: a reading of a wall clock, as microseconds since it read 1970.
    Timestamp(Micros);
    /// `TIMESTAMPTZ`: an instant, as microseconds since 1970 UTC.
    Timestamptz(Micros);
}

/// `INTERVAL`. Months and days are kept apart because their length depends on the date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: Micros,
}

impl Interval {
    /// The length in microseconds, if a month is 30 days and a day 24 hours.
    pub fn nominal_micros(self) -> i128 {
        (i128::from(self.months) * i128::from(DAYS_PER_MONTH) + i128::from(self.days))
            * i128::from(DAY)
            + i128::from(self.micros)
    }
}

impl Value<'_> for Interval {
    fn compare(self, other: Self) -> Ordering {
        self.nominal_micros().cmp(&other.nominal_micros())
    }

    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        self.months.write(row)?;
        self.days.write(row)?;
        self.micros.write(row)
    }

    fn read(row: &mut &[u8]) -> Self {
        Self { months: Value::read(row), days: Value::read(row), micros: Value::read(row) }
    }

    fn write_key(self, key: &mut Vec<u8>) {
        key.extend_from_slice(&(self.nominal_micros() ^ i128::MIN).to_be_bytes());
    }
}
