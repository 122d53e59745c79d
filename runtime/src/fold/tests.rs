//! Every fold in every mode, against a recomputation from the rows now in.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;

use super::{Distinct, Filtered, Fold, append, retract, sliding};
use crate::Context;
use crate::value::{Interval, Json, Numeric, OwnedJson, OwnedText, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Append,
    Sliding,
    Retract,
}

type Key = &'static [u8];

/// Adds and removes random rows, and checks the result after each change.
fn check<F: Fold>(
    mode: Mode,
    cx: &'static Context,
    row: impl Fn(&mut Rng) -> F::Input<'static>,
    is_right: impl Fn(&[F::Input<'static>], F::Output<'static>) -> bool,
) where
    F::Input<'static>: Debug,
    F::Output<'static>: Debug,
{
    for seed in 0..20 {
        let (mut rng, mut fold, mut rows) = (Rng::with_seed(seed), F::default(), Vec::new());
        for step in 0..100 {
            let result = fold.result(cx);
            assert!(is_right(&rows, result), "{mode:?}, seed {seed}: {result:?} from {rows:?}");
            let leaves = rng.f64() < if step % 50 < 25 { 0.25 } else { 0.75 };
            if mode == Mode::Append || rows.is_empty() || !leaves {
                rows.push(row(&mut rng));
                fold.add(rows[rows.len() - 1]);
            } else {
                let chosen = if mode == Mode::Retract { rng.usize(..rows.len()) } else { 0 };
                let oldest_same = rows.iter().position(|row| same(row, rows[chosen])).unwrap();
                fold.remove(rows.remove(oldest_same));
            }
        }
    }
}

/// Equality in which NaN is itself, and 1.0 is not 1.00.
fn same(left: impl Debug, right: impl Debug) -> bool {
    format!("{left:?}") == format!("{right:?}")
}

fn context() -> &'static Context {
    Box::leak(Box::default())
}

macro_rules! check {
    ($name:ident $(<$of:ty>)?, $($rest:tt)*) => {
        check!([Append append] $name $(<$of>)?, $($rest)*);
        check!([Sliding sliding] $name $(<$of>)?, $($rest)*);
        check!([Retract retract] $name $(<$of>)?, $($rest)*);
    };
    ([$mode:ident $module:ident] $name:ident $(<$of:ty>)?, $row:expr, $is_right:expr) => {
        check::<$module::$name $(<$of>)?>(Mode::$mode, context(), $row, $is_right)
    };
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> Option<T> {
    choices.get(rng.usize(..=choices.len())).copied()
}

fn int(rng: &mut Rng) -> Option<i64> {
    (rng.u8(..5) > 0).then(|| rng.i64(-9..9))
}

fn text(rng: &mut Rng) -> Option<Text<'static>> {
    pick(rng, &["", "a", "ab", "é", "a text that is too long to be inline"]).map(Text::new)
}

fn key(rng: &mut Rng) -> Key {
    pick(rng, &[&b"a"[..], b"ab", b"b"]).unwrap_or_default()
}

fn present<T: Copy>(rows: &[Option<T>]) -> Vec<T> {
    rows.iter().flatten().copied().collect()
}

fn total(rows: &[Option<i64>]) -> Option<i64> {
    rows.iter().flatten().copied().reduce(|sum, value| sum + value)
}

fn sorted<T: Value<'static>>(values: impl Iterator<Item = Option<T>>) -> Vec<T> {
    let mut values: Vec<_> = values.flatten().collect();
    values.sort_by(|left, right| left.compare(*right));
    values
}

