//! Rounding floats and decimals.

use rust_decimal::RoundingStrategy;

use super::cast::WHOLE_FLOATS;
use crate::Fault;
use crate::value::Numeric;

/// More places, either side of the point, than any float has digits in.
const MOST_PLACES: i64 = 400;

/// The nearest whole number. Ties go to the even one.
#[inline]
pub fn round(float: f64) -> f64 {
    float.round_ties_even()
}

/// The nearest whole number. Ties go away from zero.
#[inline]
pub fn round_away(float: f64) -> f64 {
    round_to(float, 0)
}

/// The nearest whole number that is not smaller.
#[inline]
pub fn ceil(float: f64) -> f64 {
    float.ceil()
}

/// The nearest whole number that is not larger.
#[inline]
pub fn floor(float: f64) -> f64 {
    float.floor()
}

/// The number without its fraction.
#[inline]
pub fn trunc(float: f64) -> f64 {
    float.trunc()
}

/// -1, 0 or 1.
#[inline]
pub fn sign(float: f64) -> f64 {
    if float == 0.0 { 0.0 } else { float.signum() }
}

/// Rounds to `places` after the point, or before it if negative. Ties go away from zero.
#[inline]
pub fn round_to(float: f64, places: i64) -> f64 {
    at_places(float, places, f64::round)
}

/// Drops the digits after `places`.
#[inline]
pub fn trunc_to(float: f64, places: i64) -> f64 {
    // 0.29 has two places, although a hundred times it is just under 29.
    if round_to(float, places) == float { float } else { at_places(float, places, f64::trunc) }
}

#[inline]
fn at_places(float: f64, places: i64, to_whole: impl FnOnce(f64) -> f64) -> f64 {
    let scale = 10_f64.powi(bounded(places).abs());
    let scaled = if places < 0 { float / scale } else { float * scale };
    if scaled.is_nan() || scaled.abs() >= WHOLE_FLOATS {
        return float;
    }
    match to_whole(scaled) {
        0.0 => 0.0,
        whole if places < 0 => whole * scale,
        whole => whole / scale,
    }
}

#[inline]
fn bounded(places: i64) -> i32 {
    places.clamp(-MOST_PLACES, MOST_PLACES) as i32
}

/// The nearest whole number. Ties go away from zero.
pub fn round_numeric(numeric: Numeric) -> Result<Numeric, Fault> {
    round_numeric_to(numeric, 0)
}

/// The nearest whole number that is not smaller.
pub fn ceil_numeric(numeric: Numeric) -> Numeric {
    numeric.map(|decimal| decimal.ceil())
}

/// The nearest whole number that is not larger.
pub fn floor_numeric(numeric: Numeric) -> Numeric {
    numeric.map(|decimal| decimal.floor())
}

/// The number without its fraction.
pub fn trunc_numeric(numeric: Numeric) -> Numeric {
    numeric.map(|decimal| decimal.trunc())
}

/// -1, 0 or 1.
pub fn sign_numeric(numeric: Numeric) -> Numeric {
    match numeric {
        Numeric::NaN => numeric,
        _ => Numeric::from(numeric.cmp(&Numeric::default()) as i64),
    }
}

/// Rounds to `places` after the point, or before it if negative. Ties go away from zero.
pub fn round_numeric_to(numeric: Numeric, places: i64) -> Result<Numeric, Fault> {
    numeric.round(bounded(places)).ok_or(Fault::OUT_OF_RANGE)
}

/// Drops the digits after `places`.
pub fn trunc_numeric_to(numeric: Numeric, places: i64) -> Result<Numeric, Fault> {
    numeric.round_by(bounded(places), RoundingStrategy::ToZero).ok_or(Fault::OUT_OF_RANGE)
}

/// The number without zeros at the end of its fraction.
pub fn trim_scale(numeric: Numeric) -> Numeric {
    numeric.map(|decimal| decimal.normalize())
}

#[cfg(test)]
mod tests {
    use super::super::testing::{numeric, printed, shown};
    use super::*;

    #[test]
    fn floats_round_at_any_place() {
        let rounded =
            [2, 10, 0, -1, -3, i64::MAX, i64::MIN].map(|places| round_to(-512.567, places));
        assert_eq!(rounded, [-512.57, -512.567, -513.0, -510.0, -1000.0, -512.567, 0.0]);
        assert_eq!([round(2.5), round_away(2.5), round_to(1e300, 20)], [2.0, 3.0, 1e300]);
        assert_eq!(
            [trunc_to(0.29, 2), trunc_to(-2.567, 1), trunc_to(199.0, -2)],
            [0.29, -2.5, 100.0]
        );
    }

    #[test]
    fn decimals_round_away_from_zero_and_are_never_padded() {
        let round = |text, places| shown(round_numeric_to(numeric(text), places));
        assert_eq!([round("1.1987", 2), round("80.8", 2), round("-0.1", 0)], ["1.20", "80.8", "0"]);
        assert_eq!([round("-15", -1), round("14.9", -1), round("5", -99)], ["-20", "10", "0"]);
        assert_eq!(round("79228162514264337593543950335", -1), "out of range");
        assert_eq!(shown(trunc_numeric_to(numeric("-1.99"), 1)), "-1.9");
    }

    #[test]
    fn decimals_become_whole() {
        let functions = [ceil_numeric, floor_numeric, trunc_numeric, sign_numeric, trim_scale];
        assert_eq!(
            functions.map(|apply| printed(apply(numeric("-0.50")))),
            ["0", "-1", "0", "-1", "-0.5"]
        );
        assert_eq!(functions.map(|apply| apply(Numeric::NaN)), [Numeric::NaN; 5]);
    }
}
