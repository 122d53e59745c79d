//! Sums and multiples of intervals, and moving dates by them.

use jiff::tz::TimeZone;

use super::{DAY, DAYS_PER_MONTH, Date, Interval, Timestamp, Timestamptz};
use crate::Fault;
use crate::value::Micros;

/// A number as a narrower integer.
#[inline]
pub(crate) fn narrow<T: TryFrom<i128>>(number: impl Into<i128>) -> Result<T, Fault> {
    T::try_from(number.into()).map_err(|_| Fault::OUT_OF_RANGE)
}

/// The whole part of a float.
pub(crate) fn whole<T: TryFrom<i128>>(number: f64) -> Result<T, Fault> {
    if number.is_nan() { Err(Fault::OUT_OF_RANGE) } else { narrow(number as i128) }
}

impl Interval {
    /// An interval with no days or months.
    #[inline]
    pub const fn from_micros(micros: Micros) -> Self {
        Self { months: 0, days: 0, micros }
    }

    /// This interval plus `times` the other.
    #[inline]
    pub(crate) fn plus(self, times: i8, other: Self) -> Result<Self, Fault> {
        let sum = |left: i64, right: i64| i128::from(left) + i128::from(times) * i128::from(right);
        Ok(Self {
            months: narrow(sum(self.months.into(), other.months.into()))?,
            days: narrow(sum(self.days.into(), other.days.into()))?,
            micros: narrow(sum(self.micros, other.micros))?,
        })
    }

    /// Applies `scale` to each part. What is left of a month becomes days, and of a day, time.
    pub(crate) fn scaled(self, scale: impl Fn(f64) -> f64) -> Result<Self, Fault> {
        let (months, days) = (scale(self.months.into()), scale(self.days.into()));
        let spare_days = months.fract() * f64::from(DAYS_PER_MONTH);
        let spare = ((days.fract() + spare_days.fract()) * DAY as f64).round_ties_even();
        Ok(Self {
            months: whole(months)?,
            days: whole(days.trunc() + spare_days.trunc() + (spare / DAY as f64).trunc())?,
            micros: whole((scale(self.micros as f64) + spare % DAY as f64).round_ties_even())?,
        })
    }
}

impl Date {
    #[inline]
    pub(crate) fn plus_days(self, days: i64) -> Result<Self, Fault> {
        narrow(i128::from(self.0) + i128::from(days)).map(Self)
    }

    /// The same day of a later month, or the last day of one that is too short.
    fn plus_months(self, months: i32) -> Result<Self, Fault> {
        let day = self.calendar();
        let first = Self::first_of_month(day.months() + i64::from(months))?;
        first.plus_days((day.twin.day().min(first.calendar().twin.days_in_month()) - 1).into())
    }
}

impl Timestamp {
    /// Moves by the months, then the days, then the time.
    #[inline]
    pub(crate) fn plus(self, interval: Interval) -> Result<Self, Fault> {
        let start = match interval.months {
            0 => self,
            months => self.date().plus_months(months)?.at(self.time())?,
        };
        let days = i128::from(interval.days) * i128::from(DAY);
        narrow(i128::from(start.0) + days + i128::from(interval.micros)).map(Self)
    }
}

impl Timestamptz {
    /// Moves by the months and days on the clocks of `zone`, then by the time as it elapses.
    #[inline]
    pub(crate) fn plus(self, interval: Interval, zone: &TimeZone) -> Result<Self, Fault> {
        let start = match interval {
            Interval { months: 0, days: 0, .. } => self,
            _ => self.plus_calendar(interval, zone)?,
        };
        start.0.checked_add(interval.micros).map(Self).ok_or(Fault::OUT_OF_RANGE)
    }

    fn plus_calendar(self, interval: Interval, zone: &TimeZone) -> Result<Self, Fault> {
        Ok(self.to_local(zone).plus(Interval { micros: 0, ..interval })?.in_zone(zone))
    }
}
