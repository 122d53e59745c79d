//! Instants written as numbers.

use std::ops::Range;

use super::{DAY, MILLISECOND, SECOND};
use crate::Fault;
use crate::value::{Micros, Number};

/// The years 1 to 9999.
pub(crate) const USUAL_YEARS: Range<Micros> = -719_162 * DAY..2_932_897 * DAY;

/// The years 2000 to 2099, in seconds.
const THIS_CENTURY: Range<f64> = 946_684_800.0..4_102_444_800.0;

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
