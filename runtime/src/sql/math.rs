//! Powers, logarithms and trigonometry.

use rust_decimal::{Decimal, MathematicalOps};

use crate::Fault;
use crate::value::Numeric;

const NEGATIVE_ROOT: Fault = Fault("a negative number has no real root");
const NO_LOGARITHM: Fault = Fault("only a positive number has a logarithm");

macro_rules! total {
    ($($(#[$doc:meta])* $name:ident => $method:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(float: f64) -> f64 {
            float.$method()
        }
    )*};
}

total! {
    /// The cube root.
    cbrt => cbrt;
    /// The exponential.
    exp => exp;
    /// The sine.
    sin => sin;
    /// The cosine.
    cos => cos;
    /// The tangent.
    tan => tan;
    /// The inverse tangent.
    atan => atan;
    /// The hyperbolic sine.
    sinh => sinh;
    /// The hyperbolic cosine.
    cosh => cosh;
    /// The hyperbolic tangent.
    tanh => tanh;
    /// The inverse hyperbolic sine.
    asinh => asinh;
    /// Degrees as radians.
    radians => to_radians;
    /// Radians as degrees.
    degrees => to_degrees;
}

macro_rules! partial {
    ($($(#[$doc:meta])* $name:ident($float:ident) unless $outside:expr => $fault:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name($float: f64) -> Result<f64, Fault> {
            if $outside { Err($fault) } else { Ok($float.$name()) }
        }
    )*};
}

partial! {
    /// The square root.
    sqrt(float) unless float < 0.0 => NEGATIVE_ROOT;
    /// The natural logarithm.
    ln(float) unless float <= 0.0 => NO_LOGARITHM;
    /// The logarithm to base 10.
    log10(float) unless float <= 0.0 => NO_LOGARITHM;
    /// The logarithm to base 2.
    log2(float) unless float <= 0.0 => NO_LOGARITHM;
    /// The inverse sine.
    asin(float) unless float.abs() > 1.0 => Fault::OUT_OF_RANGE;
    /// The inverse cosine.
    acos(float) unless float.abs() > 1.0 => Fault::OUT_OF_RANGE;
    /// The inverse hyperbolic cosine.
    acosh(float) unless float < 1.0 => Fault::OUT_OF_RANGE;
    /// The inverse hyperbolic tangent.
    atanh(float) unless float.abs() > 1.0 => Fault::OUT_OF_RANGE;
}

/// The cotangent.
pub fn cot(float: f64) -> f64 {
    float.tan().recip()
}

/// The angle of the point `(x, y)`.
pub fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

/// The number times itself.
#[inline]
pub fn square(float: f64) -> f64 {
    float * float
}

/// The logarithm to any base. Base 1 divides by zero.
pub fn log(base: f64, float: f64) -> Result<Option<f64>, Fault> {
    match base {
        10.0 => log10(float).map(Some),
        _ => super::arithmetic::divide(log2(float)?, log2(base)?),
    }
}

/// `base ^ exponent`.
#[inline]
pub fn power(base: f64, exponent: f64) -> Result<f64, Fault> {
    if base == 0.0 && exponent < 0.0 {
        Err(Fault("zero has no negative power"))
    } else if base < 0.0 && exponent.fract().abs() > 0.0 {
        Err(NEGATIVE_ROOT)
    } else {
        Ok(base.powf(exponent))
    }
}

/// π.
pub fn pi() -> f64 {
    std::f64::consts::PI
}

/// A number from 0 up to, but not including, 1.
pub fn random() -> f64 {
    fastrand::f64()
}

/// The decimal result if there is one. The float one checks the domain and covers the extremes.
fn refine(
    numeric: Numeric,
    estimate: Result<f64, Fault>,
    exact: impl FnOnce(&Decimal) -> Option<Decimal>,
) -> Result<Numeric, Fault> {
    let estimate = estimate?;
    let exact = if let Numeric::Finite(decimal) = numeric { exact(&decimal) } else { None };
    match exact {
        Some(decimal) => Ok(decimal.into()),
        None => estimate.try_into(),
    }
}

/// A result from finite operands, which is out of range if it is not finite too.
fn finite_if(operands: &[Numeric], result: Numeric) -> Result<Numeric, Fault> {
    let is_finite = |numeric: &Numeric| matches!(numeric, Numeric::Finite(_));
    if operands.iter().all(is_finite) && !is_finite(&result) {
        Err(Fault::OUT_OF_RANGE)
    } else {
        Ok(result)
    }
}

