//! Arrays of evenly spaced values.

use std::cmp::Ordering;

use super::arithmetic::{self, Arithmetic};
use super::computed;
use super::time::Moment;
use crate::value::{Datum, Interval, Json, Value};
use crate::{Context, Fault};

/// The values from `first` up to `last` or, if `step` is below `zero`, down to it.
fn series<'a, 'b, T: Value<'b>>(
    [first, last]: [T; 2],
    direction: Ordering,
    next: impl Fn(T) -> Result<T, Fault>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    if direction.is_eq() {
        return Err(Fault("the step cannot be zero"));
    }
    let values = std::iter::successors(Some(first), |value| next(*value).ok());
    computed::array(cx, values.take_while(|value| value.compare(last) != direction))
}

/// The numbers from `first` to `last`, `step` apart.
pub fn numbers<'b, T: Arithmetic + Value<'b> + From<i64>>(
    first: T,
    last: T,
    step: T,
    cx: &Context,
) -> Result<Json<'_>, Fault> {
    series([first, last], step.compare(0.into()), |value| arithmetic::add(value, step), cx)
}

/// [`numbers`], 1 apart.
pub fn rising<'b, T: Arithmetic + Value<'b> + From<i64>>(
    first: T,
    last: T,
    cx: &Context,
) -> Result<Json<'_>, Fault> {
    numbers(first, last, 1.into(), cx)
}

/// The integers from `first` to `last`, whichever is greater.
pub fn towards(first: i64, last: i64, cx: &Context) -> Result<Json<'_>, Fault> {
    numbers(first, last, if last < first { -1 } else { 1 }, cx)
}

/// The times from `first` to `last`, `step` apart.
pub fn moments<'b, T: Moment + Value<'b>>(
    first: T,
    last: T,
    step: Interval,
    cx: &Context,
) -> Result<Json<'_>, Fault> {
    series([first, last], step.nominal_micros().cmp(&0), |value| value.after(step, cx.zone()), cx)
}

/// One value, a number of times.
pub fn repeated<'a>(value: Datum<'_>, count: i64, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, (0..count).map(|_| value))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{numeric, shown};
    use super::*;

    #[test]
    fn a_series_stops_at_its_end_or_at_the_end_of_its_type() {
        let cx = &Context::default();
        assert_eq!(shown(numbers(10_i64, 3, -3, cx)), "[10,7,4]");
        assert_eq!(shown(rising(2_i64, 1, cx)), "[]");
        assert_eq!(shown(rising(i64::MAX, i64::MAX, cx)), "[9223372036854775807]");
        assert_eq!(shown(rising(numeric("0.1"), numeric("2"), cx)), "[0.1,1.1]");
        assert_eq!(shown(numbers(1_i64, 2, 0, cx)), "the step cannot be zero");
    }
}
