//! Joins of two streams, against nested loops.

use crate::aggregates::{mean, variance};
use crate::row::{Event, SECOND, number};
use crate::trials::{
    EKUIPER, Expected, History, OPERATORS, Trial, WATERMARK, check, check_in, during,
};

fn pair(reading: Option<&Event>, command: Option<&Event>) -> Expected {
    Expected::default().with_id("id", reading).with_id("other", command)
}

/// `can_match` is given how much later the command is than the reading.
fn check_asof(trials: &[Trial], output: &str, pads: bool, can_match: fn(i64) -> bool) {
    check_in(trials, output, |History { readings, commands, .. }| {
        let row = |reading: &Event| {
            let candidates = during(commands, |time| can_match(time - reading.time));
            let nearest = candidates.iter().min_by_key(|other| other.time.abs_diff(reading.time));
            (pads || nearest.is_some()).then(|| pair(Some(reading), nearest))
        };
        readings.iter().filter_map(row).collect()
    });
}

fn check_interval(
    trials: &[Trial],
    output: &str,
    pads: [bool; 2],
    matches: fn(&Event, &Event) -> bool,
) {
    check_in(trials, output, |History { readings, commands, .. }| {
        let mut rows = Vec::new();
        for reading in readings {
            let partners = commands.iter().filter(|command| matches(reading, command));
            rows.extend(partners.clone().map(|command| pair(Some(reading), Some(command))));
            rows.extend((pads[0] && partners.count() == 0).then(|| pair(Some(reading), None)));
        }
        let is_alone = |command: &&Event| !readings.iter().any(|reading| matches(reading, command));
        let alone = commands.iter().filter(|command| pads[1] && is_alone(command));
        rows.extend(alone.map(|command| pair(None, Some(command))));
        rows
    });
}

#[test]
fn asof_finds_the_last_row_before() {
    check_asof(&OPERATORS, "at_or_before", true, |later| later <= 0);
    check_asof(&WATERMARK, "at_or_before", true, |later| later <= 0);
    check_asof(&OPERATORS, "before", false, |later| later < 0);
}

#[test]
fn asof_finds_the_first_row_after() {
    check_asof(&OPERATORS, "at_or_after", false, |later| later >= 0);
    check_asof(&OPERATORS, "after", true, |later| later > 0);
}

#[test]
fn interval_joins_pair_and_pad() {
    check_interval(&OPERATORS, "inner_pairs", [false, false], |reading, command| {
        (-2 * SECOND..=3 * SECOND).contains(&(command.time - reading.time))
    });
    for trials in [&OPERATORS, &WATERMARK] {
        check_interval(trials, "left_pairs", [true, false], |reading, command| {
            (SECOND + 1..=4 * SECOND).contains(&(command.time - reading.time))
        });
    }
    check_interval(&OPERATORS, "right_pairs", [false, true], |reading, command| {
        command.time == reading.time
    });
    check_interval(&OPERATORS, "full_pairs", [true, true], |reading, command| {
        (-3 * SECOND..0).contains(&(command.time - reading.time))
            && reading.value.is_some()
            && command.value > reading.value
    });
}

#[test]
fn a_reading_is_scored_against_its_whole_window() {
    let scores: fn(&History) -> _ = |History { readings, .. }| {
        let row = |reading: &Event| {
            let size = 10 * SECOND;
            let window =
                during(readings, |time| time.div_euclid(size) == reading.time.div_euclid(size));
            let values: Vec<_> = window.iter().filter_map(|row| row.value).collect();
            let (mean, variance) = mean(&values).zip(variance(&values, 0))?;
            let score = reading.value.map(|value| (value - mean) / variance.sqrt());
            (variance > 0.0)
                .then(|| Expected::default().with("id", reading.id).with("z", number(score)))
        };
        readings.iter().filter_map(row).collect()
    };
    check("scores", scores);
    check("outer_scores", scores);
}

#[test]
fn a_join_waits_for_rows_that_were_held_back() {
    for output in ["scored_pairs", "awaited_pairs"] {
        check_interval(&OPERATORS, output, [false, false], |reading, command| {
            (0..=2 * SECOND).contains(&(command.time - reading.time))
        });
    }
}

#[test]
fn a_window_in_group_by_joins_the_rows_of_each_window() {
    check_interval(&EKUIPER, "window_pairs", [true, false], |reading, command| {
        reading.time / (10 * SECOND) == command.time / (10 * SECOND)
    });
}
