//! Saving and restoring at random points changes nothing that rules emit or reject, nor when they do.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use crate::driven::{self, Run};
use crate::row::{Event, HOUR, SECOND, TO_1970};
use crate::trials::{BOTH, LATENESS, READINGS, arrivals};

#[derive(Debug)]
enum Action {
    Tick(i64),
    Push { json: String, is_command: bool },
    Finish,
}

/// An event, which may delete its key if it goes to a table.
fn push(event: &Event, rng: &mut Rng) -> Action {
    let mut json: Value = serde_json::from_str(&event.line()).unwrap();
    json["extra"] = [Value::from(event.id), Value::from(0.25)][rng.usize(..2)].clone();
    if event.is_command && rng.u8(..4) == 0 {
        json["$op"] = "delete".into();
    }
    Action::Push { json: json.to_string(), is_command: event.is_command }
}

/// Events and ticks. Some seeds have late events, a wrong clock or a host that never ticks.
fn actions(inputs: &[&str], rng: &mut Rng) -> Vec<Action> {
    let most_delay = rng.i64(1..4) * LATENESS;
    let (times, events) = arrivals(rng, inputs, most_delay);
    let clock_error = rng.choice([0, 0, 0, 3 * SECOND, -HOUR, HOUR, TO_1970]).unwrap();
    let (has_ticks, mut now, mut actions) = (rng.u8(..6) > 0, 0, Vec::new());
    for (arrival, mut event) in times.into_iter().zip(events) {
        while has_ticks && now < arrival {
            now = arrival.min(now + rng.i64(1..5 * SECOND));
            actions.push(Action::Tick(now));
        }
        event.time += if event.key == "c" { clock_error } else { 0 };
        actions.push(push(&event, rng));
    }
    actions.push(Action::Finish);
    actions
}

/// The rows and rejects of an action.
fn perform(run: &mut Run, action: &Action) -> Vec<String> {
    let result = match action {
        Action::Tick(time) => run.try_tick(*time),
        Action::Push { json, is_command } => run.try_push_json(json, *is_command),
        Action::Finish => run.try_finish(),
    };
    let rows = run.rows.drain(..).map(|row| row.text);
    rows.chain(result.err().map(|rejects| rejects.to_string())).collect()
}

/// `outputs` is how many the file has, each of which must have had a row.
fn check(start: fn() -> Run, inputs: &[&str], outputs: usize) {
    let mut seen = BTreeSet::new();
    // In 33, a restart comes amid hopping windows. In 101, a late event follows one at which a stream is quiet.
    for seed in crate::seeds::seeds(12).chain([33, 101]) {
        let rng = &mut Rng::with_seed(seed);
        let (mut steady, mut restarted, rarity) = (start(), start(), rng.u8(2..20));
        for (step, action) in actions(inputs, rng).iter().enumerate() {
            // Sometimes twice, so that a save also comes straight after a restore.
            while rng.u8(..if step == 0 { 2 } else { rarity }) == 0 {
                restarted.restart();
            }
            let expected = perform(&mut steady, action);
            let found = perform(&mut restarted, action);
            let difference = (0..found.len().max(expected.len()))
                .map(|place| (found.get(place), expected.get(place)))
                .find(|(found, expected)| found != expected);
            assert_eq!(difference, None, "seed {seed}, step {step}: {action:?}");
            let variants = expected.iter().filter_map(|row| row.split_once("Row {"));
            seen.extend(variants.map(|(variant, _)| variant.to_owned()));
        }
    }
    assert_eq!(seen.len(), outputs, "{seen:?}");
}

#[test]
fn windows_frames_and_stream_joins() {
    check(driven::operators, BOTH, 40);
}

#[test]
fn the_windows_of_other_dialects() {
    check(driven::azure, READINGS, 3);
    check(driven::ekuiper, BOTH, 4);
}

#[test]
fn watermarks() {
    check(driven::watermark, BOTH, 4);
}

#[test]
fn tables_views_analytics_and_alerts() {
    check(driven::revised, BOTH, 19);
}

#[test]
fn retention() {
    check(driven::retention, BOTH, 7);
}

#[test]
fn rules_with_every_operator_can_move_to_another_thread() {
    let mut run = driven::operators();
    run.push(&[Event::reading("a", 0, 1.0)]);
    let finish = move || {
        run.finish();
        run.take("instants").len()
    };
    assert_eq!(std::thread::spawn(finish).join().unwrap(), 1);
}
