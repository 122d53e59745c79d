//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Neg;
use std::str::FromStr;

use rust_decimal::{Decimal, RoundingStrategy};

use super::{Number, Value};
use crate::Fault;
use crate::row::{Packer, take_array};

/// `NUMERIC`: a 96-bit decimal with up to 28 places, or one of three special values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Numeric {
    NegativeInfinity,
    Finite(Decimal),
    Infinity,
    NaN,
}

impl Value<'_> for Numeric {
    fn compare(self, other: Self) -> Ordering {
        self.cmp(&other)
    }

    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        row.put([self.rank()])?;
        if let Self::Finite(decimal) = self {
            row.put(decimal.serialize())?;
        }
        Some(())
    }

    fn read(row: &mut &[u8]) -> Self {
        match take_array(row) {
            [0] => Self::NegativeInfinity,
            [1] => Self::Finite(Decimal::deserialize(take_array(row))),
            [2] => Self::Infinity,
            _ => Self::NaN,
        }
    }

    fn write_key(self, key: &mut Vec<u8>) {
        key.push(self.rank());
        if let Self::Finite(decimal) = self {
            let one = 10_i128.pow(decimal.scale());
            let whole = decimal.mantissa().div_euclid(one);
            let fraction = decimal.mantissa().rem_euclid(one)
                * 10_i128.pow(Decimal::MAX_SCALE - decimal.scale());
            key.extend_from_slice(&(whole ^ i128::MIN).to_be_bytes());
            key.extend_from_slice(&fraction.to_be_bytes());
        }
    }
}

impl Numeric {
    /// The number `mantissa / 10^scale`, for a mantissa within 96 bits and a scale up to 28.
    #[inline]
    pub const fn new(mantissa: i128, scale: u32) -> Self {
        let size = mantissa.unsigned_abs();
        let (low, middle, high) = (size as u32, (size >> 32) as u32, (size >> 64) as u32);
        Self::Finite(Decimal::from_parts(low, middle, high, mantissa < 0, scale))
    }

    /// The value that stands for a float that is not finite.
    pub(crate) fn special(float: f64) -> Option<Self> {
        match float {
            f64::INFINITY => Some(Self::Infinity),
            f64::NEG_INFINITY => Some(Self::NegativeInfinity),
            _ => float.is_nan().then_some(Self::NaN),
        }
    }

    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::NegativeInfinity => f64::NEG_INFINITY,
            Self::Infinity => f64::INFINITY,
            Self::NaN => f64::NAN,
            // Both operands are exact, so the quotient is correctly rounded.
            Self::Finite(decimal)
                if decimal.mantissa().abs() < 1 << 53 && decimal.scale() <= 18 =>
            {
                decimal.mantissa() as i64 as f64 / 10_i64.pow(decimal.scale()) as f64
            }
            Self::Finite(decimal) => {
                fast_float2::parse(decimal.array_string().as_ref()).unwrap_or(f64::NAN)
            }
        }
    }

    /// The same value as an integer or a float, if one of them prints it in full.
    #[inline]
    pub(crate) fn to_number(self) -> Option<Number> {
        match self {
            Self::Finite(whole) if whole.scale() == 0 => {
                whole.mantissa().try_into().ok().map(Number::Int)
            }
            Self::Finite(decimal) if decimal.mantissa().abs() >= 10_i128.pow(f64::DIGITS) => None,
            _ => Some(Number::Float(self.to_f64())),
        }
    }

    /// The sum, or `None` if it is out of range.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.combine(other, Decimal::checked_add, |left, right| left + right)
    }

    /// The difference, or `None` if it is out of range.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.combine(other, Decimal::checked_sub, |left, right| left - right)
    }

    /// The product, or `None` if it is out of range.
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        self.combine(other, Decimal::checked_mul, |left, right| left * right)
    }

    /// The quotient, or `None` if it is out of range or `other` is zero.
    pub fn checked_div(self, other: Self) -> Option<Self> {
        let quotient = self.combine(other, Decimal::checked_div, |left, right| left / right);
        quotient.filter(|_| other != Self::default())
    }

    /// The remainder, or `None` if `other` is zero.
    pub fn checked_rem(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Finite(_), Self::Infinity | Self::NegativeInfinity) => Some(self),
            _ if other == Self::default() => None,
            _ => self.combine(other, Decimal::checked_rem, |left, right| left % right),
        }
    }

    /// Applies `exact` to finite values. The special ones behave as they do among floats.
    fn combine(
        self,
        other: Self,
        exact: impl FnOnce(Decimal, Decimal) -> Option<Decimal>,
        float: impl FnOnce(f64, f64) -> f64,
    ) -> Option<Self> {
        match (self, other) {
            (Self::Finite(left), Self::Finite(right)) => exact(left, right).map(Self::from),
            _ => Self::try_from(float(self.to_f64(), other.to_f64())).ok(),
        }
    }

    /// Changes a finite value, and keeps a special one.
    pub(crate) fn map(self, change: impl FnOnce(Decimal) -> Decimal) -> Self {
        if let Self::Finite(decimal) = self { change(decimal).into() } else { self }
    }

    /// Rounds to `places` after the point, or before it if negative. Ties go away from zero.
    pub fn round(self, places: i32) -> Option<Self> {
        self.round_by(places, RoundingStrategy::MidpointAwayFromZero)
    }

    pub(crate) fn round_by(self, places: i32, strategy: RoundingStrategy) -> Option<Self> {
        let (Self::Finite(decimal), ..0) = (self, places) else {
            return Some(
                self.map(|decimal| decimal.round_dp_with_strategy(places.unsigned_abs(), strategy)),
            );
        };
        let Ok(shifted) =
            Decimal::try_from_i128_with_scale(decimal.trunc().mantissa(), places.unsigned_abs())
        else {
            return Some(Self::default());
        };
        let whole = shifted.round_dp_with_strategy(0, strategy).mantissa()
            * 10_i128.pow(places.unsigned_abs());
        Decimal::try_from_i128_with_scale(whole, 0).ok().map(Self::from)
    }

    fn rank(self) -> u8 {
        match self {
            Self::NegativeInfinity => 0,
            Self::Finite(_) => 1,
            Self::Infinity => 2,
            Self::NaN => 3,
        }
    }
}

