//! Units of time and fields of a date.

use super::{DAY, HOUR, MILLISECOND, MINUTE, SECOND};
use crate::value::Micros;

macro_rules! units {
    ($($(#[$doc:meta])* $unit:ident = $name:literal $(| $other:literal)*;)*) => {
        /// A unit of time, or a field of a date.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Unit {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $unit,)*
        }

        impl Unit {
            /// The usual name of each unit.
            pub const NAMES: &[&str] = &[$($name),*];

            const SPELLINGS: &[(&str, Self)] = &[$(($name, Self::$unit), $(($other, Self::$unit),)*)*];
        }
    };
}

units! {
    Microsecond = "microsecond" | "microseconds" | "us" | "µs" | "μs" | "usec" | "usecs" | "mcs";
    Millisecond = "millisecond" | "milliseconds" | "ms" | "msec" | "msecs";
    Second = "second" | "seconds" | "s" | "ss" | "sec" | "secs";
    Minute = "minute" | "minutes" | "mi" | "n" | "min" | "mins";
    Hour = "hour" | "hours" | "h" | "hh" | "hr" | "hrs";
    Day = "day" | "days" | "d" | "dd";
    Week = "week" | "weeks" | "wk" | "ww";
    Month = "month" | "months" | "m" | "mm" | "mon" | "mons";
    Quarter = "quarter" | "quarters" | "q" | "qq" | "qtr";
    Year = "year" | "years" | "yy" | "yyyy" | "yr" | "yrs";
    Decade = "decade" | "decades";
    Century = "century" | "centuries";
    Millennium = "millennium" | "millennia" | "millenniums";
    DayOfYear = "dayofyear" | "doy" | "dy" | "y";
    /// The week starts on Sunday.
    Weekday = "weekday" | "dow" | "dayofweek" | "dw" | "w";
    /// Monday is 1, and Sunday is 7.
    IsoWeekday = "isodow";
    /// The year that the ISO week belongs to.
    IsoYear = "isoyear";
    /// Seconds since 1970.
    Epoch = "epoch";
    /// Days since 24 November 4714 BC.
    Julian = "julian";
    /// The offset from UTC, in seconds.
    Timezone = "timezone";
    TimezoneHour = "timezone_hour";
    TimezoneMinute = "timezone_minute";
}

impl Unit {
    /// The unit with this name, in any letter case. As in Azure, `m` is a month.
    pub fn parse(name: &str) -> Option<Self> {
        let found =
            Self::SPELLINGS.iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(name));
        found.map(|(_, unit)| *unit)
    }

    /// The unit with this name inside an interval, where `m` is a minute and `mm` is unclear.
    pub(super) fn parse_length(name: &str) -> Option<Self> {
        match name {
            "m" | "M" => Some(Self::Minute),
            "w" | "W" => Some(Self::Week),
            "y" | "Y" => Some(Self::Year),
            _ if name.eq_ignore_ascii_case("mm") => None,
            _ => Self::parse(name),
        }
    }

    /// The length of a unit up to a week.
    #[inline]
    pub fn micros(self) -> Option<Micros> {
        Some(match self {
            Self::Microsecond => 1,
            Self::Millisecond => MILLISECOND,
            Self::Second => SECOND,
            Self::Minute => MINUTE,
            Self::Hour => HOUR,
            Self::Day => DAY,
            Self::Week => 7 * DAY,
            _ => return None,
        })
    }

    /// The length in months of a unit from a month up.
    #[inline]
    pub fn months(self) -> Option<i64> {
        Some(match self {
            Self::Month => 1,
            Self::Quarter => 3,
            Self::Year => 12,
            Self::Decade => 120,
            Self::Century => 1200,
            Self::Millennium => 12_000,
            _ => return None,
        })
    }
}
