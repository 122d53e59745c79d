//! Each kind of window, against a naive recomputation.

use std::collections::BTreeSet;

use fastrand::Rng;
use rulec::runtime::Reason;

use crate::driven;
use crate::row::{Event, SECOND};
use crate::trials::{
    AZURE, EKUIPER, Expected, History, LATENESS, OPERATORS, WATERMARK, arrivals, check, check_in,
    check_stream, during, seeds,
};

fn rows(windows: impl IntoIterator<Item = impl AsRef<[Event]>>) -> Vec<Expected> {
    windows.into_iter().map(|window| Expected::over(window.as_ref())).collect()
}

fn rows_with_ends(windows: impl IntoIterator<Item = (i64, Vec<Event>)>) -> Vec<Expected> {
    let filled = windows.into_iter().filter(|(_, window)| !window.is_empty());
    filled.map(|(end, window)| Expected::over(&window).with("ended", end)).collect()
}

/// A row for each key in each window of the whole stream.
fn rows_by_key(windows: impl IntoIterator<Item = impl AsRef<[Event]>>) -> Vec<Expected> {
    let groups = |mut window: Vec<Event>| {
        window.sort_by_key(|event| event.key);
        rows(window.chunk_by(|one, next| one.key == next.key))
    };
    windows.into_iter().flat_map(|window| groups(window.as_ref().to_vec())).collect()
}

/// The windows of `size` seconds that end `offset` past each multiple of `hop`.
fn grid(events: &[Event], [size, hop, offset]: [i64; 3], holds_end: bool) -> Vec<Expected> {
    let [first, last] = [events.first(), events.last()].map(|e| e.map_or(0, |e| e.time / SECOND));
    let window = |end: i64| {
        let holds = |time| (end - size * SECOND..end).contains(&(time - i64::from(holds_end)));
        (end, during(events, holds))
    };
    let ends = ((first - size) / hop..=(last + size) / hop + 1)
        .map(|index| (index * hop + offset) * SECOND);
    rows_with_ends(ends.map(window))
}

#[test]
fn tumble_and_hop_hold_their_start() {
    check("tumble", |history| grid(&history.readings, [10, 10, 0], false));
    check("hop", |history| grid(&history.readings, [10, 4, 2], false));
    check("shifted", |history| grid(&history.readings, [10, 10, 3], false));
    check_in(&WATERMARK, "tumble", |history| grid(&history.readings, [10, 10, 0], false));
}

#[test]
fn a_window_waits_for_rows_that_a_join_held_back() {
    check("scored_counts", |history| grid(&history.readings, [10, 10, 3], false));
}

#[test]
fn tumbling_and_hopping_windows_hold_their_end() {
    check("tumbling", |history| grid(&history.readings, [10, 10, 0], true));
    check("hopping", |history| grid(&history.readings, [10, 4, 0], true));
}

#[test]
fn under_ekuiper_they_hold_their_start() {
    check_in(&EKUIPER, "tumbling", |history| grid(&history.readings, [10, 10, 0], false));
    check_in(&EKUIPER, "hopping", |history| grid(&history.readings, [12, 4, 0], false));
}

#[test]
fn a_snapshot_window_holds_one_instant() {
    check("instants", |history| rows(history.readings.chunk_by(|one, next| one.time == next.time)));
}

#[test]
fn a_window_of_windows_holds_their_rows() {
    check("stacked", |history| grid(&history.readings, [20, 20, 0], true));
}