impl Default for Numeric {
    fn default() -> Self {
        Self::Finite(Decimal::ZERO)
    }
}

impl Neg for Numeric {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::NegativeInfinity => Self::Infinity,
            Self::Infinity => Self::NegativeInfinity,
            _ => self.map(Decimal::neg),
        }
    }
}

impl From<Decimal> for Numeric {
    /// Zero loses its sign.
    #[inline]
    fn from(decimal: Decimal) -> Self {
        Self::Finite(if decimal.is_zero() { decimal.abs() } else { decimal })
    }
}

impl From<i64> for Numeric {
    #[inline]
    fn from(int: i64) -> Self {
        Self::Finite(int.into())
    }
}

macro_rules! from_floats {
    ($($type:ty),*) => {$(
        /// Keeps the digits that the float is sure of, so that 0.1 + 0.2 gives 0.3.
        impl TryFrom<$type> for Numeric {
            type Error = Fault;

            fn try_from(float: $type) -> Result<Self, Fault> {
                let finite = || Decimal::try_from(float).ok().map(Self::from);
                Self::special(float.into()).or_else(finite).ok_or(Fault::OUT_OF_RANGE)
            }
        }
    )*};
}

from_floats!(f32, f64);

impl FromStr for Numeric {
    type Err = Fault;

    /// Reads what a float can be written as. Places past the 28th are rounded.
    fn from_str(text: &str) -> Result<Self, Fault> {
        let text = text.trim_ascii();
        let float: f64 = fast_float2::parse(text).map_err(|_| Fault("not a number"))?;
        if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return Self::try_from(float);
        }
        let decimal = match text.split_once(['e', 'E']) {
            None => Decimal::from_str(text),
            // An exponent can hide more places than a decimal has.
            Some(_) => Decimal::from_scientific(text).or_else(|_| Decimal::try_from(float)),
        };
        decimal.map(Self::from).map_err(|_| Fault::OUT_OF_RANGE)
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NegativeInfinity => f.write_str("-Infinity"),
            Self::Finite(decimal) => decimal.fmt(f),
            Self::Infinity => f.write_str("Infinity"),
            Self::NaN => f.write_str("NaN"),
        }
    }
}
