//! Medians and other percentiles.

use std::marker::PhantomData;

use super::bag::{Bag, Keyed};
use super::{ENTERS, Fold, Sign, by_sign, empty_by_default};
use crate::saved::{Encode, encoded};
use crate::value::Stored;
use crate::{Context, Fault};

/// Sorted values, cut in two just above the one that is wanted.
struct Cut<T> {
    lower: Bag<T>,
    upper: Bag<T>,
    fraction: f64,
}

empty_by_default!(Cut<T> { lower, upper, fraction });

impl<T: Ord + Clone> Cut<T> {
    fn len(&self) -> u64 {
        self.lower.len() + self.upper.len()
    }

    /// Counts a value in or out, and moves the cut to just above the rank that `wanted` gives.
    fn apply(&mut self, fraction: f64, value: T, sign: Sign, wanted: impl Fn(&Self) -> f64) {
        self.fraction = fraction;
        let is_low = self.lower.end(true).is_some_and(|highest| value <= *highest);
        let half = if is_low { &mut self.lower } else { &mut self.upper };
        if sign == ENTERS {
            half.insert(value)
        } else {
            half.remove(value)
        }

        let rank = (wanted(self) as u64).max(1).min(self.len());
        while self.lower.len() > rank {
            self.lower.pass_end(true, &mut self.upper);
        }
        while self.lower.len() < rank {
            self.upper.pass_end(false, &mut self.lower);
        }
    }

    /// The value just below the cut.
    fn wanted(&self, cx: &Context) -> Option<&T> {
        let value = self.lower.end(true)?;
        let value = (0.0..=1.0).contains(&self.fraction).then_some(value);
        cx.check(value.ok_or(Fault("the fraction must be from 0 to 1")), "percentile")
    }
}

/// Turns a float's bits into an integer with the float's order, and back.
fn flip(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// The value a fraction of the way through the sorted values, between two of them if need be.
#[derive(Default)]
pub struct PercentileCont(Cut<i64>);

impl PercentileCont {
    /// Where the percentile lies, if the least value is at 0.
    fn position(cut: &Cut<i64>) -> f64 {
        cut.fraction * (cut.len() as f64 - 1.0)
    }

    fn apply(&mut self, input: (Option<f64>, Option<f64>), sign: Sign) {
        if let (Some(fraction), Some(value)) = input {
            // Every NaN sorts last, whatever its sign.
            let bits = if value.is_nan() { value.abs() } else { value }.to_bits() as i64;
            self.0.apply(fraction, flip(bits), sign, |cut| Self::position(cut).floor() + 1.0);
        }
    }
}

impl Fold for PercentileCont {
    by_sign!((Option<f64>, Option<f64>) => Option<f64>);

    fn result(&self, cx: &Context) -> Option<f64> {
        let float = |ordered: &i64| f64::from_bits(flip(*ordered) as u64);
        let low = float(self.0.wanted(cx)?);
        let weight = Self::position(&self.0).fract();
        Some(match self.0.upper.end(false).filter(|_| weight > 0.0).map(float) {
            Some(high) if (high - low).is_finite() => low + (high - low) * weight,
            Some(high) => low * (1.0 - weight) + high * weight,
            None => low,
        })
    }
}

/// The least value that at least a fraction of the values do not exceed.
pub struct PercentileDisc<T>(Cut<Keyed>, PhantomData<T>);

empty_by_default!(PercentileDisc<T> { 0, 1 });

impl<T: Stored> PercentileDisc<T> {
    fn apply(&mut self, input: (Option<f64>, Option<T::Value<'_>>), sign: Sign) {
        if let (Some(fraction), Some(value)) = input {
            self.0.apply(fraction, Keyed::of(value), sign, |cut| {
                (fraction * cut.len() as f64).ceil()
            });
        }
    }
}

impl<T: Stored> Fold for PercentileDisc<T> {
    by_sign!('a, (Option<f64>, Option<T::Value<'a>>) => Option<T::Value<'a>>);

    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.wanted(cx)?.load(cx)
    }
}

encoded!([T: Encode + Ord] Cut<T> { lower, upper, fraction });
encoded!(PercentileCont { 0 });
encoded!([T] PercentileDisc<T> { 0, 1 });
