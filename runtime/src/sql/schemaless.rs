//! Arithmetic and comparison of values whose type is known only when they arrive.
//!
//! Numeric text counts as a number. Whole numbers stay exact until they outgrow 64 bits.

use std::cmp::Ordering;

use super::{arithmetic, cast, math, rounding, text};
use crate::value::{Json, Number, Text, Value};
use crate::{Context, Fault};

pub(super) const NOT_A_NUMBER: Fault = Fault("not a number");

/// The value of a number or of numeric text.
#[inline(always)]
pub fn number(value: Json<'_>) -> Result<Number, Fault> {
    match value {
        Json::Text(text) => number_in(text),
        _ => value.number(),
    }
    .ok_or(NOT_A_NUMBER)
}

/// Words such as "NaN" and "inf" stay text here, or they would pass every upper threshold.
fn number_in(text: Text<'_>) -> Option<Number> {
    let float = cast::parse_double(text).ok().filter(|float| float.is_finite())?;
    Some(text.as_str().trim_ascii().parse().map_or(Number::Float(float), Number::Int))
}

/// A number or numeric text as a computed number, and any other value as it is.
#[inline]
pub fn number_if_numeric(value: Json<'_>) -> Json<'_> {
    number(value).map_or(value, Json::from)
}

/// -1, 0 or 1. Beside a number, numeric text and booleans are numbers.
#[inline(always)]
pub fn compare(left: Json<'_>, right: Json<'_>) -> Result<i32, Fault> {
    let order = match (left, right) {
        (Json::Text(left), Json::Text(right)) => left.cmp(&right),
        _ => match (left.number(), right.number()) {
            (Some(first), Some(second)) => match first.compare(second) {
                // Ids too long for 64 bits may differ only in digits that a float drops.
                Ordering::Equal if matches!((left, right), (Json::Number(_), Json::Number(_))) => {
                    compare_others(left, right)?
                }
                order => order,
            },
            _ => compare_others(left, right)?,
        },
    };
    Ok(order as i32)
}

/// Whether [`compare`] gives 0. Values that it cannot compare are unequal.
#[inline(always)]
pub fn equals(left: Json<'_>, right: Json<'_>) -> bool {
    match (left, right) {
        (Json::Text(left), Json::Text(right)) => left == right,
        (Json::Bool(left), Json::Bool(right)) => left == right,
        _ => compare(left, right) == Ok(0),
    }
}

#[cold]
fn compare_others(left: Json<'_>, right: Json<'_>) -> Result<Ordering, Fault> {
    let coerced = |value| match value {
        Json::Bool(truth) => Ok(Number::Int(truth.into())),
        Json::Array(_) | Json::Object(_) => {
            Err(Fault("cannot compare an array or object with a number"))
        }
        _ => number(value).map_err(|_| Fault("cannot compare text with a number")),
    };
    match (type_name(left), type_name(right)) {
        (first, second) if first == second => Ok(left.compare(right)),
        ("number", _) | (_, "number") => Ok(coerced(left)?.compare(coerced(right)?)),
        ("string", "boolean") | ("boolean", "string") => {
            Err(Fault("cannot compare text with a boolean"))
        }
        _ => Err(Fault("cannot compare an array or object with another kind of value")),
    }
}

/// What JSON calls the value's type.
pub(super) fn type_name(value: Json<'_>) -> &'static str {
    match value {
        Json::Bool(_) => "boolean",
        Json::Int(_) | Json::Float(_) | Json::Number(_) => "number",
        Json::Text(_) => "string",
        Json::Array(_) => "array",
        Json::Object(_) => "object",
    }
}

/// The result of `exact`, if both operands are integers and it has one.
#[inline(always)]
fn exactly<'a>(
    left: Number,
    right: Number,
    exact: impl FnOnce(i64, i64) -> Option<i64>,
) -> Option<Json<'a>> {
    let (Number::Int(left), Number::Int(right)) = (left, right) else { return None };
    exact(left, right).map(Json::Int)
}

#[inline(always)]
fn binary<'a>(
    left: Json<'_>,
    right: Json<'_>,
    exact: impl FnOnce(i64, i64) -> Option<i64>,
    float: impl FnOnce(f64, f64) -> f64,
) -> Result<Json<'a>, Fault> {
    let (left, right) = (number(left)?, number(right)?);
    Ok(exactly(left, right, exact)
        .unwrap_or_else(|| Json::Float(float(left.to_f64(), right.to_f64()))))
}

