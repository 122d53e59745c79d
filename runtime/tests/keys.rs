//! Keys order as their values do, and rows give back what was packed.

use std::fmt::Debug;

use rulec_runtime::Context;
use rulec_runtime::decode::parse;
use rulec_runtime::row::{Sorted, key, pack, sort_key, unpack};
use rulec_runtime::value::{Date, Interval, Json, Numeric, Text, Timestamptz, Value};

/// Checks each pair of the values and null, alone and followed by another column.
fn check<'a, T: Value<'a> + Debug>(values: impl IntoIterator<Item = T>, cx: &'a Context) {
    let values: Vec<_> = values.into_iter().map(Some).chain([None]).collect();
    for &one in &values {
        let row = (one, Some(7_i32), one);
        let unpacked: (Option<T>, Option<i32>, Option<T>) = unpack(pack(&row, cx));
        assert_eq!(format!("{unpacked:?}"), format!("{row:?}"));
        for &other in &values {
            for (descending, nulls_first) in [(false, false), (true, false), (true, true)] {
                let order = match one.zip(other) {
                    Some((one, other)) if descending => other.compare(one),
                    Some((one, other)) => one.compare(other),
                    None if nulls_first => one.is_some().cmp(&other.is_some()),
                    None => one.is_none().cmp(&other.is_none()),
                };
                let sorted = |value, next: i64| {
                    sort_key((Sorted { value, descending, nulls_first }, Some(next)), cx)
                };
                let found = sorted(one, i64::MAX).cmp(sorted(other, i64::MIN));
                assert_eq!(found, order.then(i64::MAX.cmp(&i64::MIN)), "{one:?} and {other:?}");
                assert_eq!(key(one, cx) == key(other, cx), order.is_eq(), "{one:?} and {other:?}");
            }
        }
    }
}

/// Integers of every magnitude.
fn integers() -> impl Iterator<Item = i64> {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = (0..40).map(move |_| rng.i64(..) >> rng.u8(..64));
    [i64::MIN, -1, 0, 1, 10, 100, 255, 256, (1 << 53) + 1, i64::MAX].into_iter().chain(random)
}

fn floats() -> impl Iterator<Item = f64> {
    let special = [0.0, 5e-324, 0.5, 1.0, 2_f64.powi(53), 2_f64.powi(63), f64::INFINITY, f64::NAN];
    let random = integers().map(|bits| f64::from_bits(bits.swap_bytes() as u64));
    special.into_iter().flat_map(|float| [float, -float]).chain(random)
}

#[test]
fn numbers() {
    let cx = &Context::default();
    check([false, true], cx);
    check(integers(), cx);
    check(integers().map(|int| int as i32), cx);
    check(integers().map(|int| int as i16), cx);
    check(floats(), cx);
    check(floats().map(|float| float as f32), cx);
    let scaled = |int: i64| [0, 1, 20].map(|scale| Numeric::new(int.into(), scale));
    check(integers().take(30).flat_map(scaled), cx);
}

#[test]
fn times() {
    let cx = &Context::default();
    check(integers().map(Timestamptz), cx);
    check(integers().map(|int| Date(int as i32)), cx);
    let intervals = |micros| {
        [(0, 0), (1, 0), (0, 30), (-1, 31)].map(|(months, days)| Interval { months, days, micros })
    };
    check(integers().take(15).flat_map(intervals), cx);
}

#[test]
fn texts() {
    let long = [254, 255, 256, 70_000].map(|len| "a".repeat(len));
    let short =
        ["", "\0", "\0\0", "\u{1}", "a", "a\0", "a\0b", "a\u{1}", "ab", "B", "é", "\u{10ffff}"];
    check(
        short.into_iter().chain(long.iter().map(String::as_str)).map(Text::new),
        &Context::default(),
    );
}

#[test]
fn values_without_a_schema() {
    let cx = &Context::default();
    let written = r#"true false 0 -0 -0.0 1 1.0 1e0 9007199254740992 9007199254740993 1e999
        9223372036854775807 9223372036854775808 18446744073709551616 18446744073709551617
        -18446744073709551616 -18446744073709551617 "" "1" "a" "\u0061" "a\u0000" [] [1] [1,2] {} {"a":1}"#;
    let parsed =
        written.split_whitespace().map(|text| parse(Text::new(text), cx).unwrap().unwrap());
    let computed = integers().take(12).map(Json::Int).chain(floats().take(16).map(Json::Float));
    check(parsed.chain(computed), cx);
}
