//! Quiet sources, wrong clocks and backlogs, on a driven clock.

use crate::driven::{self, Run};
use crate::row::{DAY, Event, HOUR, MINUTE, SECOND, TO_1970, TO_2099};
use crate::trials::LATENESS;

/// The time between a device's readings.
const PERIOD: i64 = 10 * SECOND;
const GRACE: i64 = 5 * SECOND;
const NOTHING: [&str; 0] = [];

/// A device's reading at a true time. It is too hot in the second and third minute.
fn reading(key: &'static str, time: i64, clock_error: i64) -> Event {
    let value = if (MINUTE..3 * MINUTE).contains(&time) { 120.0 } else { 20.0 };
    Event::reading(key, time + clock_error, value)
}

fn times(from: i64, until: i64) -> impl Iterator<Item = i64> {
    (from..until).step_by(PERIOD as usize)
}

/// The full windows of a device that has reported for `duration`.
fn minutes(clock_error: i64, duration: i64) -> Vec<String> {
    (1..=duration / MINUTE).map(|minute| format!("{} 6", minute * MINUTE + clock_error)).collect()
}

/// Checks the windows and heat alerts of a device that has reported for `duration`.
fn assert_reported(run: &mut Run, key: &str, clock_error: i64, duration: i64) {
    assert_eq!(run.take(&format!("minutes {key}")), minutes(clock_error, duration), "{key}");
    let since = MINUTE + clock_error;
    let alerts = [("raised", 25), ("reminder", 85), ("cleared", 120)]
        .map(|(state, after)| format!("hot {state} {} {since}", since + after * SECOND));
    assert_eq!(run.take(&format!("hot {key}")), alerts, "{key}");
}

/// Checks that an output has nothing before `time`, and one row then.
fn assert_emits_at(run: &mut Run, time: i64, output: &str, row: &str) {
    run.tick(time - 1);
    assert_eq!(run.take(output), NOTHING);
    run.tick(time);
    assert_eq!(run.take(output), [row]);
}

#[test]
fn a_window_closes_and_alerts_fire_with_no_further_input() {
    let mut run = driven::fleet();
    run.tick(0);
    run.push(&[Event::reading("a", 20 * SECOND - HOUR, 120.0)]);
    let at = |elapsed| 20 * SECOND - HOUR + elapsed;
    let raised = format!("hot raised {} {}", at(25 * SECOND), at(0));
    assert_emits_at(&mut run, 25 * SECOND, "hot a", &raised);
    assert_emits_at(&mut run, 40 * SECOND + GRACE, "minutes a", &format!("{} 1", MINUTE - HOUR));
    let silent = format!("offline raised {} {}", at(5 * MINUTE), at(0));
    assert_emits_at(&mut run, 5 * MINUTE, "offline a", &silent);
}

#[test]
fn devices_with_wrong_clocks_get_their_own_windows_and_alerts() {
    let mut devices =
        [("right", 0), ("slow", -2 * HOUR), ("fast", HOUR), ("unset", TO_1970), ("far", TO_2099)];
    for _ in 0..devices.len() {
        devices.rotate_left(1);
        let mut run = driven::fleet();
        for time in times(0, 10 * MINUTE) {
            run.tick(time);
            run.push(&devices.map(|(key, error)| reading(key, time, error)));
        }
        assert_eq!(run.take("offline"), NOTHING);
        run.tick(15 * MINUTE);
        for (key, error) in devices {
            assert_reported(&mut run, key, error, 10 * MINUTE);
            let last = 10 * MINUTE - PERIOD + error;
            let silent = format!("offline raised {} {last}", last + 5 * MINUTE);
            assert_eq!(run.take(&format!("offline {key}")), [silent]);
        }
    }
}

#[test]
fn a_backlog_gets_its_windows_and_alerts_while_others_report() {
    let (outage, end) = (MINUTE..MINUTE + 3 * HOUR, 3 * HOUR + 10 * MINUTE);
    for upload_size in [25, 400, usize::MAX] {
        let (mut run, mut unsent) = (driven::fleet(), Vec::new());
        for time in times(0, end) {
            run.tick(time);
            run.push(&[reading("pump", time, 0)]);
            unsent.push(reading("truck", time, 0));
            if !outage.contains(&time) {
                // Each upload ends with a whole minute, or the clock would close it in the pause.
                let size = upload_size - upload_size % 6;
                run.push(&unsent.drain(..size.min(unsent.len())).collect::<Vec<_>>());
            }
        }
        run.tick(end + GRACE);
        assert_reported(&mut run, "pump", 0, end);
        assert_reported(&mut run, "truck", 0, end);
        let (last, raised) = (MINUTE - PERIOD, 6 * MINUTE - PERIOD);
        let silence =
            ["raised", "cleared"].map(|state| format!("truck offline {state} {raised} {last}"));
        assert_eq!(run.take("offline"), silence);
    }
}

#[test]
fn a_clock_that_jumps_neither_floods_nor_stops_alerts() {
    for jump in [TO_1970, -30 * DAY, -2 * HOUR, 2 * HOUR, 30 * DAY, TO_2099] {
        let mut run = driven::fleet();
        for time in times(0, 20 * MINUTE) {
            run.tick(time);
            let error = if time < 10 * MINUTE { 0 } else { jump };
            // Its windows are another matter: a clock that is set back makes events late for them.
            let result = run.try_push(&[Event::reading("a", time + error, 120.0)]);
            assert!(result.is_ok() || error < 0, "{result:?} with a jump of {jump}");
        }
        let reminders = run.take("hot a hot reminder").len();
        assert!((19..=20).contains(&reminders), "{reminders} reminders with a jump of {jump}");
        assert_eq!(run.take("hot").len(), 1, "{jump}");
        assert_eq!(run.take("offline"), NOTHING, "{jump}");
        run.tick(25 * MINUTE);
        assert_eq!(run.take("offline a offline raised").len(), 1, "{jump}");
    }
}