#[test]
fn only_a_row_whose_window_has_closed_is_late() {
    let size = 10 * SECOND;
    let mut late_rows = 0;
    for seed in seeds() {
        let (_, events) = arrivals(&mut Rng::with_seed(seed), &["readings"], 20 * SECOND);
        let (mut run, mut latest, mut accepted) = (driven::tumble(), 0, 0);
        for event in events {
            let is_late = (event.time / size + 1) * size <= latest - LATENESS;
            let problems = run.try_push(&[event]).err().into_iter().flat_map(|rejects| rejects.0);
            let reasons: Vec<_> = problems.map(|problem| problem.reason).collect();
            assert_eq!(reasons, Vec::from_iter(is_late.then_some(Reason::Late)), "seed {seed}");
            latest = latest.max(event.time);
            *(if is_late { &mut late_rows } else { &mut accepted }) += 1;
        }
        run.finish();
        let counts = run.take("output").into_iter();
        let counted: i64 = counts.map(|row| row[2..].parse::<i64>().unwrap()).sum();
        assert_eq!(counted, accepted, "seed {seed}");
    }
    assert!(late_rows > 0);
}

fn looking_back(readings: &[Event]) -> impl Iterator<Item = Vec<Event>> {
    readings
        .iter()
        .enumerate()
        .map(|(index, event)| during(&readings[..=index], |time| time >= event.time - 5 * SECOND))
}

#[test]
fn a_sliding_window_looks_back_from_each_event() {
    check("back", |history| rows(looking_back(&history.readings)));
    check("triggered", |history| {
        let is_high = |window: &Vec<Event>| window[window.len() - 1].value > Some(6.0);
        rows(looking_back(&history.readings).filter(is_high))
    });
}

#[test]
fn under_ekuiper_an_event_emits_every_group() {
    check_stream(&EKUIPER, "back", |history| rows_by_key(looking_back(&history.readings)));
}

#[test]
fn a_sliding_window_can_look_ahead() {
    check("ahead", |History { readings, .. }| {
        rows(readings.iter().map(|event| {
            during(readings, |time| (-3 * SECOND..2 * SECOND).contains(&(time - event.time)))
        }))
    });
}

#[test]
fn under_azure_it_emits_as_rows_enter_and_leave() {
    check_in(&AZURE, "changes", |History { readings, .. }| {
        let size = 5 * SECOND;
        let ends: BTreeSet<_> =
            readings.iter().flat_map(|event| [event.time, event.time + size]).collect();
        let window = |end| (end, during(readings, |time| end - size < time && time <= end));
        rows_with_ends(ends.into_iter().map(window))
    });
}

#[test]
fn a_session_ends_at_its_timeout() {
    let timeout = 3 * SECOND;
    check("sessions", |history| {
        rows(history.readings.chunk_by(|one, next| next.time - one.time < timeout))
    });
    let is_near = |one: &Event, next: &Event| next.time - one.time <= timeout;
    check_in(&AZURE, "visits", |history| {
        let visits = history.readings.chunk_by(is_near);
        rows_with_ends(visits.map(|visit| (visit[visit.len() - 1].time + timeout, visit.to_vec())))
    });
    check_stream(&AZURE, "shared_visits", |history| {
        rows_by_key(history.readings.chunk_by(is_near))
    });
}

#[test]
fn count_windows_emit_only_when_full() {
    check("threes", |history| rows(history.taken.as_chunks::<3>().0));
    check("fours", |history| rows(history.taken.windows(4).step_by(2)));
    check_stream(&OPERATORS, "fives", |history| rows_by_key(history.taken.as_chunks::<5>().0));
}

#[test]
fn a_state_window_runs_from_one_condition_to_the_other() {
    let opens = |event: &Event| event.value > Some(6.0);
    check("states", |history| {
        let closes = |event: &Event| event.value.is_some_and(|value| value < 3.0);
        let closed = history.taken.split_inclusive(closes).filter(|run| run.iter().any(closes));
        rows(closed.filter_map(|run| Some(&run[run.iter().position(opens)?..])))
    });
    check("phases", |history| {
        let mut phases: Vec<_> = history.taken.chunk_by(|_, next| !opens(next)).collect();
        phases.pop();
        rows(phases.into_iter().filter(|phase| opens(&phase[0])))
    });
}