/// The square root.
pub fn sqrt_numeric(numeric: Numeric) -> Result<Numeric, Fault> {
    refine(numeric, sqrt(numeric.to_f64()), |decimal| Some(decimal.sqrt()?.normalize()))
}

/// The exponential.
pub fn exp_numeric(numeric: Numeric) -> Result<Numeric, Fault> {
    finite_if(&[numeric], refine(numeric, Ok(exp(numeric.to_f64())), Decimal::checked_exp)?)
}

/// The natural logarithm.
pub fn ln_numeric(numeric: Numeric) -> Result<Numeric, Fault> {
    refine(numeric, ln(numeric.to_f64()), Decimal::checked_ln)
}

/// The logarithm to base 10.
pub fn log10_numeric(numeric: Numeric) -> Result<Numeric, Fault> {
    refine(numeric, log10(numeric.to_f64()), Decimal::checked_log10)
}

/// `base ^ exponent`.
pub fn power_numeric(base: Numeric, exponent: Numeric) -> Result<Numeric, Fault> {
    let exact = |base: &Decimal| match exponent {
        Numeric::Finite(exponent) => Some(base.checked_powd(exponent)?.normalize()),
        _ => None,
    };
    finite_if(&[base, exponent], refine(base, power(base.to_f64(), exponent.to_f64()), exact)?)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{numeric, shown};
    use super::*;

    #[test]
    fn arguments_outside_the_domain_are_faults() {
        let results = [
            sqrt(-1.0),
            ln(0.0),
            log2(-1.0),
            asin(1.1),
            acosh(0.0),
            power(0.0, -1.0),
            power(-8.0, 0.5),
        ];
        assert!(results.iter().all(Result::is_err), "{results:?}");
        assert!(sqrt(f64::NAN).unwrap().is_nan());
        assert_eq!(power(-2.0, f64::INFINITY), Ok(f64::INFINITY));
    }

    #[test]
    fn round_answers_are_exact() {
        assert_eq!(
            [log(2.0, 8.0), log(10.0, 1000.0), log(1.0, 5.0)],
            [Ok(Some(3.0)), Ok(Some(3.0)), Ok(None)]
        );
        assert_eq!(
            [degrees(atan2(1.0, 1.0)), radians(180.0), cbrt(27.0), square(-3.0)],
            [45.0, pi(), 3.0, 9.0]
        );
        assert!((0.0..1.0).contains(&random()));
    }

    #[test]
    fn decimal_powers_cover_the_extremes() {
        let power = |base, exponent| shown(power_numeric(numeric(base), numeric(exponent)));
        assert_eq!(
            [power("2.0", "3.0"), power("2.0", "-2"), power("0.5", "2000")],
            ["8", "0.25", "0"]
        );
        assert_eq!(
            [power("-inf", "3"), power("1", "nan"), power("2", "9999")],
            ["-Infinity", "1", "out of range"]
        );
        assert_eq!(
            shown(exp_numeric(numeric("12")).map(|result| result.round(7))),
            "162754.7914190"
        );
        assert_eq!(shown(sqrt_numeric(numeric("6.25"))), "2.5");
    }

    #[test]
    fn decimal_results_agree_with_floats() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut any =
            || Numeric::new(random.i128(-1 << 95..1 << 95) >> random.u32(..96), random.u32(..=28));
        for _ in 0..500 {
            let (x, y) = (any(), any());
            let float = x.to_f64();
            for (decimal, estimate) in [
                (sqrt_numeric(x), sqrt(float)),
                (exp_numeric(x), Ok(exp(float))),
                (ln_numeric(x), ln(float)),
                (log10_numeric(x), log10(float)),
                (power_numeric(x, y), power(float, y.to_f64())),
            ] {
                match (decimal.map(Numeric::to_f64), estimate) {
                    (Ok(decimal), Ok(estimate)) => {
                        let error = (decimal - estimate).abs() / estimate.abs().max(1.0);
                        assert!(error < 1e-6, "{x} {y}: {decimal} {estimate}");
                    }
                    (decimal, estimate) => {
                        assert!(
                            decimal.is_err() && !estimate.is_ok_and(|float| float.abs() < 7e28),
                            "{x} {y}"
                        );
                    }
                }
            }
        }
    }
}