#[test]
fn a_stuck_clock_still_raises_alerts() {
    let mut run = driven::fleet();
    for time in times(0, 10 * MINUTE) {
        run.tick(time);
        // Its one window has closed after a minute, but alerts see late events too.
        let result = run.try_push(&[Event::reading("a", TO_1970, 120.0)]);
        assert_eq!(result.is_ok(), time < MINUTE + GRACE, "{result:?} at {time}");
    }
    assert_eq!(run.take("hot a hot raised"), [format!("{} {TO_1970}", TO_1970 + 25 * SECOND)]);
    assert_eq!(run.take("hot a hot reminder").len(), 9);
    let last = TO_1970 + 10 * MINUTE - PERIOD;
    let silent = format!("offline raised {} {last}", last + 5 * MINUTE);
    assert_emits_at(&mut run, 15 * MINUTE - PERIOD, "offline a", &silent);
}

#[test]
fn one_wrong_date_does_not_cost_a_device_its_windows() {
    for error in [TO_1970, -2 * HOUR, TO_2099, 30 * DAY, 2 * HOUR] {
        let mut run = driven::fleet();
        for time in times(0, 5 * MINUTE) {
            run.tick(time);
            run.push(&[reading("a", time, 0)]);
            if time == PERIOD {
                run.push(&[reading("a", time, error)]);
            }
        }
        run.tick(5 * MINUTE + GRACE);
        let stray_window = format!("minutes a {}", MINUTE + error);
        let early = run.take(&stray_window);
        assert_eq!(run.take("minutes a"), minutes(0, 5 * MINUTE), "{error}");
        assert_eq!(run.take("hot a hot raised").len(), 1, "{error}");
        assert_eq!(run.take("offline"), NOTHING, "{error}");
        run.finish();
        assert_eq!([early, run.take(&stray_window)].concat(), ["1"], "{error}");
    }
}

#[test]
fn a_watermark_runs_on_and_ignores_a_device_in_the_future() {
    let mut run = driven::tumble();
    run.tick(0);
    run.push(&[Event::reading("far", TO_2099, 1.0), Event::reading("a", 0, 1.0)]);
    run.tick(SECOND);
    run.push(&[Event::reading("far", TO_2099, 1.0), Event::reading("a", SECOND, 1.0)]);
    assert_emits_at(&mut run, PERIOD + LATENESS, "output", "a 2");
    run.finish();
    assert_eq!(run.take("output"), ["far 2"]);
}

#[test]
fn a_quiet_right_side_does_not_hold_a_join_back() {
    let files = [driven::operators, driven::watermark];
    for (start, has_command) in files.iter().flat_map(|start| [(start, false), (start, true)]) {
        let mut run = start();
        run.tick(0);
        if has_command {
            run.push(&[Event { id: 1, is_command: true, ..Event::reading("a", 0, 1.0) }]);
        }
        for time in times(PERIOD, MINUTE) {
            run.tick(time);
            run.push(&[Event::reading("a", time, 1.0)]);
            run.tick(time + GRACE.max(LATENESS) + 1);
            assert_eq!(run.take("at_or_before"), [if has_command { "0 1" } else { "0 -" }]);
            run.tick(time + PERIOD - 1);
            assert_eq!(run.take("left_pairs"), ["0 -"]);
        }
    }
}

#[test]
fn a_rare_tick_costs_no_reading_its_score() {
    let mut run = driven::operators();
    for (id, time) in [(1, 8), (2, 9), (3, 11), (4, 12), (5, 21)] {
        run.tick(time * SECOND);
        run.push(&[Event { id, ..Event::reading("a", time * SECOND, id as f64) }]);
    }
    run.tick(HOUR);
    run.tick(HOUR + MINUTE);
    assert_eq!(run.take("scores"), ["1 -1", "2 1", "3 -1", "4 1"]);
}

#[test]
fn an_alert_in_a_table_watches_exactly_its_keys() {
    let mut run = driven::watched();
    let silent = |key: &str, time: i64, since: &str| format!("{key} offline raised {time} {since}");
    run.tick(0);
    run.tick(MINUTE);
    run.push(&[Event::reading("a", MINUTE - HOUR, 1.0), Event::reading("stranger", MINUTE, 1.0)]);
    run.tick(2 * MINUTE);
    run.push(&[Event { is_command: true, ..Event::reading("c", 0, 0.0) }]);
    assert_emits_at(&mut run, 5 * MINUTE, "output", &silent("b", 5 * MINUTE, "-"));
    let last = (MINUTE - HOUR).to_string();
    assert_emits_at(&mut run, 6 * MINUTE, "output", &silent("a", 6 * MINUTE - HOUR, &last));
    assert_emits_at(&mut run, 7 * MINUTE, "output", &silent("c", 7 * MINUTE, "-"));
    run.push(&[Event::reading("b", 7 * MINUTE, 1.0)]);
    assert_eq!(run.take("output"), [format!("b offline cleared {} -", 7 * MINUTE)]);
}
