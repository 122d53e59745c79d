//! The fields of dates, times and intervals.

use super::{Moment, UNSUITABLE_UNIT, date_of, midnight, time_of};
use crate::value::temporal::{DAY, DAYS_PER_MONTH, HOUR, MINUTE, SECOND, write_padded};
use crate::value::{Date, Interval, Micros, Numeric, Text, Time, Timestamp, Unit};
use crate::{Context, Fault};

/// The Julian day of 1 January 1970.
const JULIAN_EPOCH: i64 = 2_440_588;

/// The exact value of a field: a number and how many of its digits are decimals.
type Exact = (i128, u32);

/// A value that `EXTRACT` takes.
pub trait Fields: Copy {
    /// The field as Postgres defines it, if this type has it.
    fn field(self, unit: Unit, cx: &Context) -> Option<Exact>;
}

fn integer(number: impl Into<i128>) -> Option<Exact> {
    Some((number.into(), 0))
}

fn clock_field(micros: Micros, unit: Unit) -> Option<Exact> {
    match unit {
        Unit::Hour => integer(micros / HOUR),
        Unit::Minute => integer(micros % HOUR / MINUTE),
        Unit::Second => Some(((micros % MINUTE).into(), 6)),
        Unit::Millisecond => Some(((micros % MINUTE).into(), 3)),
        Unit::Microsecond => integer(micros % MINUTE),
        Unit::Epoch => Some((micros.into(), 6)),
        _ => None,
    }
}

fn calendar_field(date: Date, unit: Unit) -> Option<Exact> {
    let day = date.calendar();
    // There is no year, century or millennium 0.
    let ordinal = |years: i64| (day.year - 1).div_euclid(years) + i64::from(day.year > 0);
    match unit {
        Unit::Day => integer(day.twin.day()),
        Unit::Week => integer(day.twin.iso_week_date().week()),
        Unit::Month => integer(day.twin.month()),
        Unit::Quarter => integer((day.twin.month() + 2) / 3),
        Unit::Year => integer(ordinal(1)),
        Unit::Decade => integer(day.year.div_euclid(10)),
        Unit::Century => integer(ordinal(100)),
        Unit::Millennium => integer(ordinal(1000)),
        Unit::DayOfYear => integer(day.twin.day_of_year()),
        Unit::Weekday => integer(day.weekday()),
        Unit::IsoWeekday => integer(day.twin.weekday().to_monday_one_offset()),
        Unit::IsoYear => integer(day.iso_year()),
        Unit::Julian => integer(i64::from(date.0) + JULIAN_EPOCH),
        _ => None,
    }
}

impl<T: Moment> Fields for T {
    #[inline]
    fn field(self, unit: Unit, cx: &Context) -> Option<Exact> {
        match unit {
            Unit::Epoch => clock_field(self.micros(), unit),
            Unit::Timezone => integer(self.offset(cx.zone()) / SECOND),
            Unit::TimezoneHour => clock_field(self.offset(cx.zone()), Unit::Hour),
            Unit::TimezoneMinute => clock_field(self.offset(cx.zone()), Unit::Minute),
            _ => {
                let local = self.local(cx.zone());
                clock_field(local.time().0, unit).or_else(|| calendar_field(local.date(), unit))
            }
        }
    }
}

impl Fields for Date {
    fn field(self, unit: Unit, cx: &Context) -> Option<Exact> {
        match unit {
            Unit::Epoch => integer(i64::from(self.0) * (DAY / SECOND)),
            _ => Timestamp::field(midnight(self).ok()?, unit, cx),
        }
    }
}

impl Fields for Time {
    fn field(self, unit: Unit, _: &Context) -> Option<Exact> {
        clock_field(self.0, unit)
    }
}