#[inline(always)]
fn unary<'a>(
    value: Json<'_>,
    exact: impl FnOnce(i64) -> Option<i64>,
    float: impl FnOnce(f64) -> f64,
) -> Result<Json<'a>, Fault> {
    // Adding zero keeps "-0" out of the output.
    binary(value, Json::Int(0), |int, _| exact(int), |value, zero| float(value) + zero)
}

/// `left + right`.
#[inline(always)]
pub fn add<'a>(left: Json<'_>, right: Json<'_>) -> Result<Json<'a>, Fault> {
    binary(left, right, i64::checked_add, |left, right| left + right)
}

/// `left + right`, where that joins two texts.
#[inline(always)]
pub fn add_or_join<'a>(
    left: Json<'a>,
    right: Json<'a>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    match (left, right) {
        (Json::Text(left), Json::Text(right)) => text::append(left, right, cx).map(Json::Text),
        _ => add(left, right),
    }
}

/// `left - right`.
#[inline(always)]
pub fn subtract<'a>(left: Json<'_>, right: Json<'_>) -> Result<Json<'a>, Fault> {
    binary(left, right, i64::checked_sub, |left, right| left - right)
}

/// `left * right`.
#[inline(always)]
pub fn multiply<'a>(left: Json<'_>, right: Json<'_>) -> Result<Json<'a>, Fault> {
    binary(left, right, i64::checked_mul, |left, right| left * right)
}

/// `dividend / divisor`, which keeps its fraction.
#[inline(always)]
pub fn divide(dividend: Json<'_>, divisor: Json<'_>) -> Result<Option<f64>, Fault> {
    arithmetic::divide(number(dividend)?.to_f64(), number(divisor)?.to_f64())
}

/// `dividend % divisor`.
#[inline]
pub fn remainder<'a>(dividend: Json<'_>, divisor: Json<'_>) -> Result<Option<Json<'a>>, Fault> {
    let (dividend, divisor) = (number(dividend)?, number(divisor)?);
    let float = || arithmetic::remainder(dividend.to_f64(), divisor.to_f64()).map(Json::Float);
    Ok(exactly(dividend, divisor, arithmetic::remainder).or_else(float))
}

/// `base ^ exponent`.
#[inline]
pub fn power<'a>(base: Json<'_>, exponent: Json<'_>) -> Result<Json<'a>, Fault> {
    let (base, exponent) = (number(base)?, number(exponent)?);
    exactly(base, exponent, |base, exponent| base.checked_pow(exponent.try_into().ok()?))
        .map_or_else(|| math::power(base.to_f64(), exponent.to_f64()).map(Json::Float), Ok)
}

/// `-value`.
#[inline]
pub fn negate<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, i64::checked_neg, |float| -float)
}

/// `+value`.
#[inline]
pub fn identity<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    number(value).map(Json::from)
}

/// The number without its sign.
#[inline]
pub fn abs<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, i64::checked_abs, f64::abs)
}

/// -1, 0 or 1.
#[inline]
pub fn sign<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, |int| Some(int.signum()), rounding::sign)
}

/// The nearest whole number that is not smaller.
#[inline]
pub fn ceil<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, Some, f64::ceil)
}

/// The nearest whole number that is not larger.
#[inline]
pub fn floor<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, Some, f64::floor)
}

/// The nearest whole number. Ties go away from zero.
#[inline]
pub fn round<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, Some, f64::round)
}

/// The number without its fraction.
#[inline]
pub fn trunc<'a>(value: Json<'_>) -> Result<Json<'a>, Fault> {
    unary(value, Some, f64::trunc)
}

/// Rounds to `places`. Ties go away from zero.
#[inline]
pub fn round_to<'a>(value: Json<'_>, places: i64) -> Result<Json<'a>, Fault> {
    let exact =
        |int: i64| cast::numeric_to_int(rounding::round_numeric_to(int.into(), places).ok()?).ok();
    unary(value, exact, |float| rounding::round_to(float, places))
}

/// Drops the digits after `places`.
#[inline]
pub fn trunc_to<'a>(value: Json<'_>, places: i64) -> Result<Json<'a>, Fault> {
    let exact =
        |int: i64| cast::numeric_to_int(rounding::trunc_numeric_to(int.into(), places).ok()?).ok();
    unary(value, exact, |float| rounding::trunc_to(float, places))
}

/// `left & right`.
#[inline]
pub fn bit_and(left: Json<'_>, right: Json<'_>) -> Result<i64, Fault> {
    Ok(bits(left)? & bits(right)?)
}

