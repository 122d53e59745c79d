//! The Gregorian calendar, for every value that the types can hold.

use jiff::civil;
use jiff::tz::Offset;

use super::{DAY, Date, HOUR, MINUTE, SECOND, Time, Timestamp};
use crate::Fault;
use crate::value::Micros;

pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(crate) const WEEKDAY_NAMES: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// Dates and weekdays repeat after this many years, or days.
const CYCLE_YEARS: i64 = 400;
const CYCLE_DAYS: i64 = 146_097;

const EPOCH: civil::Date = civil::Date::constant(1970, 1, 1);
const NO_SUCH_DATE: Fault = Fault("no such date in the calendar");

/// A date's place in the calendar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CalendarDay {
    pub year: i64,
    /// The same day a whole number of cycles away, in a year that jiff supports.
    pub twin: civil::Date,
}

impl CalendarDay {
    /// Months since January of the year 0.
    pub fn months(self) -> i64 {
        self.year * 12 + i64::from(self.twin.month() - 1)
    }

    /// Days since Sunday.
    pub fn weekday(self) -> i8 {
        self.twin.weekday().to_sunday_zero_offset()
    }

    /// The year that this day's ISO week belongs to.
    pub fn iso_year(self) -> i64 {
        self.year + i64::from(self.twin.iso_week_date().year() - self.twin.year())
    }

    pub fn month_name(self) -> &'static str {
        MONTH_NAMES[self.twin.month() as usize - 1]
    }

    pub fn weekday_name(self) -> &'static str {
        WEEKDAY_NAMES[self.weekday() as usize]
    }
}

/// The second that jiff supports which is nearest to `micros`.
#[inline]
pub(super) fn nearest_instant(micros: Micros) -> jiff::Timestamp {
    let limit = if micros < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
    jiff::Timestamp::from_second(micros.div_euclid(SECOND)).unwrap_or(limit)
}

impl Date {
    /// The date with this year, month and day, if there is one.
    #[inline]
    pub fn from_parts(year: i64, month: i64, day: i64) -> Result<Self, Fault> {
        let (Ok(month), Ok(day)) = (month.try_into(), day.try_into()) else {
            return Err(NO_SUCH_DATE);
        };
        let twin = civil::Date::new(year.rem_euclid(CYCLE_YEARS) as i16, month, day)
            .map_err(|_| NO_SUCH_DATE)?;
        let days = i128::from(twin.duration_since(EPOCH).as_hours() / 24)
            + i128::from(year.div_euclid(CYCLE_YEARS)) * i128::from(CYCLE_DAYS);
        days.try_into().map(Self).map_err(|_| Fault::OUT_OF_RANGE)
    }

    /// The first day of the month that is `months` after January of the year 0.
    pub(crate) fn first_of_month(months: i64) -> Result<Self, Fault> {
        Self::from_parts(months.div_euclid(12), months.rem_euclid(12) + 1, 1)
    }

    /// This date at a time of day.
    #[inline]
    pub fn at(self, time: Time) -> Result<Timestamp, Fault> {
        let micros = Micros::from(self.0).checked_mul(DAY).and_then(|day| day.checked_add(time.0));
        micros.map(Timestamp).ok_or(Fault::OUT_OF_RANGE)
    }

    #[inline]
    pub(crate) fn calendar(self) -> CalendarDay {
        let days = i64::from(self.0);
        let midnight = nearest_instant(days.rem_euclid(CYCLE_DAYS) * DAY);
        let twin = Offset::UTC.to_datetime(midnight).date();
        let year = i64::from(twin.year()) + days.div_euclid(CYCLE_DAYS) * CYCLE_YEARS;
        CalendarDay { year, twin }
    }
}

impl Time {
    /// The start of the day.
    pub const MIDNIGHT: Self = Self(0);

    /// The time with this hour, minute and `micros` past the minute. It may be a leap second, or `24:00`.
    #[inline]
    pub fn from_parts(hour: i64, minute: i64, micros: Micros) -> Result<Self, Fault> {
        let is_usual = (0..24).contains(&hour)
            && (0..60).contains(&minute)
            && (0..MINUTE + SECOND).contains(&micros);
        if is_usual || (hour, minute, micros) == (24, 0, 0) {
            Ok(Self(hour * HOUR + minute * MINUTE + micros))
        } else {
            Err(Fault("no such time of day"))
        }
    }
}

impl Timestamp {
    /// The date.
    #[inline]
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(DAY) as i32)
    }

    /// The time of day.
    #[inline]
    pub fn time(self) -> Time {
        Time(self.0.rem_euclid(DAY))
    }
}
