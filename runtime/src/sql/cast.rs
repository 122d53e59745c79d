//! Conversions between types.

use super::schemaless::{NOT_A_NUMBER, number};
use crate::value::{Datum, Json, Number, Numeric, Text};
use crate::{Context, Fault};

/// From here up, a float has no fraction and may have lost digits.
pub(super) const WHOLE_FLOATS: f64 = (1_i64 << 52) as f64;

/// A type that an input field or a quoted literal can be read as.
pub trait FromJson<'a>: Sized {
    /// The value, if it fits this type.
    fn from_json(value: Json<'a>, cx: &'a Context) -> Result<Self, Fault>;
}

impl<'a> FromJson<'a> for Json<'a> {
    #[inline]
    fn from_json(value: Json<'a>, _: &Context) -> Result<Self, Fault> {
        Ok(value)
    }
}

impl<'a> FromJson<'a> for Text<'a> {
    #[inline]
    fn from_json(value: Json<'a>, cx: &'a Context) -> Result<Self, Fault> {
        match value {
            Json::Array(_) | Json::Object(_) => Err(Fault("not text")),
            _ => Ok(to_text(value, cx)),
        }
    }
}

macro_rules! from_json {
    ($($($type:ty),* => $convert:ident;)*) => {$($(
        impl FromJson<'_> for $type {
            #[inline]
            fn from_json(value: Json<'_>, _: &Context) -> Result<Self, Fault> {
                $convert(value)
            }
        }
    )*)*};
}

from_json! {
    bool => exact_bool;
    i16, i32, i64 => exact_int;
    Numeric => json_to_numeric;
    f32 => json_to_real;
    f64 => json_to_double;
}

#[inline]
fn exact_bool(value: Json<'_>) -> Result<bool, Fault> {
    let truth = match value {
        Json::Bool(truth) => Some(truth),
        Json::Text(text) => parse_bool(text.as_bytes().trim_ascii()),
        _ => value.number().map(Number::to_f64).filter(|n| [0.0, 1.0].contains(n)).map(is_nonzero),
    };
    truth.ok_or(Fault("not a boolean"))
}

/// Reads any unambiguous start of a word for true or false, as Postgres does.
fn parse_bool(text: &[u8]) -> Option<bool> {
    let starts_any = |words: [&str; 4]| {
        let mut starts = words.iter().filter_map(|word| word.as_bytes().get(..text.len()));
        starts.any(|start| start.eq_ignore_ascii_case(text))
    };
    let truth = starts_any(["true", "yes", "on", "1"]);
    (truth != starts_any(["false", "no", "off", "0"])).then_some(truth)
}

#[inline]
pub(super) fn exact_int<T: TryFrom<i64>>(value: Json<'_>) -> Result<T, Fault> {
    match number(value)? {
        Number::Int(int) => narrow(int),
        Number::Float(float) if float.fract() == 0.0 => json_to_int(value),
        Number::Float(_) => Err(Fault("not a whole number")),
    }
}

/// Parses text.
#[inline]
pub fn from_text<'a, T: FromJson<'a>>(text: Text<'a>, cx: &'a Context) -> Result<T, Fault> {
    T::from_json(Json::Text(text), cx)
}

/// Parses an exact decimal.
pub fn text_to_numeric(text: Text<'_>) -> Result<Numeric, Fault> {
    text.as_str().parse()
}

/// Any value as text. A JSON string gives its contents.
#[inline]
pub fn to_text<'a>(value: impl Into<Datum<'a>>, cx: &'a Context) -> Text<'a> {
    match value.into() {
        Datum::Text(text) | Datum::Json(Json::Text(text) | Json::Number(text)) => text,
        Datum::Bool(truth) => Text::new(if truth { "true" } else { "false" }),
        other => cx.text(|out| other.write_text(out, cx.zone())),
    }
}

/// A value other than null as JSON. Text, dates and times become strings.
#[inline]
pub fn to_json<'a>(value: Datum<'a>, cx: &'a Context) -> Json<'a> {
    match value {
        Datum::Bool(truth) => Json::Bool(truth),
        Datum::Int(int) => Json::Int(int),
        Datum::Float(float) => Json::Float(float),
        Datum::Real(real) if !real.is_finite() => Json::Float(real.into()),
        Datum::Text(text) => Json::Text(text),
        Datum::Json(json) => json,
        Datum::Numeric(numeric) => {
            numeric.to_number().map_or_else(|| spelled(value, cx), Json::from)
        }
        _ => spelled(value, cx),
    }
}

