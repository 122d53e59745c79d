//! Operators, casts and functions on dates, times and intervals.

mod convert;
mod field;
mod format;
mod operator;
mod pattern;
mod shift;
#[cfg(test)]
mod tests;
mod window;

pub use convert::*;
pub use field::*;
pub use format::*;
pub use operator::*;
pub use shift::*;
pub use window::*;

use jiff::tz::TimeZone;

use crate::Fault;
use crate::value::{Interval, Micros, Timestamp, Timestamptz};

const UNSUITABLE_UNIT: Fault = Fault("this unit does not apply here");

/// A timestamp, with or without a zone. One without is the same in every zone.
pub trait Moment: Copy {
    /// Microseconds since 1970.
    fn micros(self) -> Micros;

    /// The inverse of [`Moment::micros`].
    fn from_micros(micros: Micros) -> Self;

    /// The zone whose clocks show this kind of moment, if the rule file's is `zone`.
    fn clock_zone(zone: &TimeZone) -> &TimeZone;

    /// The moment an interval later.
    fn after(self, interval: Interval, zone: &TimeZone) -> Result<Self, Fault>;

    /// What the clocks read.
    #[inline]
    fn local(self, zone: &TimeZone) -> Timestamp {
        Timestamptz(self.micros()).to_local(Self::clock_zone(zone))
    }

    /// How far the clocks are ahead of UTC.
    #[inline]
    fn offset(self, zone: &TimeZone) -> Micros {
        Timestamptz(self.micros()).offset_in(Self::clock_zone(zone))
    }
}

impl Moment for Timestamptz {
    #[inline]
    fn micros(self) -> Micros {
        self.0
    }

    #[inline]
    fn from_micros(micros: Micros) -> Self {
        Self(micros)
    }

    #[inline]
    fn clock_zone(zone: &TimeZone) -> &TimeZone {
        zone
    }

    #[inline]
    fn after(self, interval: Interval, zone: &TimeZone) -> Result<Self, Fault> {
        self.plus(interval, zone)
    }
}

impl Moment for Timestamp {
    #[inline]
    fn micros(self) -> Micros {
        self.0
    }

    #[inline]
    fn from_micros(micros: Micros) -> Self {
        Self(micros)
    }

    #[inline]
    fn clock_zone(_: &TimeZone) -> &TimeZone {
        static UTC: TimeZone = TimeZone::UTC;
        &UTC
    }

    #[inline]
    fn after(self, interval: Interval, _: &TimeZone) -> Result<Self, Fault> {
        self.plus(interval)
    }
}
