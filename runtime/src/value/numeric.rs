//! Exact decimal numbers.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::Value;
use crate::row::take_array;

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

    fn write(self, row: &mut Vec<u8>) {
        row.push(self.rank());
        if let Self::Finite(decimal) = self {
            row.extend_from_slice(&decimal.serialize());
        }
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
    fn rank(self) -> u8 {
        match self {
            Self::NegativeInfinity => 0,
            Self::Finite(_) => 1,
            Self::Infinity => 2,
            Self::NaN => 3,
        }
    }
}