/// `left | right`.
#[inline]
pub fn bit_or(left: Json<'_>, right: Json<'_>) -> Result<i64, Fault> {
    Ok(bits(left)? | bits(right)?)
}

/// `left # right`.
#[inline]
pub fn bit_xor(left: Json<'_>, right: Json<'_>) -> Result<i64, Fault> {
    Ok(bits(left)? ^ bits(right)?)
}

#[inline]
fn bits(value: Json<'_>) -> Result<i64, Fault> {
    cast::exact_int(value)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, shown};
    use super::*;
    use crate::Context;

    #[test]
    fn whole_numbers_stay_exact_until_they_overflow() {
        let cx = &Context::default();
        let id = json("9007199254740993", cx);
        assert_eq!(add(id, Json::Int(2)), Ok(Json::Int(9_007_199_254_740_995)));
        assert_eq!(remainder(id, Json::Int(10)), Ok(Some(Json::Int(3))));
        assert_eq!(
            [abs(id), ceil(id), floor(id), round(id), trunc(id), round_to(id, 2)],
            [identity(id); 6]
        );
        assert_eq!(trunc_to(id, -1), Ok(Json::Int(9_007_199_254_740_990)));
        assert_eq!(power(Json::Int(3), Json::Int(39)), Ok(Json::Int(3_i64.pow(39))));
        assert_eq!(multiply(Json::Int(i64::MAX), Json::Int(2)), Ok(Json::Float(2_f64.powi(64))));
        assert_eq!(negate(Json::Int(i64::MIN)), Ok(Json::Float(2_f64.powi(63))));
    }

    #[test]
    fn numeric_text_is_a_number() {
        let cx = &Context::default();
        assert_eq!(subtract(json(r#"" 007""#, cx), json(r#""0.5""#, cx)), Ok(Json::Float(6.5)));
        for other in [r#""NaN""#, r#""inf""#, r#""""#, "true", "[1]"].map(|text| json(text, cx)) {
            assert_eq!(add(other, Json::Int(1)), Err(NOT_A_NUMBER));
            assert_eq!(number_if_numeric(other), other);
        }
    }

    #[test]
    fn division_keeps_its_fraction_and_is_null_by_zero() {
        assert_eq!(divide(Json::Int(7), Json::Int(2)), Ok(Some(3.5)));
        assert_eq!(divide(Json::Int(7), Json::Int(0)), Ok(None));
        assert_eq!(remainder(Json::Int(7), Json::Int(0)), Ok(None));
        assert_eq!(remainder(Json::Float(6.25), Json::Int(3)), Ok(Some(Json::Float(0.25))));
    }

    #[test]
    fn bit_operators_take_any_whole_number() {
        let (high, low) = (Json::Int(3 << 40), Json::Float(2_f64.powi(40)));
        assert_eq!(
            [bit_and(high, low), bit_or(high, low), bit_xor(high, low)],
            [1, 3, 2].map(|bits| Ok(bits << 40))
        );
        assert_eq!(shown(bit_and(high, Json::Float(0.5))), "not a whole number");
    }

    #[test]
    fn ties_round_away_from_zero() {
        assert_eq!([2.5, -2.5, -0.2].map(Json::Float).map(round).map(shown), ["3", "-3", "0"]);
        assert_eq!([-2.5, 0.0].map(Json::Float).map(sign).map(shown), ["-1", "0"]);
    }

    #[test]
    fn comparison_coerces_only_beside_a_number() {
        let cx = &Context::default();
        for (left, right, expected) in [
            ("1.0", "1", "0"),
            ("9007199254740993", "9007199254740992.0", "1"),
            ("100000000000000000001", "100000000000000000002", "-1"),
            (r#""10""#, "9", "1"),
            (r#""10""#, r#""9""#, "-1"),
            ("true", "1", "0"),
            ("false", "true", "-1"),
            (r#"{"a":1,"b":2}"#, r#"{"b": 2.0, "a": 1}"#, "0"),
            (r#""hot""#, "9", "cannot compare text with a number"),
            (r#""true""#, "true", "cannot compare text with a boolean"),
            ("1", "[1]", "cannot compare an array or object with a number"),
        ] {
            let (left, right) = (json(left, cx), json(right, cx));
            assert_eq!(shown(compare(left, right)), expected, "{left:?} {right:?}");
            assert_eq!(compare(right, left), compare(left, right).map(|order| -order));
            assert_eq!(equals(left, right), expected == "0");
        }
    }
}