impl Fields for Interval {
    fn field(self, unit: Unit, _: &Context) -> Option<Exact> {
        match (unit, unit.months()) {
            (Unit::Epoch, _) => {
                // Twelve nominal months fall short of a year of 365.25 days.
                let shortfall = (365 - 12 * Micros::from(DAYS_PER_MONTH)) * DAY + DAY / 4;
                Some((
                    self.nominal_micros() + i128::from(self.months / 12) * i128::from(shortfall),
                    6,
                ))
            }
            (Unit::Day, _) => integer(self.days),
            (Unit::Week, _) => integer(self.days / 7),
            (Unit::Month, _) => integer(self.months % 12),
            (Unit::Quarter, _) => integer(self.months % 12 / 3 + 1),
            (_, Some(months)) => integer(i64::from(self.months) / months),
            _ => clock_field(self.micros, unit),
        }
    }
}

/// A field, exactly.
pub fn extract(unit: Unit, value: impl Fields, cx: &Context) -> Result<Numeric, Fault> {
    let (number, decimals) = value.field(unit, cx).ok_or(UNSUITABLE_UNIT)?;
    Ok(Numeric::new(number, decimals))
}

/// A field, as a float.
pub fn date_part(unit: Unit, value: impl Fields, cx: &Context) -> Result<f64, Fault> {
    let (number, decimals) = value.field(unit, cx).ok_or(UNSUITABLE_UNIT)?;
    Ok(number as f64 / f64::from(10_u32.pow(decimals)))
}

/// A field as Azure defines it: whole, with weeks that start on Sunday, which is day 1.
pub fn datepart(unit: Unit, moment: impl Moment, cx: &Context) -> Result<i64, Fault> {
    let (number, decimals) = moment.field(unit, cx).ok_or(UNSUITABLE_UNIT)?;
    let whole = number.div_euclid(10_i128.pow(decimals)) as i64;
    Ok(match unit {
        Unit::Microsecond => whole % SECOND,
        Unit::Millisecond => whole % 1000,
        Unit::Weekday => whole + 1,
        Unit::Week => (day_of_year(moment, cx) - day_of_week(moment, cx) + 12) / 7,
        _ => whole,
    })
}

/// [`datepart`] as text, with months and weekdays by name.
pub fn datename(unit: Unit, moment: impl Moment, cx: &Context) -> Result<Text<'_>, Fault> {
    match unit {
        Unit::Month => Ok(month_name(moment, cx)),
        Unit::Weekday => Ok(day_name(moment, cx)),
        _ => datepart(unit, moment, cx).map(|number| cx.text(|out| write_padded(number, 1, out))),
    }
}

/// The English name of the weekday.
pub fn day_name(moment: impl Moment, cx: &Context) -> Text<'static> {
    Text::new(date_of(moment, cx).calendar().weekday_name())
}

/// The English name of the month.
pub fn month_name(moment: impl Moment, cx: &Context) -> Text<'static> {
    Text::new(date_of(moment, cx).calendar().month_name())
}

macro_rules! named_fields {
    ($($(#[$doc:meta])* $name:ident = |$part:ident: $of:ident| $value:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(moment: impl Moment, cx: &Context) -> i64 {
            let $part = $of(moment, cx);
            $value
        }
    )*};
}

named_fields! {
    /// The year.
    year = |date: date_of| date.calendar().year;
    /// The month, from 1.
    month = |date: date_of| date.calendar().twin.month().into();
    /// The day of the month, from 1.
    day = |date: date_of| date.calendar().twin.day().into();
    /// Days since Sunday.
    day_of_week = |date: date_of| date.calendar().weekday().into();
    /// The weekday, from 1 for Sunday.
    weekday_number = |date: date_of| i64::from(date.calendar().weekday()) + 1;
    /// The day of the year, from 1.
    day_of_year = |date: date_of| date.calendar().twin.day_of_year().into();
    /// The ISO week, from 1.
    week_of_year = |date: date_of| date.calendar().twin.iso_week_date().week().into();
    /// The hour of the day.
    hour = |time: time_of| time.0 / HOUR;
    /// The minute of the hour.
    minute = |time: time_of| time.0 % HOUR / MINUTE;
    /// The whole second of the minute.
    second = |time: time_of| time.0 % MINUTE / SECOND;
    /// The microsecond of the second.
    microsecond = |time: time_of| time.0 % SECOND;
}
