//! Counts, and the sums that integers hold exactly.

use rust_decimal::Decimal;

use super::{ENTERS, Fold, LEAVES, Sign, by_sign};
use crate::saved::{Encode, encoded};
use crate::value::temporal::narrow;
use crate::value::{Interval, Json, Number, Numeric};
use crate::{Context, Fault};

/// How many values are not null.
#[derive(Default)]
pub struct Count(i64);

impl Count {
    #[inline]
    fn apply(&mut self, value: Option<bool>, sign: Sign) {
        self.0 += sign * i64::from(value.is_some());
    }
}

impl Fold for Count {
    by_sign!(Option<bool> => Option<i64>);

    #[inline]
    fn result(&self, _: &Context) -> Option<i64> {
        Some(self.0)
    }
}

/// The sum of integers, as a `BIGINT`.
#[derive(Default)]
pub struct SumInt {
    sum: i128,
    count: i64,
}

impl SumInt {
    #[inline]
    fn apply(&mut self, value: Option<i64>, sign: Sign) {
        if let Some(value) = value {
            self.sum += i128::from(sign) * i128::from(value);
            self.count += sign;
        }
    }

    #[inline]
    fn total(&self) -> Option<i128> {
        (self.count != 0).then_some(self.sum)
    }
}

impl Fold for SumInt {
    by_sign!(Option<i64> => Option<i64>);

    #[inline]
    fn result(&self, cx: &Context) -> Option<i64> {
        cx.check(narrow(self.total()?), "sum")
    }
}

/// The sum of integers, as a `NUMERIC`.
#[derive(Default)]
pub struct SumBigint(SumInt);

impl SumBigint {
    #[inline]
    fn apply(&mut self, value: Option<i64>, sign: Sign) {
        self.0.apply(value, sign);
    }
}

impl Fold for SumBigint {
    by_sign!(Option<i64> => Option<Numeric>);

    fn result(&self, cx: &Context) -> Option<Numeric> {
        let sum = Decimal::try_from_i128_with_scale(self.0.total()?, 0);
        cx.check(sum.map(Numeric::Finite).map_err(|_| Fault::OUT_OF_RANGE), "sum")
    }
}

/// The sum of intervals.
#[derive(Default)]
pub struct SumInterval {
    months: i64,
    days: i64,
    micros: SumInt,
}

impl SumInterval {
    fn apply(&mut self, value: Option<Interval>, sign: Sign) {
        if let Some(Interval { months, days, micros }) = value {
            self.months += sign * i64::from(months);
            self.days += sign * i64::from(days);
            self.micros.apply(Some(micros), sign);
        }
    }
}

impl Fold for SumInterval {
    by_sign!(Option<Interval> => Option<Interval>);

    fn result(&self, cx: &Context) -> Option<Interval> {
        let sum = narrow(self.micros.total()?).and_then(|micros| {
            Ok(Interval { months: narrow(self.months)?, days: narrow(self.days)?, micros })
        });
        cx.check(sum, "sum")
    }
}

/// The sum of schemaless numbers: an exact integer if they all are and it fits, or else a float.
#[derive(Default)]
pub struct SumJson<Floats> {
    ints: SumInt,
    floats: Floats,
}

impl<Floats> Fold for SumJson<Floats>
where
    Floats: for<'a> Fold<Input<'a> = Option<f64>, Output<'a> = Option<f64>>,
{
    type Input<'a> = Option<Json<'a>>;
    type Output<'a> = Option<Json<'a>>;

    #[inline]
    fn add(&mut self, value: Option<Json<'_>>) {
        match value.and_then(Json::number) {
            Some(Number::Int(int)) => self.ints.apply(Some(int), ENTERS),
            other => self.floats.add(other.map(Number::to_f64)),
        }
    }

    #[inline]
    fn remove(&mut self, value: Option<Json<'_>>) {
        match value.and_then(Json::number) {
            Some(Number::Int(int)) => self.ints.apply(Some(int), LEAVES),
            other => self.floats.remove(other.map(Number::to_f64)),
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Option<Json<'a>> {
        match self.floats.result(cx) {
            Some(floats) => Some(Json::Float(floats + self.ints.sum as f64)),
            None => {
                self.ints.total().map(|sum| narrow(sum).map_or(Json::Float(sum as f64), Json::Int))
            }
        }
    }
}

encoded!(Count { 0 });
encoded!(SumInt { sum, count });
encoded!(SumBigint { 0 });
encoded!(SumInterval { months, days, micros });
encoded!([Floats: Encode] SumJson<Floats> { ints, floats });