fn over<F: Fold>(added: &[F::Input<'static>], removed: usize) -> F::Output<'static> {
    let mut fold = F::default();
    added.iter().for_each(|input| fold.add(*input));
    added[..removed].iter().for_each(|input| fold.remove(*input));
    fold.result(context())
}

#[test]
fn counts_and_whole_sums() {
    check!(Count, |rng| pick(rng, &[true, false]), |rows, n| n == Some(present(rows).len() as i64));
    check!(SumInt, int, |rows, sum| sum == total(rows));
    check!(SumBigint, int, |rows, sum| sum == total(rows).map(Numeric::from));
    let interval = |n: i64| Interval { months: n as i32, days: -2 * n as i32, micros: 3 * n };
    check!(SumInterval, |rng| int(rng).map(interval), |rows, sum| {
        sum == present(rows).into_iter().reduce(|sum, value| sum.plus(1, value).unwrap())
    });
}

#[test]
fn an_overflow_is_reported_only_while_it_lasts() {
    let (mut cx, mut sum) = (Context::default(), retract::SumInt::default());
    sum.add(Some(i64::MAX));
    sum.add(Some(5));
    assert_eq!(sum.result(&cx), None);
    assert_eq!(cx.take_problems().len(), 1);
    sum.remove(Some(i64::MAX));
    assert_eq!(sum.result(&cx), Some(5));
    let largest = Some("79228162514264337593543950335".parse().unwrap());
    assert_eq!(over::<append::SumNumeric>(&[largest; 2], 0), None);
    assert_eq!(over::<retract::SumNumeric>(&[largest; 2], 0), None);
    assert_eq!(over::<retract::SumNumeric>(&[largest; 2], 1), largest);
}

#[test]
fn decimal_sums_keep_the_places_of_the_values_now_in() {
    let row = |rng: &mut Rng| match rng.u8(..30) {
        0 => pick(rng, &[Numeric::NaN, Numeric::Infinity, Numeric::NegativeInfinity]),
        _ => int(rng).map(|n| Numeric::new((2 * n + 1).into(), rng.u32(..4))),
    };
    check!(SumNumeric, row, |rows, sum| {
        sum == present(rows).into_iter().reduce(|sum, value| sum.checked_add(value).unwrap())
    });
    let values = ["1.250", "2", "0.5"].map(|text| text.parse().ok());
    assert_eq!(over::<retract::SumNumeric>(&values, 1).unwrap().to_string(), "2.5");
}

#[test]
fn schemaless_sums_are_whole_while_their_values_are() {
    let row = |rng: &mut Rng| {
        int(rng).map(|n| if n > 6 { Json::Float(n as f64 / 4.0) } else { Json::Int(n) })
    };
    check!(SumJson, row, |rows, sum| {
        let add = |sum, value| crate::sql::schemaless::add(sum, value).unwrap();
        sum == present(rows).into_iter().reduce(add)
    });
}

#[test]
fn float_sums_are_correctly_rounded() {
    let row = |rng: &mut Rng| int(rng).map(|n| n as f64 / 8.0);
    check!([Append append] SumFloat, row, |rows, sum| sum == present(rows).into_iter().reduce(|a, b| a + b));
    // Whole multiples of one power of two add up exactly as integers.
    for exponent in [-1000, -130, -64, -31, 0, 17, 500, 904] {
        let unit = 2_f64.powi(exponent);
        let row = |rng: &mut Rng| {
            int(rng)
                .map(|_| (i128::from(rng.i64(..) >> rng.u8(..64)) << rng.u8(..57)) as f64 * unit)
        };
        let is_right = |rows: &[Option<f64>], sum| {
            let units = rows.iter().flatten().map(|value| (value / unit) as i128);
            sum == units.reduce(|a, b| a + b).map(|sum| sum as f64 * unit)
        };
        check!([Sliding sliding] SumFloat, row, is_right);
        check!([Retract retract] SumFloat, row, is_right);
    }
    let tie = 2_f64.powi(53);
    assert_eq!(over::<retract::SumFloat>(&[tie, 1.0, 5e-324].map(Some), 0), Some(tie + 2.0));
    assert_eq!(over::<retract::SumFloat>(&[tie, 3.0, -5e-324].map(Some), 0), Some(tie + 2.0));
}

#[test]
fn wild_floats_leave_no_trace() {
    let mut rng = Rng::with_seed(1);
    let extremes = [f64::MAX, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY, 5e-324];
    let wild = extremes.into_iter().chain((0..500).map(|_| f64::from_bits(rng.u64(..))));
    let rows: Vec<_> = wild.chain([1.0, 2.0, 6.0]).map(Some).collect();
    assert_eq!(over::<sliding::SumFloat>(&rows, rows.len() - 3), Some(9.0));
    assert_eq!(over::<sliding::VarSamp>(&rows, rows.len() - 3), Some(7.0));
    let sum = |length, removed| over::<sliding::SumFloat>(&rows[..length], removed).unwrap();
    assert_eq!(
        [sum(2, 0), sum(3, 0), sum(5, 4), sum(6, 5)],
        [f64::INFINITY, f64::MAX, f64::INFINITY, 5e-324]
    );
    assert!(sum(5, 0).is_nan());
    assert!(over::<sliding::VarPop>(&rows[..5], 4).unwrap().is_nan());
    assert_eq!(over::<sliding::VarPop>(&rows[..2], 0), Some(0.0));
}

#[test]
fn variances_are_precise_around_a_large_value() {
    let is_near = |rows: &[Option<f64>], lost: f64, variance: Option<f64>| {
        let values = present(rows);
        let count = values.len() as f64;
        let pairs = values.iter().flat_map(|a| values.iter().map(move |b| (a - b).powi(2)));
        let expected = (count > lost).then(|| pairs.sum::<f64>() / (2.0 * count * (count - lost)));
        variance.zip(expected).map_or(variance == expected, |(a, b)| (a - b).abs() <= b * 1e-11)
    };
    for (centre, step) in [(1e9, 0.001), (0.1, 0.0), (0.0, 1.1), (-1e140, 1e135), (0.0, 1e-140)] {
        let row = |rng: &mut Rng| int(rng).map(|n| centre + n as f64 * step);
        check!(VarPop, row, |rows, variance| is_near(rows, 0.0, variance));
        check!(VarSamp, row, |rows, variance| is_near(rows, 1.0, variance));
    }
}

#[test]
fn extremes() {
    let float = |rng: &mut Rng| pick(rng, &[f64::NAN, f64::INFINITY, -1.5, 0.0, 2.0, 3.0]);
    check!(Min<f64>, float, |rows, min| same(min, sorted(rows.iter().copied()).first()));
    check!(Max<f64>, float, |rows, max| same(max, sorted(rows.iter().copied()).last()));
    check!(Min<OwnedText>, text, |rows, min| min == present(rows).into_iter().min());
    check!(Max<OwnedText>, text, |rows, max| max == present(rows).into_iter().max());
    let json = |rng: &mut Rng| pick(rng, &[Json::Int(1), Json::Float(1.0), Json::Int(0)]);
    check!(Max<OwnedJson>, json, |rows, max| {
        let is_greatest =
            |max: Json<'static>| present(rows).iter().all(|it| it.compare(max).is_le());
        max.map_or(present(rows).is_empty(), |value| rows.contains(&max) && is_greatest(value))
    });
}

#[test]
fn positions() {
    type Rows<'a> = &'a [Option<Text<'static>>];
    let is_first = |rows: Rows<'_>, value| value == rows.first().copied().flatten();
    let is_last = |rows: Rows<'_>, value| value == rows.last().copied().flatten();
    check!([Append append] First<OwnedText>, text, is_first);
    check!([Sliding sliding] First<OwnedText>, text, is_first);
    check!([Append append] Last<OwnedText>, text, is_last);
    check!([Sliding sliding] Last<OwnedText>, text, is_last);
    for n in [0, 1, 4] {
        let row = |rng: &mut Rng| (Some(n as i64), int(rng));
        let is_nth = |rows: &[(Option<i64>, Option<i64>)], value| {
            value == rows.len().checked_sub(n).and_then(|at| rows.get(at)?.1)
        };
        check!([Append append] NthLast<i64>, row, is_nth);
        check!([Sliding sliding] NthLast<i64>, row, is_nth);
    }
}

#[test]
fn values_by_key() {
    type Rows<'a> = &'a [(Key, Option<i64>)];
    let row = |rng: &mut Rng| (key(rng), int(rng));
    let is_first =
        |rows: Rows<'_>, value| value == rows.iter().min_by_key(|row| row.0).and_then(|row| row.1);
    let is_last =
        |rows: Rows<'_>, value| value == rows.iter().max_by_key(|row| row.0).and_then(|row| row.1);
    check!([Append append] FirstBy<i64>, row, is_first);
    check!([Sliding sliding] FirstBy<i64>, row, is_first);
    check!([Append append] LastBy<i64>, row, is_last);
    check!([Sliding sliding] LastBy<i64>, row, is_last);
    let has = |rows: Rows<'_>, end: Option<&(Key, _)>, value: Option<i64>| {
        end.map_or(value.is_none(), |end| rows.contains(&(end.0, value)))
    };
    check!([Retract retract] FirstBy<i64>, row, |rows, value| has(rows, rows.iter().min(), value));
    check!([Retract retract] LastBy<i64>, row, |rows, value| has(rows, rows.iter().max(), value));
}

#[test]
fn lists() {
    fn by_key<T: Copy>(rows: &[T], key: impl Fn(&T) -> Key) -> impl Iterator<Item = T> {
        let mut rows = rows.to_vec();
        rows.sort_by_key(key);
        rows.into_iter()
    }
    check!(Collect, |rng| (key(rng), text(rng).map(Json::Text)), |rows, array| {
        let values = by_key(rows, |row| row.0).map(|row| row.1);
        array.is_some() != rows.is_empty()
            && array.is_none_or(|array| array.elements(context()).eq(values))
    });
    check!(JoinText, |rng| (key(rng), text(rng), text(rng)), |rows, joined| {
        let expected =
            by_key(rows, |row| row.0).fold(None, |sofar: Option<String>, (_, text, separator)| {
                let Some(text) = text else { return sofar };
                let start = sofar.map(|sofar| sofar + separator.unwrap_or_default().as_str());
                Some(start.unwrap_or_default() + text.as_str())
            });
        joined.map(Text::as_str) == expected.as_deref()
    });
}

#[test]
fn percentiles() {
    for fraction in [0.0, 0.25, 0.5, 0.9, 1.0] {
        check!(
            PercentileCont,
            |rng| (Some(fraction), int(rng).map(|n| n as f64)),
            |rows, value| {
                let values = sorted(rows.iter().map(|row| row.1));
                let at = fraction * (values.len() as f64 - 1.0);
                let ends = values.get(at.floor() as usize).zip(values.get(at.ceil() as usize));
                value == ends.map(|(low, high)| low + (high - low) * at.fract())
            }
        );
        check!(PercentileDisc<OwnedText>, |rng| (Some(fraction), text(rng)), |rows, value| {
            let values = sorted(rows.iter().map(|row| row.1));
            let reaches = |rank: &usize| *rank as f64 >= fraction * values.len() as f64;
            value == (1..=values.len()).find(reaches).map(|rank| values[rank - 1])
        });
    }
    assert_eq!(over::<append::PercentileCont>(&[(Some(1.5), Some(1.0))], 0), None);
}

#[test]
fn ranks() {
    let keys: [Key; 6] = [b"", b"", b"a", b"b", b"b", b"c"];
    let ranks = (1..=6)
        .map(|n| over::<(append::Rank, append::DenseRank)>(&keys.map(|key| (key, key))[..n], 0));
    assert!(
        ranks.eq([(1, 1), (1, 1), (3, 2), (4, 3), (4, 3), (6, 4)].map(|(a, b)| (Some(a), Some(b))))
    );
}

#[test]
fn wrappers() {
    for mode in [Mode::Append, Mode::Sliding, Mode::Retract] {
        let row = |rng: &mut Rng| (pick(rng, &[true, false]), int(rng));
        check::<Filtered<retract::SumInt>>(mode, context(), row, |rows, sum| {
            sum == total(
                &rows.iter().map(|row| row.1.filter(|_| row.0 == Some(true))).collect::<Vec<_>>(),
            )
        });
        let row = |rng: &mut Rng| Some(key(rng)).map(|key| (key, Some(key.len() as i64))).unwrap();
        check::<Distinct<retract::SumInt>>(mode, context(), row, |rows, sum| {
            sum == total(
                &BTreeMap::from_iter(rows.iter().copied()).into_values().collect::<Vec<_>>(),
            )
        });
    }
    let spellings = [Json::Int(1), Json::Float(1.0)].map(|one| (&b"1"[..], Some(one)));
    assert_eq!(over::<Distinct<retract::SumJson>>(&spellings, 2), None);

    let mut first = Filtered::<append::First<i64>>::default();
    first.add((None, Some(1)));
    assert!(!first.is_settled());
    first.add((Some(true), None));
    assert!(first.is_settled());
}