/// The number, or the string without escapes, that a value is written as.
fn spelled<'a>(value: Datum<'_>, cx: &'a Context) -> Json<'a> {
    match cx.build(|out| value.write_json(out)) {
        [b'"', contents @ .., b'"'] => Json::Text(Text::from_valid(contents)),
        digits => Json::Number(Text::from_valid(digits)),
    }
}

/// A boolean, a word for one, or whether a number is other than zero.
#[inline]
pub fn json_to_bool(value: Json<'_>) -> Result<bool, Fault> {
    value.number().map_or_else(|| exact_bool(value), |number| Ok(is_nonzero(number.to_f64())))
}

/// The nearest integer. Ties go to the even one.
#[inline]
pub fn json_to_int<T: TryFrom<i64>>(value: Json<'_>) -> Result<T, Fault> {
    match number(value)? {
        Number::Int(int) => narrow(int),
        Number::Float(float) if float.abs() < WHOLE_FLOATS || matches!(value, Json::Float(_)) => {
            float_to_int(float)
        }
        Number::Float(_) => numeric_to_int(json_to_numeric(value)?),
    }
}

/// A number with the digits it was written with.
pub fn json_to_numeric(value: Json<'_>) -> Result<Numeric, Fault> {
    match value {
        Json::Int(int) => Ok(int.into()),
        Json::Float(float) => float.try_into(),
        Json::Number(text) | Json::Text(text) => text_to_numeric(text),
        _ => Err(NOT_A_NUMBER),
    }
}

/// The nearest single-precision float.
#[inline]
pub fn json_to_real(value: Json<'_>) -> Result<f32, Fault> {
    double_to_real(json_to_double(value)?)
}

/// The nearest float. Text may also name NaN or an infinity.
#[inline]
pub fn json_to_double(value: Json<'_>) -> Result<f64, Fault> {
    match value {
        Json::Float(float) => Ok(float),
        Json::Text(text) => parse_double(text),
        _ => {
            let float = value.number().ok_or(NOT_A_NUMBER)?.to_f64();
            if float.is_finite() { Ok(float) } else { Err(Fault::OUT_OF_RANGE) }
        }
    }
}

pub(super) fn parse_double(text: Text<'_>) -> Result<f64, Fault> {
    let text = text.as_bytes().trim_ascii();
    let float: f64 = fast_float2::parse(text).map_err(|_| NOT_A_NUMBER)?;
    let overflowed = float.is_infinite() && text.iter().any(u8::is_ascii_digit);
    if overflowed { Err(Fault::OUT_OF_RANGE) } else { Ok(float) }
}

/// A conversion that loses nothing.
#[inline]
pub fn widen<Narrow, Wide: From<Narrow>>(value: Narrow) -> Wide {
    value.into()
}

/// An integer as a smaller type.
#[inline]
pub fn narrow<Wide, Narrow: TryFrom<Wide>>(int: Wide) -> Result<Narrow, Fault> {
    int.try_into().map_err(|_| Fault::OUT_OF_RANGE)
}

/// A number as a boolean.
#[inline]
pub fn is_nonzero<T: Default + PartialEq>(number: T) -> bool {
    number != T::default()
}

/// An integer as an exact decimal.
#[inline]
pub fn int_to_numeric(int: impl Into<i64>) -> Numeric {
    int.into().into()
}

/// The nearest single-precision float.
#[inline]
pub fn int_to_real(int: impl Into<i64>) -> f32 {
    int.into() as f32
}

/// The nearest float.
#[inline]
pub fn int_to_double(int: impl Into<i64>) -> f64 {
    int.into() as f64
}

/// The nearest integer. Ties go away from zero.
pub fn numeric_to_int<T: TryFrom<i64>>(numeric: Numeric) -> Result<T, Fault> {
    let Some(Numeric::Finite(whole)) = numeric.round(0) else { return Err(Fault::OUT_OF_RANGE) };
    narrow::<i128, i64>(whole.mantissa()).and_then(narrow)
}

/// The nearest single-precision float.
#[inline]
pub fn numeric_to_real(numeric: Numeric) -> f32 {
    numeric.to_f64() as f32
}

/// The nearest float.
#[inline]
pub fn numeric_to_double(numeric: Numeric) -> f64 {
    numeric.to_f64()
}

/// The nearest integer. Ties go to the even one.
#[inline]
pub fn float_to_int<T: TryFrom<i64>>(float: impl Into<f64>) -> Result<T, Fault> {
    const LOWEST: f64 = i64::MIN as f64;
    let whole = float.into().round_ties_even();
    if (LOWEST..-LOWEST).contains(&whole) { narrow(whole as i64) } else { Err(Fault::OUT_OF_RANGE) }
}

/// The digits that a float is sure of.
pub fn float_to_numeric(float: impl TryInto<Numeric, Error = Fault>) -> Result<Numeric, Fault> {
    float.try_into()
}

