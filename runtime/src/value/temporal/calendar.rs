//! The Gregorian calendar and time zones, for every value that the types can hold.

use jiff::civil;
use jiff::tz::{Offset, TimeZone};

use super::{DAY, Date, SECOND, Time, Timestamp, Timestamptz};
use crate::value::Micros;

/// Dates and weekdays repeat after this many years, or days.
const CYCLE_YEARS: i32 = 400;
const CYCLE_DAYS: i32 = 146_097;

/// A date's place in the calendar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CalendarDay {
    pub year: i32,
    /// The same day a whole number of cycles away, in a year that jiff supports.
    pub twin: civil::Date,
}

/// The instant that jiff supports which is nearest to `micros`.
#[inline]
fn nearest_instant(micros: Micros) -> jiff::Timestamp {
    let limit = if micros < 0 { jiff::Timestamp::MIN } else { jiff::Timestamp::MAX };
    jiff::Timestamp::from_second(micros.div_euclid(SECOND)).unwrap_or(limit)
}

impl Date {
    #[inline]
    pub(crate) fn calendar(self) -> CalendarDay {
        let midnight = Micros::from(self.0.rem_euclid(CYCLE_DAYS)) * DAY;
        let twin = Offset::UTC.to_datetime(nearest_instant(midnight)).date();
        let year = i32::from(twin.year()) + self.0.div_euclid(CYCLE_DAYS) * CYCLE_YEARS;
        CalendarDay { year, twin }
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

impl Timestamptz {
    /// How far the clocks in `zone` are ahead of UTC at this instant.
    #[inline]
    pub(crate) fn offset_in(self, zone: &TimeZone) -> Micros {
        Micros::from(zone.to_offset(nearest_instant(self.0)).seconds()) * SECOND
    }

    /// What the clocks in `zone` read at this instant.
    #[inline]
    pub fn to_local(self, zone: &TimeZone) -> Timestamp {
        Timestamp(self.0.saturating_add(self.offset_in(zone)))
    }
}
