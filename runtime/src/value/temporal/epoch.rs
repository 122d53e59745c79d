//! Instants written as numbers.

use std::ops::Range;

use super::{DAY, MILLISECOND, SECOND};
use crate::Fault;
use crate::value::{Micros, Number};

/// The years 1 to 9999.
pub(crate) const USUAL_YEARS: Range<Micros> = -719_162 * DAY..2_932_897 * DAY;

/// The years 2000 to 2099, in seconds.
const THIS_CENTURY: Range<f64> = 946_684_800.0..4_102_444_800.0;

/// The same years as a spreadsheet counts them, in days since 1900.
const SERIAL_DATES: Range<f64> = 36_526.0..73_051.0;

pub(crate) const SERIAL_DATE: Fault = Fault(
    "this looks like a spreadsheet's serial date; format the column as dates and save the file again",
);

/// Whether a spreadsheet may have meant the number as a date.
pub(crate) fn may_be_serial_date(number: Number) -> bool {
    SERIAL_DATES.contains(&number.to_f64())
}

/// Refuses a serial date with a time of day. A whole one could be milliseconds since some start.
pub(crate) fn unless_serial_time(number: Number) -> Result<Number, Fault> {
    let is_serial = may_be_serial_date(number) && number.to_f64().fract() != 0.0;
    if is_serial { Err(SERIAL_DATE) } else { Ok(number) }
}

/// What a number counts since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum EpochUnit {
    Seconds,
    Millis,
    Micros,
    Nanos,
}

impl EpochUnit {
    /// Milliseconds, unless by its size the number is an instant of this century in another unit.
    #[inline]
    pub fn guess(number: Number) -> Self {
        [(Self::Seconds, 1.0), (Self::Micros, 1e6), (Self::Nanos, 1e9)]
            .into_iter()
            .find(|(_, scale)| {
                (THIS_CENTURY.start * scale..THIS_CENTURY.end * scale).contains(&number.to_f64())
            })
            .map_or(Self::Millis, |(unit, _)| unit)
    }

    /// RisingWave's rule: the largest unit that gives a year before about 5000.
    #[inline]
    pub fn by_magnitude(number: Number) -> Self {
        match number.to_f64().abs() {
            ..1e11 => Self::Seconds,
            ..1e14 => Self::Millis,
            ..1e17 => Self::Micros,
            _ => Self::Nanos,
        }
    }

    /// The instant that is `number` of this unit after 1970, within the years 1 to 9999.
    #[inline]
    pub fn to_micros(self, number: Number) -> Result<Micros, Fault> {
        let (times, over) = match self {
            Self::Seconds => (SECOND, 1),
            Self::Millis => (MILLISECOND, 1),
            Self::Micros => (1, 1),
            Self::Nanos => (1, 1000),
        };
        let micros = match number {
            Number::Int(int) if over == 1 => int.saturating_mul(times),
            Number::Int(int) => int.div_euclid(over),
            Number::Float(float) if float.is_nan() => Micros::MAX,
            Number::Float(float) => {
                (float * times as f64 / over as f64).round_ties_even() as Micros
            }
        };
        if USUAL_YEARS.contains(&micros) {
            Ok(micros)
        } else {
            Err(Fault("not a time within the years 1 to 9999"))
        }
    }
}