/// The nearest single-precision float.
#[inline]
pub fn double_to_real(float: f64) -> Result<f32, Fault> {
    let real = float as f32;
    if real.is_finite() == float.is_finite() { Ok(real) } else { Err(Fault::OUT_OF_RANGE) }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, numeric, shown};
    use super::*;

    /// What each of the JSON values gives in a column of type `T`.
    fn fit<'a, T: FromJson<'a> + Into<Datum<'a>>>(values: &'a str, cx: &'a Context) -> String {
        let values = json(values, cx).elements(cx).flatten();
        values.map(|value| shown(T::from_json(value, cx))).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn integers_take_whole_numbers_only() {
        let cx = &Context::default();
        assert_eq!(
            fit::<i16>(r#"[12, 12.0, " +012 ", 1e2, 12.5, 40000, "", true]"#, cx),
            "12, 12, 12, 100, not a whole number, out of range, not a number, not a number"
        );
        assert_eq!(
            fit::<i64>("[9007199254740993.0, -9223372036854775808, -9223372036854775809]", cx),
            "9007199254740993, -9223372036854775808, out of range"
        );
    }

    #[test]
    fn floats_take_special_words_but_no_overflow() {
        let cx = &Context::default();
        assert_eq!(
            fit::<f64>(r#"[1.5, " .5", "nan", "-Infinity", 1e999, "1e999", "1 2"]"#, cx),
            "1.5, 0.5, NaN, -Infinity, out of range, out of range, not a number"
        );
        assert_eq!(fit::<f32>("[36.2, 1e39]", cx), "36.2, out of range");
    }

    #[test]
    fn decimals_keep_their_digits() {
        assert_eq!(
            fit::<Numeric>(
                r#"[1.50, 12345678901234567890.12345, "2.", 1.23e-3, 1e-40, " +inF", 1e29, "1_0"]"#,
                &Context::default()
            ),
            "1.50, 12345678901234567890.12345, 2, 0.00123, 0, Infinity, out of range, not a number"
        );
    }

    #[test]
    fn booleans_take_words_and_bits() {
        let cx = &Context::default();
        assert_eq!(fit::<bool>(r#"[true, " TrUe ", "y", "on", "1", 1]"#, cx), ["t"; 6].join(", "));
        assert_eq!(fit::<bool>(r#"[false, "f", "no", "off", "0", 0]"#, cx), ["f"; 6].join(", "));
        assert_eq!(fit::<bool>(r#"["o", "", "truer", 2]"#, cx), ["not a boolean"; 4].join(", "));
        assert_eq!(json_to_bool(Json::Float(-2.5)), Ok(true));
    }

    #[test]
    fn text_takes_scalars_and_a_cast_takes_anything() {
        let cx = &Context::default();
        assert_eq!(fit::<Text>(r#"["a", 1.50, true, []]"#, cx), "a, 1.50, true, not text");
        assert_eq!(to_text(json("[1, 2]", cx), cx).as_str(), "[1,2]");
        assert_eq!(to_text(true, cx).as_str(), "true");
    }

    #[test]
    fn floats_round_to_even_and_decimals_away_from_zero() {
        assert_eq!([4.5, 5.5, -0.5].map(float_to_int), [Ok(4), Ok(6), Ok(0)]);
        assert_eq!(["4.5", "-4.5"].map(numeric).map(numeric_to_int), [Ok(5), Ok(-5)]);
        assert_eq!(json_to_int(Json::Text(Text::new("2.5"))), Ok(2));
        assert_eq!(
            [f64::NAN, 2_f64.powi(63)].map(float_to_int::<i64>),
            [Err(Fault::OUT_OF_RANGE); 2]
        );
    }

    #[test]
    fn a_float_sheds_its_noise_as_a_decimal() {
        let decimals = [0.1 + 0.2, 84.35499999999999, 1e-30, 1e29].map(float_to_numeric);
        assert_eq!(decimals.map(shown), ["0.3", "84.355", "0", "out of range"]);
    }

    #[test]
    fn json_keeps_the_value() {
        let cx = &Context::default();
        let long = "0.12345678901234567890";
        assert_eq!(to_json(numeric("2.50").into(), cx), Json::Float(2.5));
        assert_eq!(to_json(numeric("7").into(), cx), Json::Int(7));
        assert_eq!(to_json(numeric(long).into(), cx), Json::Number(Text::new(long)));
        assert_eq!(to_json(36.2_f32.into(), cx), Json::Number(Text::new("36.2")));
        assert_eq!(to_json(crate::value::Date(0).into(), cx), Json::Text(Text::new("1970-01-01")));
    }
}
