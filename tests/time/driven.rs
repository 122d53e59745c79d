//! Runs rules through `rule!`, as live streams on a clock that the test drives.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rulec::Rejects;

use crate::row::{Event, Row, START};

enum Step<'a> {
    Push { json: &'a [u8], is_command: bool },
    Tick(SystemTime),
    Finish,
}

type Perform = dyn FnMut(Step<'_>, &mut Vec<Row>) -> Result<(), Rejects>;

/// Running rules. A reject fails the test, unless `try_push` takes it.
pub struct Run {
    perform: Box<Perform>,
    pub rows: Vec<Row>,
}

impl Run {
    /// Pushes events of one input in one call.
    pub fn try_push(&mut self, events: &[Event]) -> Result<(), Rejects> {
        let json: String = events.iter().map(Event::line).collect();
        let step = Step::Push { json: json.as_bytes(), is_command: events[0].is_command };
        (self.perform)(step, &mut self.rows)
    }

    #[track_caller]
    pub fn push(&mut self, events: &[Event]) {
        assert_eq!(self.try_push(events), Ok(()), "in {events:?}");
    }

    #[track_caller]
    pub fn tick(&mut self, time: i64) {
        let now = UNIX_EPOCH + Duration::from_millis((START + time) as u64);
        assert_eq!((self.perform)(Step::Tick(now), &mut self.rows), Ok(()), "at {time}");
    }

    #[track_caller]
    pub fn finish(&mut self) {
        assert_eq!((self.perform)(Step::Finish, &mut self.rows), Ok(()), "at the end");
    }

    /// Removes the rows whose output and values start with some words, and returns the rest of each.
    pub fn take(&mut self, words: &str) -> Vec<String> {
        let (prefix, mut taken) = (format!("{words} "), Vec::new());
        self.rows.retain(|row| {
            let text = row.cells.iter().fold(row.output.clone(), |text, cell| text + " " + &cell.1);
            text.strip_prefix(&prefix).map(|rest| taken.push(rest.to_owned())).is_none()
        });
        taken
    }
}

/// Defines a function that starts the rules of a file, given its methods for the two inputs.
macro_rules! rules {
    ($name:ident, $file:tt, $readings:ident, $commands:ident) => {
        #[allow(dead_code)]
        mod $name {
            rulec::rule!(file = $file);
        }

        pub fn $name() -> Run {
            let mut rule = $name::Rule::new();
            let perform = move |step: Step<'_>, rows: &mut Vec<Row>| {
                let emit: &mut dyn FnMut($name::Output<'_>) =
                    &mut |row| rows.push(Row::from_struct(&row));
                match step {
                    Step::Push { json, is_command: false } => rule.$readings(json, emit),
                    Step::Push { json, is_command: true } => rule.$commands(json, emit),
                    Step::Tick(now) => rule.tick(now, emit),
                    Step::Finish => std::mem::take(&mut rule).finish(emit),
                }
            };
            Run { perform: Box::new(perform), rows: Vec::new() }
        }
    };
}

rules!(operators, "tests/time/rules/operators.sql", push_readings_json, push_commands_json);
rules!(azure, "tests/time/rules/azure.sql", push_json, push_json);
rules!(ekuiper, "tests/time/rules/ekuiper.sql", push_readings_json, push_commands_json);
rules!(fleet, "tests/time/rules/fleet.sql", push_json, push_json);
rules!(watermark, "tests/time/rules/watermark.sql", push_readings_json, push_commands_json);
rules!(tumble, "tests/time/rules/tumble.sql", push_json, push_json);
rules!(watched, "tests/time/rules/watched.sql", push_json, push_devices_json);
