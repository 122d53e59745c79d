//! Sums of decimals.

use rust_decimal::Decimal;

use super::float::NonFinite;
use super::{Fold, Sign, by_sign};
use crate::saved::{encoded, encoded_as};
use crate::value::Numeric;
use crate::{Context, Fault};

/// A running sum of decimals.
pub struct RoundedSum(Result<Option<Numeric>, Fault>);

impl Default for RoundedSum {
    fn default() -> Self {
        Self(Ok(None))
    }
}

impl Fold for RoundedSum {
    type Input<'a> = Option<Numeric>;
    type Output<'a> = Option<Numeric>;

    #[inline]
    fn add(&mut self, value: Option<Numeric>) {
        if let (Ok(sum), Some(value)) = (self.0, value) {
            let sum = sum.map_or(Some(value), |sum| sum.checked_add(value));
            self.0 = sum.map(Some).ok_or(Fault::OUT_OF_RANGE);
        }
    }

    fn result(&self, cx: &Context) -> Option<Numeric> {
        cx.check(self.0, "sum")?
    }
}

/// A sum of decimals from which a value can leave, taking its decimal places with it.
#[derive(Default)]
pub struct ExactSum {
    /// In order of scale.
    parts: Vec<SameScale>,
    non_finite: NonFinite,
}

/// The sum of the values that have one number of decimal places.
struct SameScale {
    scale: u32,
    count: i64,
    mantissa: i128,
}

impl SameScale {
    /// The sum, with as many of its places as a decimal has room for.
    fn total(&self) -> Option<Numeric> {
        (0..=self.scale).find_map(|dropped| {
            let unit = 10_i128.pow(dropped);
            let rounded = self.mantissa / unit + 2 * (self.mantissa % unit) / unit;
            Decimal::try_from_i128_with_scale(rounded, self.scale - dropped).ok().map(Numeric::from)
        })
    }
}

impl ExactSum {
    fn apply(&mut self, value: Option<Numeric>, sign: Sign) {
        let decimal = match value {
            Some(Numeric::Finite(decimal)) => decimal,
            Some(other) => return self.non_finite.apply(other.to_f64(), sign),
            None => return,
        };
        let scale = decimal.scale();
        let at = self.parts.binary_search_by_key(&scale, |part| part.scale).unwrap_or_else(|at| {
            self.parts.reserve_exact(1);
            self.parts.insert(at, SameScale { scale, count: 0, mantissa: 0 });
            at
        });
        let part = &mut self.parts[at];
        part.mantissa += i128::from(sign) * decimal.mantissa();
        part.count += sign;
        if part.count == 0 {
            self.parts.remove(at);
        }
    }
}

impl Fold for ExactSum {
    by_sign!(Option<Numeric> => Option<Numeric>);

    fn result(&self, cx: &Context) -> Option<Numeric> {
        if let Some(sum) = self.non_finite.sum() {
            return Numeric::special(sum);
        }
        let sum =
            self.parts.iter().map(SameScale::total).reduce(|sum, part| sum?.checked_add(part?))?;
        cx.check(sum.ok_or(Fault::OUT_OF_RANGE), "sum")
    }
}

encoded_as! {
    (RoundedSum): |sum| sum.0.ok(), |sum: Option<Option<Numeric>>| Self(sum.ok_or(Fault::OUT_OF_RANGE));
}
encoded!(ExactSum { parts, non_finite });
encoded!(SameScale { scale, count, mantissa });
