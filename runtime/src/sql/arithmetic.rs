//! The operators on numbers of a declared type. Division by zero gives null.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use crate::Fault;
use crate::value::Numeric;

/// A type of number, whose default is zero. A method gives `None` if its result is out of range.
#[allow(missing_docs)]
pub trait Arithmetic: Copy + Default + PartialOrd {
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    fn over(self, divisor: Self) -> Option<Self>;
    fn modulo(self, divisor: Self) -> Option<Self>;
    fn negated(self) -> Option<Self>;
}

macro_rules! arithmetic {
    ([$($type:ty),*] $methods:tt) => {$(arithmetic!($type $methods);)*};
    ($type:ty { $($method:ident($($argument:ident),*) => $result:expr;)* }) => {
        impl Arithmetic for $type {$(
            #[inline]
            fn $method($($argument: Self),*) -> Option<Self> {
                $result
            }
        )*}
    };
}

arithmetic!([i16, i32, i64] {
    plus(self, other) => self.checked_add(other);
    minus(self, other) => self.checked_sub(other);
    times(self, other) => self.checked_mul(other);
    over(self, divisor) => self.checked_div(divisor);
    modulo(self, divisor) => (divisor != 0).then(|| self.wrapping_rem(divisor));
    negated(self) => self.checked_neg();
});

arithmetic!([Numeric] {
    plus(self, other) => self.checked_add(other);
    minus(self, other) => self.checked_sub(other);
    times(self, other) => self.checked_mul(other);
    over(self, divisor) => self.checked_div(divisor);
    modulo(self, divisor) => self.checked_rem(divisor);
    negated(self) => Some(-self);
});

arithmetic!([f32, f64] {
    plus(self, other) => Some(self + other);
    minus(self, other) => Some(self - other);
    times(self, other) => Some(self * other);
    over(self, divisor) => Some(self / divisor);
    modulo(self, divisor) => Some(self % divisor);
    negated(self) => Some(-self);
});

/// `left + right`.
#[inline]
pub fn add<T: Arithmetic>(left: T, right: T) -> Result<T, Fault> {
    left.plus(right).ok_or(Fault::OUT_OF_RANGE)
}

/// `left - right`.
#[inline]
pub fn subtract<T: Arithmetic>(left: T, right: T) -> Result<T, Fault> {
    left.minus(right).ok_or(Fault::OUT_OF_RANGE)
}

/// `left * right`.
#[inline]
pub fn multiply<T: Arithmetic>(left: T, right: T) -> Result<T, Fault> {
    left.times(right).ok_or(Fault::OUT_OF_RANGE)
}

/// `dividend / divisor`. Integers are truncated towards zero.
#[inline]
pub fn divide<T: Arithmetic>(dividend: T, divisor: T) -> Result<Option<T>, Fault> {
    (divisor != T::default()).then(|| dividend.over(divisor).ok_or(Fault::OUT_OF_RANGE)).transpose()
}

/// `dividend % divisor`, with the dividend's sign.
#[inline]
pub fn remainder<T: Arithmetic>(dividend: T, divisor: T) -> Option<T> {
    if divisor == T::default() { None } else { dividend.modulo(divisor) }
}

/// `-number`.
#[inline]
pub fn negate<T: Arithmetic>(number: T) -> Result<T, Fault> {
    number.negated().ok_or(Fault::OUT_OF_RANGE)
}

/// `+number`.
#[inline]
pub fn identity<T: Arithmetic>(number: T) -> Result<T, Fault> {
    Ok(number)
}

/// The number without its sign.
#[inline]
pub fn abs<T: Arithmetic>(number: T) -> Result<T, Fault> {
    // Unlike negation, subtraction makes both of a float's zeros positive.
    if number <= T::default() { subtract(T::default(), number) } else { Ok(number) }
}

/// `left & right`.
#[inline]
pub fn bit_and<T: BitAnd<Output = T>>(left: T, right: T) -> T {
    left & right
}

/// `left | right`.
#[inline]
pub fn bit_or<T: BitOr<Output = T>>(left: T, right: T) -> T {
    left | right
}

/// `left # right`.
#[inline]
pub fn bit_xor<T: BitXor<Output = T>>(left: T, right: T) -> T {
    left ^ right
}

/// `~bits`.
#[inline]
pub fn bit_not<T: Not<Output = T>>(bits: T) -> T {
    !bits
}

/// `bits << count`.
#[inline]
pub fn shift_left<T: Shl<i64, Output = T>>(bits: T, count: i64) -> Result<T, Fault> {
    Ok(bits << shift_count::<T>(count)?)
}

/// `bits >> count`, keeping the sign.
#[inline]
pub fn shift_right<T: Shr<i64, Output = T>>(bits: T, count: i64) -> Result<T, Fault> {
    Ok(bits >> shift_count::<T>(count)?)
}

#[inline]
fn shift_count<T>(count: i64) -> Result<i64, Fault> {
    let width = 8 * size_of::<T>() as i64;
    (0..width).contains(&count).then_some(count).ok_or(Fault("the shift is out of range"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{numeric, printed, shown};
    use super::*;

    #[test]
    fn integers_are_checked() {
        let overflows = [
            add(i32::MAX, 1),
            subtract(i32::MIN, 1),
            multiply(1 << 16, 1 << 15),
            negate(i32::MIN),
            abs(i32::MIN),
        ];
        assert_eq!(overflows, [Err(Fault::OUT_OF_RANGE); 5]);
        assert_eq!(divide(i16::MIN, -1), Err(Fault::OUT_OF_RANGE));
        assert_eq!(remainder(i64::MIN, -1), Some(0));
        assert_eq!((divide(-7, 2), remainder(-7, 2)), (Ok(Some(-3)), Some(-1)));
    }

    #[test]
    fn division_by_zero_is_null() {
        assert_eq!((divide(1, 0), remainder(1, 0)), (Ok(None), None));
        assert_eq!((divide(1.0, -0.0), remainder(1.0, 0.0)), (Ok(None), None));
        assert_eq!(divide(Numeric::Infinity, numeric("0.00")), Ok(None));
    }

    #[test]
    fn decimals_keep_their_scale() {
        assert_eq!(shown(add(numeric("1.10"), numeric("2.2"))), "3.30");
        assert_eq!(shown(multiply(numeric("1.10"), numeric("2.20"))), "2.4200");
        assert_eq!(shown(divide(numeric("10.00"), numeric("4"))), "2.50");
        assert_eq!(printed(remainder(numeric("5.5"), Numeric::Infinity)), "5.5");
        assert_eq!(shown(subtract(Numeric::Infinity, Numeric::Infinity)), "NaN");
        assert_eq!(shown(multiply(numeric("1e28"), numeric("10"))), "out of range");
    }

    #[test]
    fn only_a_float_has_a_negative_zero() {
        assert_eq!([negate(0.0), abs(-0.0), abs(-1.5)].map(shown), ["-0", "0", "1.5"]);
        assert_eq!([negate(numeric("0.0")), abs(numeric("-1.50"))].map(shown), ["0.0", "1.50"]);
    }

    #[test]
    fn bits_combine_and_shift_within_their_width() {
        assert_eq!([bit_and(12, 6), bit_or(12, 1), bit_xor(12, 5), bit_not(0)], [4, 13, 9, -1]);
        assert_eq!([shift_left(1, 31), shift_right(-8, 1)], [Ok(i32::MIN), Ok(-4)]);
        assert!(shift_left(1_i16, 16).is_err() && shift_right(1_i64, -1).is_err());
    }
}
