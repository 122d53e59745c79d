//! Feeds random disordered input to a rule file in every way, and compares its rows with a model's.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use fastrand::Rng;

use crate::aggregates::aggregate;
use crate::binary::Binary;
use crate::driven::{self, Run};
use crate::row::{Event, HOUR, Row, SECOND, TO_1970, TO_2099, number};

/// The most that an event is delayed, and the lateness where one is declared. It is within the
/// grace period where none is.
pub const LATENESS: i64 = 4 * SECOND;
const KEYS: [&str; 3] = ["a", "b", "c"];
pub const READINGS: &[&str] = &["readings"];
pub const BOTH: &[&str] = &["readings", "commands"];

/// One run of a rule file.
pub struct Trial {
    name: String,
    /// In order of arrival.
    events: Vec<Event>,
    has_lateness: bool,
    rows: Vec<Row>,
}

pub static OPERATORS: LazyLock<Vec<Trial>> = LazyLock::new(|| {
    let files = [false, true].map(|has_lateness| on_files("operators", BOTH, has_lateness));
    let streams = [live(driven::operators, BOTH, false), wrong_clocks(), backlogs()];
    files.into_iter().chain(streams).flatten().collect()
});
pub static AZURE: LazyLock<Vec<Trial>> = LazyLock::new(|| {
    on_files("azure", READINGS, true)
        .into_iter()
        .chain(live(driven::azure, READINGS, false))
        .collect()
});
pub static EKUIPER: LazyLock<Vec<Trial>> = LazyLock::new(|| live(driven::ekuiper, BOTH, true));
pub static WATERMARK: LazyLock<Vec<Trial>> = LazyLock::new(|| live(driven::watermark, BOTH, true));

pub fn seeds() -> impl Iterator<Item = u64> {
    crate::seeds::seeds(12)
}

/// Events with their times of arrival. Times are coarse, so that many tie or lie on a bound.
pub fn arrivals(rng: &mut Rng, inputs: &[&str], most_delay: i64) -> (Vec<i64>, Vec<Event>) {
    let (mut time, step) = (0, SECOND / 2);
    let (longest_step, longest_delay) = (rng.i64(1..4), rng.i64(0..3) * most_delay / 2);
    let mut arrivals: Vec<_> = (0..rng.i64(1..120))
        .map(|id| {
            time += step * if rng.u8(..25) == 0 { 30 } else { rng.i64(0..=longest_step) };
            let event = Event {
                id,
                key: KEYS[rng.usize(..KEYS.len())],
                value: (rng.u8(..6) > 0).then(|| f64::from(rng.u8(..10))),
                time,
                is_command: inputs.len() > 1 && rng.u8(..3) == 0,
            };
            (time + step * rng.i64(0..=longest_delay / step), event)
        })
        .collect();
    rng.shuffle(&mut arrivals);
    arrivals.sort_by_key(|(arrival, _)| *arrival);
    arrivals.into_iter().unzip()
}

/// With no lateness, a file may be in any order at all.
fn on_files(name: &str, inputs: &[&str], has_lateness: bool) -> Vec<Trial> {
    let binary = Binary::build(name, if has_lateness { &["--lateness", "4s"] } else { &[] });
    let trial = |seed| {
        let most_delay = if has_lateness { LATENESS } else { 200 * SECOND };
        let (_, events) = arrivals(&mut Rng::with_seed(seed), inputs, most_delay);
        let rows = binary.replay(inputs, &events);
        Trial { name: format!("a file, seed {seed}"), events, has_lateness, rows }
    };
    seeds().map(trial).collect()
}

/// Event by event while the clock runs, and in batches of any size while it stands still.
fn live(start: fn() -> Run, inputs: &[&str], has_lateness: bool) -> Vec<Trial> {
    let trials = |seed| {
        let mut rng = Rng::with_seed(seed);
        let (times, events) = arrivals(&mut rng, inputs, LATENESS);
        let (mut clocked, mut singly, mut batched) = (start(), start(), start());
        for (time, event) in times.into_iter().zip(&events) {
            clocked.tick(time);
            clocked.push(&[*event]);
            singly.push(&[*event]);
        }
        for input in events.chunk_by(|one, next| one.is_command == next.is_command) {
            input.chunks(rng.usize(1..40)).for_each(|batch| batched.push(batch));
        }
        [&mut clocked, &mut singly, &mut batched].into_iter().for_each(Run::finish);
        assert!(
            singly.rows == batched.rows,
            "batches changed the rows or their order, seed {seed}"
        );
        [("a running clock", clocked), ("batches", batched)].map(|(feed, run)| Trial {
            name: format!("{feed}, seed {seed}"),
            events: events.clone(),
            has_lateness,
            rows: run.rows,
        })
    };
    seeds().flat_map(trials).collect()
}

