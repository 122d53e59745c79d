//! Sums and variances of floats.
//!
//! A variance is divided by the number of values less `LOST`, the degrees of freedom lost.

use super::exact::{Exact, Term, scale};
use super::{Fold, Sign, by_sign};
use crate::Context;
use crate::saved::encoded;

/// A running sum of floats.
#[derive(Default)]
pub struct RoundedSum(Option<f64>);

impl Fold for RoundedSum {
    type Input<'a> = Option<f64>;
    type Output<'a> = Option<f64>;

    #[inline]
    fn add(&mut self, value: Option<f64>) {
        if let Some(value) = value {
            self.0 = Some(self.0.unwrap_or(0.0) + value);
        }
    }

    #[inline]
    fn result(&self, _: &Context) -> Option<f64> {
        self.0
    }
}

/// A running variance, by Welford's method.
#[derive(Default)]
pub struct RoundedVariance<const LOST: i64> {
    count: i64,
    /// The first value. Measuring from it keeps a small spread around a large value precise.
    origin: f64,
    mean: f64,
    squares: f64,
}

impl<const LOST: i64> Fold for RoundedVariance<LOST> {
    type Input<'a> = Option<f64>;
    type Output<'a> = Option<f64>;

    #[inline]
    fn add(&mut self, value: Option<f64>) {
        let Some(value) = value else { return };
        if self.count == 0 {
            self.origin = value;
        }
        self.count += 1;
        let value = value - self.origin;
        let deviation = value - self.mean;
        self.mean += deviation / self.count as f64;
        self.squares += deviation * (value - self.mean);
    }

    #[inline]
    fn result(&self, _: &Context) -> Option<f64> {
        (self.count > LOST).then(|| self.squares / (self.count - LOST) as f64)
    }
}

/// How many values are negative infinity, NaN and infinity.
#[derive(Default)]
pub(super) struct NonFinite([u32; 3]);

impl NonFinite {
    #[cold]
    pub fn apply(&mut self, value: f64, sign: Sign) {
        let count = &mut self.0[usize::from(value.is_nan()) + 2 * usize::from(value > 0.0)];
        *count = count.wrapping_add_signed(sign as i32);
    }

    /// Their sum, if there are any.
    #[inline]
    pub fn sum(&self) -> Option<f64> {
        match self.0 {
            [0, 0, 0] => None,
            [_, 0, 0] => Some(f64::NEG_INFINITY),
            [0, 0, _] => Some(f64::INFINITY),
            _ => Some(f64::NAN),
        }
    }
}

/// A sum of floats that is rounded only when it is read.
#[derive(Default)]
pub struct ExactSum {
    count: i64,
    finite: Exact<3>,
    non_finite: NonFinite,
}

impl ExactSum {
    /// Counts a value in or out, and gives it back if it is finite.
    #[inline]
    fn apply(&mut self, value: Option<f64>, sign: Sign) -> Option<Term> {
        let value = value?;
        self.count += sign;
        if !value.is_finite() {
            self.non_finite.apply(value, sign);
            return None;
        }
        let term = Term::new(value);
        self.finite.add(term, sign);
        Some(term)
    }
}

impl Fold for ExactSum {
    by_sign!(Option<f64> => Option<f64>);

    #[inline]
    fn result(&self, _: &Context) -> Option<f64> {
        self.non_finite.sum().or_else(|| {
            let (sum, exponent) = self.finite.approximate();
            (self.count != 0).then(|| scale(sum, exponent))
        })
    }
}

/// A variance from the exact sums of the values and of their squares.
#[derive(Default)]
pub struct ExactVariance<const LOST: i64> {
    sum: ExactSum,
    squares: Exact<5>,
}

impl<const LOST: i64> ExactVariance<LOST> {
    #[inline]
    fn apply(&mut self, value: Option<f64>, sign: Sign) {
        if let Some(term) = self.sum.apply(value, sign) {
            self.squares.add_square(term, sign);
        }
    }
}

impl<const LOST: i64> Fold for ExactVariance<LOST> {
    by_sign!(Option<f64> => Option<f64>);

    fn result(&self, _: &Context) -> Option<f64> {
        let ExactSum { count, ref finite, ref non_finite } = self.sum;
        (count > LOST).then(|| {
            if non_finite.sum().is_some() {
                return f64::NAN;
            }
            let (spread, exponent) = self.squares.times_less_square(count, finite);
            scale(spread / (count as f64 * (count - LOST) as f64), exponent)
        })
    }
}

encoded!(RoundedSum { 0 });
encoded!([const LOST: i64] RoundedVariance<LOST> { count, origin, mean, squares });
encoded!(NonFinite { 0 });
encoded!(ExactSum { count, finite, non_finite });
encoded!([const LOST: i64] ExactVariance<LOST> { sum, squares });
