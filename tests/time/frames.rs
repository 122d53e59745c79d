//! `OVER` on a stream, against a naive recomputation.

use std::ops::RangeInclusive;

use crate::row::{Event, SECOND, number};
use crate::trials::{Expected, History, check, during};

/// Checks what `model` gives for each row, from its key's rows and its index.
fn check_each(output: &str, model: impl Fn(&[Event], usize) -> Expected) {
    check(output, |History { readings, .. }| {
        let row = |index| model(readings, index).with_id("id", readings.get(index));
        (0..readings.len()).map(row).collect()
    });
}

fn check_range(output: &str, offsets: RangeInclusive<i64>) {
    check_each(output, |rows, index| {
        Expected::over(&during(rows, |time| offsets.contains(&(time - rows[index].time))))
    });
}

/// Checks the rows whose `frame` has some value, and only values that `pass`.
fn check_filtered(output: &str, passes: fn(f64) -> bool, frame: fn(&[Event], usize) -> Vec<Event>) {
    check(output, |History { readings, .. }| {
        let row = |index| {
            let rows = frame(readings, index);
            let values: Vec<_> = rows.iter().filter_map(|row| row.value).collect();
            (!values.is_empty() && values.into_iter().all(passes))
                .then(|| Expected::over(&rows).with_id("id", readings.get(index)))
        };
        (0..readings.len()).filter_map(row).collect()
    });
}

fn neighbours(earlier: Option<f64>, later: Option<f64>) -> Expected {
    Expected::default().with("earlier", number(earlier)).with("later", number(later))
}

#[test]
fn rows_frames_count_rows() {
    check_each("preceding_rows", |rows, index| {
        Expected::over(&rows[index.saturating_sub(3)..index])
    });
    check_each("nearby_rows", |rows, index| {
        Expected::over(&rows[index.saturating_sub(1)..rows.len().min(index + 3)])
    });
}

#[test]
fn range_frames_measure_time_and_hold_all_peers() {
    check_range("running", i64::MIN..=0);
    check_range("recent", -4 * SECOND..=0);
    check_range("coming", SECOND..=4 * SECOND);
}

#[test]
fn a_limit_on_an_extreme_keeps_the_same_frames() {
    check_filtered(
        "stays_high",
        |value| value > 4.0,
        |rows, index| during(rows, |time| (-2 * SECOND..=0).contains(&(time - rows[index].time))),
    );
    check_filtered(
        "stays_low",
        |value| value <= 4.0,
        |rows, index| rows[index.saturating_sub(1)..rows.len().min(index + 2)].to_vec(),
    );
    check_filtered(
        "was_high",
        |value| value > 4.0,
        |rows, index| rows[index.saturating_sub(2)..index].to_vec(),
    );
}

#[test]
fn lag_and_lead_follow_the_order_of_time() {
    check_each("neighbours", |rows, index| {
        let value = |row: Option<&Event>| row?.value;
        neighbours(value(rows[..index].iter().nth_back(1)), value(rows.get(index + 1)))
    });
}

#[test]
fn lag_and_lead_can_ignore_nulls() {
    check_each("known_neighbours", |rows, index| {
        let earlier = rows[..index].iter().rev().find_map(|row| row.value);
        neighbours(earlier, rows[index + 1..].iter().find_map(|row| row.value))
    });
}

#[test]
fn peers_share_a_rank() {
    check_each("ranks", |rows, index| {
        let earlier = during(rows, |time| time < rows[index].time);
        Expected::default()
            .with("place", index + 1)
            .with("ranked", earlier.len() + 1)
            .with("dense", earlier.chunk_by(|one, next| one.time == next.time).count() + 1)
    });
}