/// Runs the operators on a running clock, with each event and its arrival altered for its key.
fn altered(name: &str, alter: impl Fn(usize, &mut i64, &mut Event)) -> Vec<Trial> {
    let trial = |seed| {
        let (times, events) = arrivals(&mut Rng::with_seed(seed), BOTH, LATENESS);
        let mut arrivals: Vec<_> = times.into_iter().zip(events).collect();
        for (arrival, event) in &mut arrivals {
            alter(KEYS.iter().position(|key| *key == event.key).unwrap(), arrival, event);
        }
        arrivals.sort_by_key(|(arrival, _)| *arrival);
        let mut run = driven::operators();
        for (arrival, event) in &arrivals {
            run.tick(*arrival);
            run.push(&[*event]);
        }
        run.finish();
        let events = arrivals.into_iter().map(|(_, event)| event).collect();
        Trial { name: format!("{name}, seed {seed}"), events, has_lateness: false, rows: run.rows }
    };
    seeds().map(trial).collect()
}

fn wrong_clocks() -> Vec<Trial> {
    altered("wrong clocks", |key, _, event| event.time += [-2 * HOUR, TO_1970, TO_2099][key])
}

/// One device uploads what it measured three hours ago, at 100 times the speed.
fn backlogs() -> Vec<Trial> {
    altered("a backlog", |key, arrival, event| {
        if key == 0 {
            (*arrival, event.time) = (20 * SECOND + *arrival / 100, event.time - 3 * HOUR);
        }
    })
}

/// The events of one key, or of all.
pub struct History {
    /// In order of time, and then of arrival.
    pub readings: Vec<Event>,
    pub commands: Vec<Event>,
    /// The readings as an operator that never waits by itself takes them.
    pub taken: Vec<Event>,
}

impl History {
    fn new(events: &[Event], has_lateness: bool) -> Self {
        let (mut commands, arrived): (Vec<Event>, Vec<Event>) =
            events.iter().partition(|event| event.is_command);
        let mut readings = arrived.clone();
        readings.sort_by_key(|event| event.time);
        commands.sort_by_key(|event| event.time);
        let taken = if has_lateness { readings.clone() } else { arrived };
        Self { readings, commands, taken }
    }
}

/// A row of the model. Any column that it is not given is an [`aggregate`] of its window.
#[derive(Default)]
pub struct Expected {
    given: BTreeMap<&'static str, String>,
    window: Vec<Event>,
}

impl Expected {
    pub fn over(window: &[Event]) -> Self {
        Self { window: window.to_vec(), ..Self::default() }
    }

    pub fn with(mut self, column: &'static str, value: impl ToString) -> Self {
        self.given.insert(column, value.to_string());
        self
    }

    pub fn with_id(self, column: &'static str, event: Option<&Event>) -> Self {
        self.with(column, number(event.map(|event| event.id as f64)))
    }

    fn cells(&self, columns: &BTreeSet<&str>) -> BTreeMap<String, String> {
        let others = columns.iter().filter(|column| !self.given.contains_key(**column));
        let others = others.map(|column| (*column, aggregate(column, &self.window)));
        let cells = others.chain(self.given.clone());
        cells.map(|(column, value)| (column.to_owned(), value)).collect()
    }
}

/// Checks an output against a model of the whole stream.
pub fn check_stream(trials: &[Trial], output: &str, model: impl Fn(&History) -> Vec<Expected>) {
    let mut compared = 0;
    for Trial { name, events, has_lateness, rows } in trials {
        let rows = rows.iter().filter(|row| row.output == output);
        let columns = rows.clone().flat_map(|row| &row.cells).map(|cell| &*cell.0).collect();
        let mut extra: Vec<BTreeMap<_, _>> =
            rows.map(|row| row.cells.iter().cloned().collect()).collect();
        compared += extra.len();
        let expected = model(&History::new(events, *has_lateness));
        let mut missing: Vec<_> = expected.iter().map(|row| row.cells(&columns)).collect();
        missing.retain(|row| {
            extra.iter().position(|found| found == row).map(|at| extra.remove(at)).is_none()
        });
        assert!(
            missing.is_empty() && extra.is_empty(),
            "`{output}` on {name}, lateness {has_lateness}\nlacks {missing:?}\nand has {extra:?}\nfrom {events:?}"
        );
    }
    assert!(compared > 0, "`{output}` never had a row");
}

/// Checks an output against a model of one key.
pub fn check_in(trials: &[Trial], output: &str, model: impl Fn(&History) -> Vec<Expected>) {
    check_stream(trials, output, |all| {
        let of_key = |key| {
            let own = |events: &[Event]| events.iter().filter(|e| e.key == key).copied().collect();
            model(&History {
                readings: own(&all.readings),
                commands: own(&all.commands),
                taken: own(&all.taken),
            })
        };
        KEYS.into_iter().flat_map(of_key).collect()
    });
}

pub fn check(output: &str, model: impl Fn(&History) -> Vec<Expected>) {
    check_in(&OPERATORS, output, model);
}

pub fn during(events: &[Event], holds: impl Fn(i64) -> bool) -> Vec<Event> {
    events.iter().filter(|event| holds(event.time)).copied().collect()
}
